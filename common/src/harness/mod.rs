//! What the five samples share.

mod console;
mod files;
mod host_memory;

pub use console::note;
pub use files::{Output, Picture};
pub use host_memory::ensure_host_memory;
