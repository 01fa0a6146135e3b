//! The same two copies through the CPU model.

use anyhow::Result;
use common::harness::parallel_image;
use common::{Image, Sampler, model};

/// An index is an `i32`, so a longer input takes a texture for each piece.
const LONGEST_TEXTURE: usize = 1 << 30;

pub(crate) fn through_array(input: &Image<f32>) -> Result<Image<f32>> {
    let texture = model::Texture::new(input, Sampler::pixels())?;
    Ok(parallel_image(input.size(), |[x, y]| texture.sample([x as f32 + 0.5, y as f32 + 0.5]))?)
}

pub(crate) fn through_linear_memory(input: &Image<f32>) -> Result<Image<f32>> {
    let pieces = input.texels().chunks(LONGEST_TEXTURE);
    let textures = pieces.map(|piece| model::LinearTexture::new(piece, Sampler::pixels()));
    let textures = textures.collect::<Result<Vec<_>, _>>()?;
    let [width, _] = input.size();
    Ok(parallel_image(input.size(), |[x, y]| {
        let index = y * width + x;
        textures[index / LONGEST_TEXTURE].fetch((index % LONGEST_TEXTURE) as i32)
    })?)
}
