//! The port of the simple kernel: compile it once, and launch it on any texture.

use common::cudarc::driver::LaunchConfig;
use common::gpu::{CheckedKernel, Program, cover};
use common::harness::{Gpu, kernel_file};
use common::{Pitched2D, Result, Storage, Texture};

use crate::settings::{Settings, TexelType};

/// A block is this many threads on a side.
const SIDE: u32 = 16;

pub(crate) struct Blur {
    kernel: CheckedKernel,
    settings: Settings,
}

/// The source is compiled at run time, so what is known by then can be a constant in it.
pub(crate) fn program(settings: Settings, opaque: bool) -> Program {
    kernel_file!("blur_simple.cu", "blur.cuh")
        .define("FLOAT_TEXELS", settings.texel != TexelType::U8)
        .define("OPAQUE", opaque)
}

/// A block keeps its pixels in shared memory, with a margin of `radius`, at 8 bytes each.
pub(crate) fn shared_bytes(radius: usize) -> u32 {
    (SIDE + 2 * radius as u32).pow(2) * 8
}

impl Blur {
    pub(crate) fn new(gpu: &Gpu, settings: Settings, opaque: bool) -> Result<Self> {
        // Compile the kernel for this GPU. Later runs find it in a cache.
        Ok(Self { kernel: program(settings, opaque).kernel(gpu.context(), "blur")?, settings })
    }

    /// `image` must clamp, since the kernel reads past its edges.
    pub(crate) fn launch<T>(&self, image: &Texture<T>, output: &Pitched2D<[u8; 4]>) -> Result<()> {
        let (size, Settings { radius, highlight, .. }) = (output.size(), self.settings);

        // A thread for each pixel, and shared memory: `<<<grid, block, shared>>>`.
        let shared_mem_bytes = shared_bytes(radius);
        let config = LaunchConfig { shared_mem_bytes, ..cover(size, [SIDE, SIDE]) };

        // The arguments are checked against the kernel's parameters: an `int2` is an `[i32; 2]`.
        let (extent, bright) = (size.map(|length| length as i32), self.settings.least_bright_sum());
        let arguments = (output, output.stride(), extent, image, bright, highlight, radius as i32);
        // SAFETY: the stride and the extent are the output's own, and the kernel stays within them.
        // Its tile fits the shared memory.
        unsafe { self.kernel.launch(output.stream(), config, arguments) }
    }
}
