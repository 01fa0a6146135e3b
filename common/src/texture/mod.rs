//! Textures and surfaces: the views through which kernels reach storage.

mod descriptor;
mod object;
mod surface;
mod typed;

pub use object::UntypedTexture;
pub use surface::Surface;
pub use typed::{Texture, TextureSource};
