//! The same painting, read back through the CPU model.

use anyhow::Result;
use common::harness::parallel_image;
use common::{Sampler, model};

use crate::Volume;

pub(crate) fn paint(size @ [width, _, depth]: [usize; 3]) -> Result<Volume> {
    let gradient = |index: usize, length: usize| (255 * index / (length - 1).max(1)) as u8;
    let painted = parallel_image(size, |[x, _, z]| {
        [gradient(x, width), gradient(z, depth), (z % 2 * 255) as u8, 255]
    })?;
    read_back(&painted)
}

pub(crate) fn read_back(volume: &Volume) -> Result<Volume> {
    let texture = model::Texture::new(volume, Sampler::pixels())?;
    let centre = |texel: [usize; 3]| texel.map(|index| index as f32 + 0.5);
    Ok(parallel_image(volume.size(), |texel| texture.sample(centre(texel)))?)
}
