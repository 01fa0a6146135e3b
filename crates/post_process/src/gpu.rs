//! The port: allocate, bind, launch, read back. `plan.rs` works out the sizes.

use anyhow::{Result, bail};
use common::cudarc::driver::PushKernelArg;
use common::cudarc::driver::sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
use common::gpu::Check;
use common::harness::{Gpu, Kernel, Timed, Unfit};
use common::{Array2D, Image, Linear, Pitched2D, Sampler, Storage, Texel, Texture, f16};

use crate::Rgba;
use crate::plan::Plan;
use crate::settings::{Settings, TexelType, is_opaque, to_floats};

/// The blur of an opaque image is opaque, so there a pixel that the kernel misses fails the check.
const POISON: [u8; 4] = [255, 0, 255, 0];

pub(crate) fn blur(
    gpu: &Gpu,
    kernel: Kernel,
    input: &Rgba,
    settings: Settings,
) -> Result<Timed<Rgba>> {
    let plan = Plan::new(kernel, settings, is_opaque(input));
    let (needed, limit) = (plan.shared_bytes, gpu.device().shared_bytes_per_block);
    if needed > limit {
        bail!(Unfit(format!(
            "at radius {} the {kernel} kernel needs {needed} bytes of shared memory, and this GPU \
             has {limit}: use a smaller radius, or the other kernel",
            settings.radius
        )));
    }
    match settings.texel {
        TexelType::U8 => blur_texels(gpu, kernel, &plan, input, settings),
        TexelType::F16 => {
            blur_texels(gpu, kernel, &plan, &to_floats(input, f16::from_f32)?, settings)
        }
        TexelType::F32 => blur_texels(gpu, kernel, &plan, &to_floats(input, |c| c)?, settings),
    }
}

fn blur_texels<T: Texel>(
    gpu: &Gpu,
    kernel: Kernel,
    plan: &Plan,
    input: &Image<T>,
    settings: Settings,
) -> Result<Timed<Rgba>> {
    let (stream, size) = (gpu.stream(), input.size());

    // Pixel coordinates clamp, so the kernels can read past the edges.
    let texture = Texture::new(&Array2D::from_host(stream, input)?, Sampler::pixels())?;
    let output = Pitched2D::filled(stream, size, POISON)?;
    let stride = output.stride();
    let scratch = if plan.needs_alpha_sums { stride * size[1] } else { 1 };
    let alpha_sums = Linear::<u32>::zeros(stream, [scratch])?;

    // A block gets more than 48 KiB of shared memory only if its kernel asks.
    let blur = plan.program.function(gpu.context(), "blur")?;
    blur.set_attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, plan.shared_bytes as i32)
        .check("cuFuncSetAttribute")?;
    let blocks_per_sm = blur
        .occupancy_max_active_blocks_per_multiprocessor(plan.threads, plan.shared_bytes, None)
        .check("cuOccupancyMaxActiveBlocksPerMultiprocessor")?;
    let resident_blocks = blocks_per_sm as usize * gpu.device().multiprocessors as usize;
    let (config, radius_or_strip_height) = plan.launch(size, resident_blocks);

    let (extent, least_bright_sum) =
        (size.map(|length| length as i32), settings.least_bright_sum());
    let microseconds = gpu.time(|| {
        let mut launch = stream.launch_builder(&blur);
        launch.arg(&output).arg(&stride).arg(&extent).arg(&texture);
        launch.arg(&least_bright_sum).arg(&settings.highlight).arg(&radius_or_strip_height);
        if kernel == Kernel::Tuned {
            launch.arg(&alpha_sums);
        }
        // SAFETY: the arguments match `blur` in kernels/blur_*.cu, which checks its bounds, and the
        // plan gives it the block and the shared memory that it was compiled for.
        unsafe { launch.launch(config) }.check("launching blur")
    })?;
    Ok(Timed { output: output.download()?, microseconds })
}
