//! The checked launch: a kernel, its signature, and the Rust values that may be passed to it.

mod argument;
mod config;
mod kernel;
mod signature;
mod types;
mod variables;

pub use argument::{AnyPointer, Argument, Arguments, Struct};
pub(crate) use argument::{Call, Kind, Pass};
pub use config::cover;
pub use kernel::CheckedKernel;
pub(super) use signature::Signature;
