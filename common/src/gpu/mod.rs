//! Getting a kernel to run: the driver, the devices, NVRTC, launch sizes and timing.
//!
//! Nothing here hides cudarc. [`open`] gives a cudarc context, [`Program`] gives cudarc
//! functions, and any context of your own works as well.

mod check;
mod device;
mod driver;
mod launch;
mod nvrtc;
mod timing;

pub use check::Check;
pub use device::{Device, devices, open};
pub use driver::Version;
pub(crate) use driver::driver_version;
pub use launch::cover;
#[cfg(feature = "harness")]
pub(crate) use nvrtc::Nvrtc;
pub use nvrtc::{Compiled, Constant, Program, Target};
pub use timing::time_launches;
