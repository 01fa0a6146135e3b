//! wgpu and CUDA together, under Vulkan's validation layer, which must be installed.
//!
//! `mesa_` tests need Mesa's software Vulkan driver, and `gpu_` tests an NVIDIA GPU and NVRTC:
//! `cargo test -p wgpu_interop --test sharing -- --ignored ::gpu_`.

mod exports;
mod frames;
mod imports;
mod layouts;
mod refusals;
mod scopes;
mod support;
