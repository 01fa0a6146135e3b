//! The tuned kernel's host side. `plan.rs` works out its sizes.

use std::cell::RefCell;

use common::gpu::{AnyPointer, CheckedKernel};
use common::harness::Gpu;
use common::{Linear, Pitched2D, Result, Storage, Texture};

use crate::plan::Plan;
use crate::settings::Settings;

pub(crate) fn shared_bytes(settings: Settings, opaque: bool) -> usize {
    Plan::new(settings, opaque).shared_bytes
}

pub(crate) struct Blur {
    kernel: CheckedKernel,
    plan: Plan,
    settings: Settings,
    resident_blocks: usize,
    /// Made at the first launch that needs it, and again if the output grows.
    alpha_sums: RefCell<Option<Linear<u32>>>,
}

impl Blur {
    pub(crate) fn new(gpu: &Gpu, settings: Settings, opaque: bool) -> Result<Self> {
        let plan = Plan::new(settings, opaque);
        let kernel = plan.program.clone().kernel(gpu.context(), "blur")?;
        let resident_blocks = kernel.resident_blocks(plan.threads, plan.shared_bytes as u32)?;
        Ok(Self { kernel, plan, settings, resident_blocks, alpha_sums: RefCell::default() })
    }

    pub(crate) fn launch<T>(&self, image: &Texture<T>, output: &Pitched2D<[u8; 4]>) -> Result<()> {
        let (stream, size, stride) = (output.stream(), output.size(), output.stride());
        let mut alpha_sums = self.alpha_sums.borrow_mut();
        let length = stride * size[1];
        if self.plan.needs_alpha_sums
            && alpha_sums.as_ref().is_none_or(|sums| sums.size()[0] < length)
        {
            *alpha_sums = Some(Linear::zeros(stream, [length])?);
        }
        let (config, strip_height) = self.plan.launch(size, self.resident_blocks);
        let (extent, bright) = (size.map(|length| length as i32), self.settings.least_bright_sum());
        // The kernel writes each pixel as one word.
        let (output, gain, sums) =
            (AnyPointer(output), self.settings.highlight, alpha_sums.as_ref());
        let arguments = (output, stride, extent, image, bright, gain, strip_height, sums);
        // SAFETY: the kernel checks its bounds, and the plan gives it the block and the shared
        // memory that it was compiled for.
        unsafe { self.kernel.launch(stream, config, arguments) }
    }
}
