//! The choice between the GPU and the CPU, and what a GPU port gets and gives back.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::{fmt, thread};

use anyhow::{Result, ensure};
use cudarc::driver::{CudaContext, CudaStream};

use super::flags::{BackendChoice, SharedFlags};
use crate::Error;
use crate::gpu::{Check, Device, Nvrtc, driver_version, time_launches};

/// Which of a sample's two kernels to run. They give equal results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kernel {
    /// The plain one that shows the idea.
    Simple,
    /// The fast one.
    Tuned,
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Simple { "simple" } else { "tuned" })
    }
}

/// A result, and the time that it took.
#[derive(Debug)]
pub struct Timed<T> {
    /// The result, back on the host.
    pub output: T,
    /// Device time for one launch.
    pub microseconds: f64,
}

/// The error of a kernel that cannot take a job. Under `--kernel all` it is listed as skipped.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unfit(pub String);

/// An open GPU with a single stream.
#[derive(Debug)]
pub struct Gpu {
    device: Device,
    stream: Arc<CudaStream>,
    pub(super) reps: NonZeroU32,
}

impl Gpu {
    /// Opens the GPU with this ordinal, or else the fastest, and loads NVRTC for it.
    pub fn open(ordinal: Option<usize>, reps: NonZeroU32) -> crate::Result<Self> {
        let device = Device::select(ordinal)?;
        let capability = device.compute_capability;
        // Both take a while, and neither needs the other. The thread only gives NVRTC a head
        // start, so nothing is lost if it cannot be made.
        let load_nvrtc = || Nvrtc::load(Some(capability));
        let context = thread::scope(|scope| {
            let _ = thread::Builder::new().spawn_scoped(scope, load_nvrtc);
            device.open()
        })?;
        // After the context, so that a broken driver is never waived as a missing NVRTC.
        load_nvrtc()?.target(capability, driver_version()?)?;
        // SAFETY: this context gets just one stream, so there is nothing for events to order.
        unsafe { context.disable_event_tracking() };
        let stream = context.new_stream().check("cuStreamCreate")?;
        Ok(Self { device, stream, reps })
    }

    /// What the driver says about it.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Its cudarc context.
    pub fn context(&self) -> &Arc<CudaContext> {
        self.stream.context()
    }

    /// The stream for all work. Do not make another: cudarc's event tracking is off.
    pub fn stream(&self) -> &Arc<CudaStream> {
        &self.stream
    }

    /// Runs `launch` as often as `--reps` asks, and gives the microseconds for one.
    /// See [`time_launches`]. Its errors are this crate's [`Error`], as [`Check`] makes them.
    pub fn time<T>(&self, launch: impl FnMut() -> crate::Result<T>) -> crate::Result<f64> {
        time_launches(&self.stream, self.reps, launch)
    }
}

pub(super) enum Backend {
    Gpu(Gpu),
    /// With the reason, if the CPU was not asked for.
    Cpu(Option<String>),
}

impl Backend {
    pub(super) fn choose(flags: &SharedFlags) -> Result<Self> {
        if flags.backend == BackendChoice::Cpu {
            ensure!(flags.device.is_none(), "--device names a GPU, so it excludes --backend cpu");
            return Ok(Self::Cpu(None));
        }
        let may_fall_back = flags.backend == BackendChoice::Auto && flags.device.is_none();
        match Gpu::open(flags.device, NonZeroU32::MIN) {
            Err(Error::NoGpu { reason }) if may_fall_back => Ok(Self::Cpu(Some(reason))),
            gpu => Ok(Self::Gpu(gpu?)),
        }
    }
}
