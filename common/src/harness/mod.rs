//! What the five samples share.

mod console;
mod host_memory;

pub use console::note;
pub use host_memory::ensure_host_memory;
