//! The level of detail that a lookup with gradients reads.

use crate::device::Texture;
use crate::error::{Error, Result};

pub(super) fn level_of_detail(
    texture: &Texture,
    _point: [f32; 3],
    _gradients: [[f32; 3]; 2],
) -> Result<f32> {
    if texture.layout.levels() > 1 || texture.description.maxAnisotropy > 1 {
        return Err(Error::lacks("a lookup with gradients on mip levels"));
    }
    Ok(0.0)
}
