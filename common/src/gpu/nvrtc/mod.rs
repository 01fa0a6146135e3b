//! Compiling CUDA C++ at run time.

mod api;
mod cache;
mod compile;
mod constant;
mod folders;
mod library;
mod program;
mod target;

pub use compile::Compiled;
pub use constant::Constant;
pub(crate) use library::Nvrtc;
pub use program::Program;
pub use target::Target;
