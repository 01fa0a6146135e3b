//! Making the samples' inputs.

use rayon::prelude::*;

use super::Progress;
use crate::shape::Shape;
use crate::{Image, Result, Texel};

/// Exact in an `f32`, and prime, so that no row, face or 4 GiB step of the ramp repeats another.
const RAMP_PERIOD: usize = 16_777_213;

/// Like [`Image::from_fn`], on all cores.
pub fn parallel_image<T: Texel, S: Shape<Size = [usize; AXES]>, const AXES: usize>(
    size: [usize; AXES],
    texel_at: impl Fn([usize; AXES]) -> T + Sync,
) -> Result<Image<T, S>> {
    let mut image = Image::zeros(size)?;
    let progress = Progress::within_stage(image.texels().len());
    let width = size[0];
    image.texels_mut().par_chunks_mut(width).enumerate().for_each(|(mut row_index, row)| {
        let mut position = [0; AXES];
        for (index, length) in position.iter_mut().zip(size).skip(1) {
            (*index, row_index) = (row_index % length, row_index / length);
        }
        for (x, texel) in row.iter_mut().enumerate() {
            position[0] = x;
            *texel = texel_at(position);
        }
        progress.advance(width);
    });
    Ok(image)
}

/// An image whose texels count up in storage order, so that each shows where it came from.
pub fn ramp<S: Shape>(size: S::Size) -> Result<Image<f32, S>> {
    let mut image = Image::zeros(size)?;
    let texels = image.texels_mut().par_iter_mut().with_min_len(1 << 16);
    texels.enumerate().for_each(|(index, texel)| *texel = ramp_value(index));
    Ok(image)
}

/// Texel number `index` of a [`ramp`]: `index` modulo 16,777,213.
#[inline]
pub fn ramp_value(index: usize) -> f32 {
    (index % RAMP_PERIOD) as u32 as f32
}

/// A colour for a value of a ramp with slices of `[width, height]`. Red follows x, green follows
/// y, blue follows the slice, and a checkerboard makes small shifts show.
pub fn ramp_color(value: f32, [width, height]: [usize; 2]) -> [u8; 4] {
    let index = value as usize;
    let (x, y, slice) = (index % width, index / width % height, index / width / height);
    let checker = (8 * x / width + 8 * y / height) % 2 * 24;
    let [red, green, blue] = [230 * x / width, 230 * y / height, 230 - slice % 6 * 46];
    [(red + checker) as u8, (green + checker) as u8, (blue + checker) as u8, 255]
}
