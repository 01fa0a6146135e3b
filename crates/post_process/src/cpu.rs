//! The blur on the CPU, with texels read through the model.
//!
//! It has the tuned kernel's first idea: a disc is a stack of spans, and with running sums along
//! each row, a span is one subtraction.

use std::ops::Range;

use anyhow::Result;
use common::harness::Progress;
use common::{Image, Sampler, Texel, f16, model};
use rayon::prelude::*;

use crate::Rgba;
use crate::settings::{Settings, TexelType, is_opaque, to_floats};

/// A strip is blurred this many columns at a time, so that its running sums stay in the cache.
const TILE_WIDTH: usize = 512;

/// A zero, and then the running sums of each channel along a row. They may wrap around: the
/// difference of two is still right.
type RunningSums = Vec<[u32; 4]>;

pub(crate) fn blur(input: &Rgba, settings: Settings) -> Result<Rgba> {
    let blur = Blur::new(settings, is_opaque(input));
    let to_bytes = |texel: [f32; 4]| texel.map(|channel| (channel * 255.0) as u8);
    match settings.texel {
        TexelType::U8 => blur.image(input, |bytes| bytes),
        TexelType::F16 => blur.image(&to_floats(input, f16::from_f32)?, to_bytes),
        TexelType::F32 => blur.image(&to_floats(input, |float| float)?, to_bytes),
    }
}

struct Blur {
    radius: usize,
    reaches: Vec<usize>,
    /// `sum * inverse_area >> 48` is exactly `sum / area` for any sum under 2^30, and much faster.
    inverse_area: u64,
    opaque: bool,
    least_bright_sum: u32,
    brightened: [u32; 256],
    /// How many pairs of spans a `u32` is sure to hold. Adding in 32 bits is twice as fast as in 64.
    pairs_at_once: usize,
}

impl Blur {
    fn new(settings: Settings, opaque: bool) -> Self {
        let largest_weight = if opaque { 1 } else { 255 };
        let largest_span = (2 * settings.radius + 1) * settings.largest_value() * largest_weight;
        Self {
            radius: settings.radius,
            reaches: settings.reaches().collect(),
            inverse_area: (1 << 48) / settings.area() as u64 + 1,
            opaque,
            least_bright_sum: settings.least_bright_sum(),
            brightened: std::array::from_fn(|channel| settings.brighten(channel as u8)),
            pairs_at_once: u32::MAX as usize / (2 * largest_span),
        }
    }

    /// `R` is what a lookup in the texture returns.
    fn image<T: Texel, R: Texel>(
        &self,
        texels: &Image<T>,
        to_bytes: impl Fn(R) -> [u8; 4] + Sync,
    ) -> Result<Rgba> {
        // Off the image, the texture clamps.
        let texture = model::Texture::new(texels, Sampler::pixels())?;
        let margin = self.radius as f32 - 0.5;
        let read =
            |x: i32, y: i32| to_bytes(texture.sample([x as f32 - margin, y as f32 - margin]));

        let size @ [width, height] = texels.size();
        let mut output = Rgba::zeros(size)?;
        let progress = Progress::within_stage(width * height);
        let strip_height = height.div_ceil(2 * rayon::current_num_threads()).max(self.radius);
        let strips = output.texels_mut().par_chunks_mut(strip_height * width);
        strips.enumerate().for_each(|(index, strip)| {
            for left in (0..width).step_by(TILE_WIDTH) {
                let columns = left..width.min(left + TILE_WIDTH);
                let rows = strip.chunks_mut(width).map(|row| &mut row[columns.clone()]);
                let rows = rows.inspect(|row| progress.advance(row.len()));
                self.tile(read, columns.clone(), index * strip_height, rows);
            }
        });
        Ok(output)
    }

    /// Slides a window of running sums down the tile. `read` counts from the corner of the margin.
    fn tile<'a>(
        &self,
        read: impl Fn(i32, i32) -> [u8; 4],
        columns: Range<usize>,
        top: usize,
        outputs: impl Iterator<Item = &'a mut [[u8; 4]]>,
    ) {
        let diameter = 2 * self.radius;
        let end = columns.end + diameter;
        let load = |y| self.running_sums((columns.start..end).map(|x| read(x as i32, y as i32)));
        let mut window: Vec<RunningSums> = (top..top + diameter).map(load).collect();
        for (y, output) in (top..).zip(outputs) {
            window.push(load(y + diameter));
            self.row(&window, output);
            window.remove(0);
        }
    }

    fn running_sums(&self, pixels: impl ExactSizeIterator<Item = [u8; 4]>) -> RunningSums {
        let mut sums = vec![[0; 4]; pixels.len() + 1];
        let mut total = [0_u32; 4];
        for (sum, pixel) in sums[1..].iter_mut().zip(pixels) {
            for (total, value) in total.iter_mut().zip(self.counts_as(pixel)) {
                *total = total.wrapping_add(value);
            }
            *sum = total;
        }
        sums
    }

    #[inline]
    fn counts_as(&self, [red, green, blue, alpha]: [u8; 4]) -> [u32; 4] {
        let is_bright =
            u32::from(red) + u32::from(green) + u32::from(blue) >= self.least_bright_sum;
        let weight = if self.opaque { 1 } else { u32::from(alpha) };
        let value = |channel: u8| match is_bright {
            true => weight * self.brightened[usize::from(channel)],
            false => weight * u32::from(channel),
        };
        [value(red), value(green), value(blue), alpha.into()]
    }

    fn row(&self, window: &[RunningSums], output: &mut [[u8; 4]]) {
        // The running sums just before each pixel's span in a row, and at the end of that span.
        let ends = |row: usize| {
            let (centre, reach) = (self.radius, self.reaches[row]);
            let from = |column: usize| window[row][column..][..output.len()].as_flattened();
            from(centre - reach).iter().zip(from(centre + reach + 1))
        };
        let span = |(before, last): (&u32, &u32)| last.wrapping_sub(*before);

        let mut totals: Vec<u64> = ends(self.radius).map(|ends| span(ends).into()).collect();
        for first in (0..self.radius).step_by(self.pairs_at_once) {
            let mut part = vec![0; totals.len()];
            for row in first..self.radius.min(first + self.pairs_at_once) {
                let pairs = ends(row).zip(ends(2 * self.radius - row));
                for (sum, (above, below)) in part.iter_mut().zip(pairs) {
                    *sum = span(above).wrapping_add(span(below)).wrapping_add(*sum);
                }
            }
            totals.iter_mut().zip(part).for_each(|(total, part)| *total += u64::from(part));
        }
        for (pixel, &total) in output.iter_mut().zip(totals.as_chunks().0) {
            *pixel = self.mean(total);
        }
    }

    fn mean(&self, [red, green, blue, alpha]: [u64; 4]) -> [u8; 4] {
        let mean = |sum: u64| match self.opaque {
            true => ((sum * self.inverse_area) >> 48).min(255) as u8,
            false => sum.checked_div(alpha).unwrap_or(0).min(255) as u8,
        };
        [mean(red), mean(green), mean(blue), ((alpha * self.inverse_area) >> 48) as u8]
    }
}
