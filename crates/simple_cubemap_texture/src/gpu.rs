//! The port: allocate, bind, launch, read back.

use anyhow::Result;
use common::cudarc::driver::PushKernelArg;
use common::gpu::{Check, Program, cover};
use common::harness::{Gpu, Kernel, Timed};
use common::shape::Cube;
use common::{Cubemap, Image, Pitched3D, Sampler, Storage, Texture};

const SIMPLE: &str = include_str!("../../../kernels/cubemap_simple.cu");
const TUNED: &str = include_str!("../../../kernels/cubemap_tuned.cu");

pub(crate) fn program(kernel: Kernel) -> Program {
    let program = match kernel {
        Kernel::Simple => Program::new("cubemap_simple.cu", SIMPLE),
        Kernel::Tuned => Program::new("cubemap_tuned.cu", TUNED),
    };
    program.header("cubemap.cuh", include_str!("../../../kernels/cubemap.cuh"))
}

pub(crate) fn negate(
    gpu: &Gpu,
    kernel: Kernel,
    input: &Image<f32, Cube>,
    sampler: Sampler,
) -> Result<Timed<Image<f32, Cube>>> {
    let (stream, size @ [width, ..]) = (gpu.stream(), input.size());

    let cube = Cubemap::from_host(stream, input)?;
    let texture = Texture::new(&cube, sampler)?;
    // NaN equals nothing, so a texel that the kernel misses fails the check.
    let output = Pitched3D::filled(stream, size, f32::NAN)?;

    let negate = program(kernel).function(gpu.context(), "negate")?;
    let config = match kernel {
        Kernel::Simple => cover([width, width], [16, 8]),
        Kernel::Tuned => cover([width.div_ceil(2), width.div_ceil(2), 6], [32, 8, 1]),
    };
    let (stride, width) = (output.stride(), width as i32);
    let microseconds = gpu.time(|| {
        let mut launch = stream.launch_builder(&negate);
        launch.arg(&output).arg(&stride).arg(&width).arg(&texture);
        // SAFETY: the arguments match `negate` in kernels/cubemap_*.cu, which stays within the
        // rows of `output` and their padding.
        unsafe { launch.launch(config) }.check("launching negate")
    })?;
    Ok(Timed { output: Image::new(size, output.download()?.into_texels())?, microseconds })
}
