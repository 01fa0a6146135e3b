//! Safe CUDA textures for cudarc.

#[cfg(feature = "harness")]
pub mod harness;
