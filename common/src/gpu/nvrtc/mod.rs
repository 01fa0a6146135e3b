//! Compiling CUDA C++ at run time.

mod advice;
mod api;
mod cache;
mod compile;
mod constant;
mod folders;
mod headers;
mod inputs;
mod library;
mod program;
pub(super) mod symbol;
mod target;

pub use compile::Compiled;
pub use constant::{Constant, Unsigned};
pub(crate) use library::Nvrtc;
pub use program::Program;
pub use target::Target;
