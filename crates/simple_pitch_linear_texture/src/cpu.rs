//! The simple kernel, through the CPU model. That reads pitched memory and arrays alike.

use anyhow::Result;
use common::harness::parallel_image;
use common::{Address, Image, Sampler, model};

pub(crate) fn shift(input: &Image<f32>, offset: [i32; 2]) -> Result<Image<f32>> {
    let texture = model::Texture::new(input, Sampler::normalized().address(Address::Wrap))?;
    let size = input.size();
    let centre =
        |i: usize, axis: usize| ((i as i32 + offset[axis]) as f32 + 0.5) / size[axis] as f32;
    Ok(parallel_image(size, |[x, y]| texture.sample([centre(x, 0), centre(y, 1)]))?)
}
