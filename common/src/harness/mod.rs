//! What the five samples share: flags, the choice of backend, the report and exit codes.
//!
//! It hides none of the texture API. A sample hands [`Harness::run`] three functions: its GPU port,
//! its CPU version and its check. `docs/porting.md` walks through one.

mod backend;
mod console;
mod device_list;
mod entry;
mod flags;
mod inputs;
mod job;
mod kernel_file;
// Released programs read a sample's JSON with these types. The JSON itself is the stable form.
#[doc(hidden)]
pub mod report;
mod runner;
#[cfg(unix)]
mod signals;
mod verdict;
#[cfg(unix)]
mod workers;

pub use backend::{Gpu, Kernel, Timed, Unfit};
pub use console::Progress;
use console::note;
pub use entry::{main, use_fewer_work_queues};
pub use flags::parse_size;
pub use inputs::{parallel_image, ramp, ramp_color, ramp_value};
pub use job::{BytesPerTexel, Job};
pub use runner::Harness;
pub use verdict::Verdict;

#[doc(inline)]
pub use crate::kernel_file;
pub use crate::pictures::{Output, Picture};
