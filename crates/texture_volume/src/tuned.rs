//! The tuned kernel's host side. `kernels/volume_tuned.cu` says why it is faster.

use common::gpu::{CheckedKernel, Program, cover};
use common::harness::{Gpu, kernel_file};
use common::{Pitched3D, Result, Storage};

/// Each thread has four texels of this many rows.
const ROWS: usize = 8;

pub(crate) fn program() -> Program {
    kernel_file!("volume_tuned.cu", "volume.cuh").define("ROWS", ROWS)
}

pub(crate) struct Paint(CheckedKernel);

impl Paint {
    pub(crate) fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self(program().kernel(gpu.context(), "paint")?))
    }

    pub(crate) fn launch(&self, volume: &Pitched3D<[u8; 4]>) -> Result<()> {
        let size @ [width, height, depth] = volume.size();
        let config = cover([width.div_ceil(4), height.div_ceil(ROWS), depth], [64, 4, 1]);
        let extent = size.map(|length| length as u32);
        let arguments = (volume, volume.stride(), volume.slice_stride(), extent);
        // SAFETY: the strides are the volume's own. The kernel stays within the rows and their padding.
        unsafe { self.0.launch(volume.stream(), config, arguments) }
    }
}
