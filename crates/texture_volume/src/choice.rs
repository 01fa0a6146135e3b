//! Whichever kernel `--kernel` asks for, and a timed run of it.

use common::harness::{Gpu, Kernel, Timed};
use common::{Pitched3D, Result, Storage};

use crate::gpu::{self, UNWRITTEN};
use crate::{Volume, tuned};

pub(crate) enum Paint {
    Simple(gpu::Paint),
    Tuned(tuned::Paint),
}

impl Paint {
    pub(crate) fn new(gpu: &Gpu, kernel: Kernel) -> Result<Self> {
        match kernel {
            Kernel::Simple => gpu::Paint::new(gpu).map(Self::Simple),
            Kernel::Tuned => tuned::Paint::new(gpu).map(Self::Tuned),
        }
    }

    pub(crate) fn launch(&self, volume: &Pitched3D<[u8; 4]>) -> Result<()> {
        match self {
            Self::Simple(paint) => paint.launch(volume),
            Self::Tuned(paint) => paint.launch(volume),
        }
    }
}

pub(crate) fn paint(gpu: &Gpu, kernel: Kernel, size: [usize; 3]) -> Result<Timed<Volume>> {
    let paint = Paint::new(gpu, kernel)?;
    let volume = Pitched3D::filled(gpu.stream(), size, UNWRITTEN)?;
    let microseconds = gpu.time(|| paint.launch(&volume))?;
    Ok(Timed { output: gpu::read_back(gpu, volume)?, microseconds })
}
