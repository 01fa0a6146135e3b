//! Textures that wgpu and CUDA share with no copy. **This is for Linux**, with wgpu on Vulkan and
//! NVIDIA's driver.
//!
//! ```no_run
//! use common::{Array2D, Storage};
//! use wgpu_interop::Interop;
//!
//! # fn frame(device: &wgpu::Device, queue: &wgpu::Queue, descriptor: &wgpu::TextureDescriptor)
//! # -> common::Result<()> {
//! let mut interop = Interop::new(device, queue)?;
//! let stream = interop.context().default_stream();
//! let mut scene = interop.create_texture(descriptor)?;
//! let mut copy = interop.create_texture(descriptor)?;
//!
//! // Submit wgpu's drawing here.
//! interop.map(&stream, [&mut scene, &mut copy], |[scene, copy]| {
//!     let scene: Array2D<[u8; 4]> = scene.array()?;
//!     let copy: Array2D<[u8; 4]> = copy.array()?;
//!     copy.copy_from(&scene)
//! })?;
//! // What wgpu is given from here on sees the result.
//! # Ok(())
//! # }
//! ```
//!
//! Any device will do. With one from [`request_device`], semaphores order the two APIs on the GPU.
//! With one from wgpu's own, the host waits for each in turn.

#[cfg(not(target_os = "linux"))]
compile_error!("sharing wgpu's textures with CUDA is for Linux only");

mod commands;
mod device;
mod formats;
mod image;
mod interop;
mod mapping;
mod texture;
mod timeline;

use std::fmt::Display;

pub use device::request_device;
pub use formats::layout_of;
pub use interop::Interop;
pub use mapping::Mapped;
pub use texture::SharedTexture;
pub use {common, wgpu};

fn refusal(subject: impl Display, problem: impl Display) -> common::Error {
    common::Error::CannotShare { subject: subject.to_string(), problem: problem.to_string() }
}

/// For `map_err`: names the call of Vulkan's or wgpu's that failed.
fn failed<E: Display>(subject: impl Display, call: &str) -> impl FnOnce(E) -> common::Error {
    move |error| refusal(subject, format_args!("{call} failed: {error}"))
}
