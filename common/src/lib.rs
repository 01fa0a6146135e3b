//! Safe CUDA textures, surfaces and arrays for [cudarc](https://docs.rs/cudarc), and a bit-exact
//! CPU model of the texture unit. Most programs need `unsafe` only to launch a kernel. The other
//! unsafe functions exchange raw memory with other libraries, except for one in the samples' harness
//! that sets an environment variable.
//!
//! ```no_run
//! use common::gpu::{self, Program, cover};
//! use common::{Array2D, Filter, Image, Pitched2D, Sampler, Storage, Texture};
//!
//! const SOURCE: &str = r#"
//! __global__ void halve(float *out, size_t stride, cudaTextureObject_t in) {
//!   int x = threadIdx.x, y = threadIdx.y;
//!   out[y * stride + x] = tex2D<float>(in, 2 * x + 1, 2 * y + 1);
//! }"#;
//!
//! let context = gpu::open(None)?;
//! let stream = context.default_stream();
//! let halve = Program::new("halve.cu", SOURCE).kernel(&context, "halve")?;
//!
//! let image = Image::<f32>::from_fn([32, 32], |[x, y]| (x + y) as f32)?;
//! let input = Array2D::from_host(&stream, &image)?;
//! let texture = Texture::new(&input, Sampler::pixels().filter(Filter::Linear))?;
//! let output = Pitched2D::<f32>::zeros(&stream, [16, 16])?;
//!
//! // SAFETY: the stride is the output's own, and the one block is its size.
//! unsafe { halve.launch(&stream, cover([16, 16], [16, 16]), (&output, output.stride(), &texture)) }?;
//! assert_eq!(output.download()?.get([0, 0]), Some(1.0));
//! # Ok::<(), common::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | hold texels on the host | [`Image`] or [`PinnedImage`], with a [`Texel`] type and a [`shape`] |
//! | hold them on the device | [`Linear`], [`Pitched`], [`Array`] (see [`Storage`]), [`Mipmapped`] |
//! | read them in a kernel | [`Texture`] with a [`Sampler`] |
//! | write an array in a kernel | [`Surface`] |
//! | work on OpenGL's textures and buffers | [`graphics`] |
//! | pick a GPU, compile, launch, time | [`gpu`] |
//! | predict a lookup with no GPU | [`model`] |
//! | check a result | [`compare`] |
//! | choose the type or shape at run time | [`untyped`] |
//!
//! # Streams, threads and drops
//!
//! Copies, fills and [checked launches](gpu::CheckedKernel) happen in the order in which you ask for
//! them, on whatever stream or thread. A texture or a surface keeps its storage alive. A drop waits
//! for the work that uses the thing, so it is safe right after a launch.
//!
//! Images, storage, textures, surfaces and kernels are `Send` and `Sync`. What belongs to OpenGL
//! has to stay on its thread.
//!
//! cudarc's own launch builder takes these types too, but the library cannot see that launch. It
//! assumes that you put it on the stream that the storage was made on. For another stream, call
//! `second.join(&first)` before the launch and `first.join(&second)` after it. Dropping something
//! that went to the builder, or gave out its raw handle, waits for the whole device.
//!
//! You can capture checked launches and copies on the device into a graph. It keeps their storage
//! alive, and its replays are ordered with the other work on that storage. `docs/architecture.md`
//! has the details and the exceptions.
//!
//! # Features
//!
//! The defaults are `harness`, which is the samples' command line, and `cuda-13040`. With
//! `default-features = false`, name one `cuda-*` version, here or on your own cudarc. cudarc must
//! load its libraries at run time: its `dynamic-linking` and `static-linking` do not mix with this.
//! `pictures`, which `harness` turns on, adds image files alone. `values` adds `.npy` and TIFF files
//! of plain numbers, such as volumes.

pub mod compare;
mod description;
pub mod gpu;
pub mod graphics;
#[cfg(feature = "harness")]
pub mod harness;
mod memory;
pub mod model;
#[cfg(feature = "pictures")]
pub mod pictures;
mod texture;

pub use approx;
pub use cudarc;
pub use description::{Address, Error, Filter, Image, Read, Result, Sampler, Texel, shape};
pub use half::f16;
pub use memory::{
    Array, Array1D, Array2D, Array3D, Cubemap, LayeredArray1D, LayeredArray2D, LayeredCubemap,
    Linear, Mipmapped, PinnedImage, Pitched, Pitched2D, Pitched3D, Storage,
};
pub use texture::{Surface, Texture, TextureSource};

/// The same storage and textures, for a texel type or shape that is known only at run time.
///
/// The CPU's counterpart is [`model::UntypedTexture`].
pub mod untyped {
    pub use crate::description::{Format, Layout, Placement, Scalar};
    pub use crate::memory::UntypedStorage;
    pub use crate::texture::UntypedTexture;
}
