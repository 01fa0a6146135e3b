//! OpenGL's textures, renderbuffers and buffers: `cudaGraphicsResource`.

mod current;
mod mapping;
mod object;
mod resource;

pub use mapping::{Mapped, map};
pub use object::GlObject;
pub use resource::GlResource;
