//! Safe CUDA textures, surfaces and arrays for [cudarc](https://docs.rs/cudarc), and a bit-exact
//! CPU model of the texture unit. The launch is the only `unsafe` left to you.
//!
//! ```no_run
//! use common::cudarc::driver::PushKernelArg;
//! use common::gpu::{self, Check, Program, cover};
//! use common::{Array2D, Filter, Image, Pitched2D, Sampler, Storage, Texture};
//!
//! const SOURCE: &str = r#"
//! extern "C" __global__ void halve(float *out, size_t stride, cudaTextureObject_t in) {
//!   int x = threadIdx.x, y = threadIdx.y;
//!   out[y * stride + x] = tex2D<float>(in, 2 * x + 1, 2 * y + 1);
//! }"#;
//!
//! let context = gpu::open(None)?;
//! let stream = context.default_stream();
//! let halve = Program::new("halve.cu", SOURCE).function(&context, "halve")?;
//!
//! let image = Image::<f32>::from_fn([32, 32], |[x, y]| (x + y) as f32)?;
//! let input = Array2D::from_host(&stream, &image)?;
//! let texture = Texture::new(&input, Sampler::pixels().filter(Filter::Linear))?;
//! let output = Pitched2D::<f32>::zeros(&stream, [16, 16])?;
//!
//! let stride = output.stride();
//! let mut launch = stream.launch_builder(&halve);
//! launch.arg(&output).arg(&stride).arg(&texture);
//! // SAFETY: the arguments match `halve`, and its one block is the size of the output.
//! unsafe { launch.launch(cover([16, 16], [16, 16])) }.check("launching halve")?;
//! assert_eq!(output.download()?.get([0, 0]), Some(1.0));
//! # Ok::<(), common::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | hold texels on the host | [`Image`], with a [`Texel`] type and a [`shape`] |
//! | hold them on the device | [`Linear`], [`Pitched`], [`Array`] (see [`Storage`]), [`Mipmapped`] |
//! | read them in a kernel | [`Texture`] with a [`Sampler`] |
//! | write an array in a kernel | [`Surface`] |
//! | pick a GPU, compile, launch, time | [`gpu`] |
//! | predict a lookup with no GPU | [`model`] |
//! | check a result | [`compare`] |
//! | choose the type or shape at run time | [`untyped`] |
//!
//! # Streams
//!
//! Storage belongs to the stream that it was made on. Its copies are ordered with the launches on
//! that stream, and there is nothing more to do.
//!
//! cudarc tracks a `CudaSlice` across streams, but cannot track these types. To launch on a
//! **second stream**, call `second.join(&first)` before the launch, and `first.join(&second)`
//! before the storage is next written or read on its own stream.
//!
//! # Dropping
//!
//! A texture or surface keeps its storage alive. Dropping any of them waits for all work in the
//! context, so it is safe right after a launch on any stream, and best kept out of hot loops.
//!
//! A graph keeps nothing alive, so keep what it uses until its last replay. A drop while the
//! resource's own stream is being captured cannot wait, so it leaks the resource and leaves the
//! capture valid. A drop during a capture on another stream leaks too, and CUDA fails that capture.
//!
//! # Threads
//!
//! Images, samplers, storage, textures and surfaces, and the model, are all `Send` and `Sync`.
//!
//! # Features
//!
//! The defaults are `harness`, which is the samples' command line, and `cuda-13040`. With
//! `default-features = false`, name one `cuda-*` version, here or on your own cudarc. cudarc must
//! load its libraries at run time: its `dynamic-linking` and `static-linking` do not mix with this.
//! `pictures`, which `harness` turns on, adds image files alone.

pub mod compare;
mod description;
pub mod gpu;
#[cfg(feature = "harness")]
pub mod harness;
mod memory;
pub mod model;
#[cfg(feature = "pictures")]
pub mod pictures;
mod texture;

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

/// Compiles the Rust in the manual.
#[cfg(all(doctest, feature = "harness"))]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/architecture.md")]
#[doc = include_str!("../../docs/images.md")]
#[doc = include_str!("../../docs/porting.md")]
#[doc = include_str!("../../docs/texture-unit.md")]
struct Manual;
