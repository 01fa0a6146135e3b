//! What the five samples share: flags, the choice of backend, the report, exit codes and files.
//!
//! It hides none of the texture API. A sample hands [`Harness::run`] three functions: its GPU port,
//! its CPU version and its check. `docs/porting.md` walks through one.

mod backend;
mod console;
mod device_list;
mod entry;
mod files;
mod flags;
mod host_memory;
mod inputs;
mod job;
mod report;
mod runner;
mod verdict;

pub use backend::{Gpu, Kernel, Timed, Unfit};
pub use console::Progress;
use console::note;
pub use entry::main;
pub use files::{Output, Picture};
pub use flags::parse_size;
use host_memory::ensure_host_memory;
pub use inputs::{parallel_image, ramp, ramp_color, ramp_value};
pub use job::{BytesPerTexel, Job};
pub use runner::Harness;
pub use verdict::Verdict;
