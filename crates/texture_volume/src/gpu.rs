//! The port: paint pitched memory, copy it into an array, and read that through a texture.

use anyhow::Result;
use common::cudarc::driver::PushKernelArg;
use common::gpu::{Check, Program, cover};
use common::harness::{Gpu, Kernel, Timed};
use common::{Array3D, Pitched3D, Sampler, Storage, Texture};

use crate::Volume;

const SIMPLE: &str = include_str!("../../../kernels/volume_simple.cu");
const TUNED: &str = include_str!("../../../kernels/volume_tuned.cu");
const READ: &str = include_str!("../../../kernels/volume_read.cu");

/// Rows for each thread of the tuned kernel.
const ROWS: usize = 8;

/// The painting is opaque, so a texel that a kernel misses fails the check.
const POISON: [u8; 4] = [0; 4];

pub(crate) fn paint_program(kernel: Kernel) -> Program {
    let program = match kernel {
        Kernel::Simple => Program::new("volume_simple.cu", SIMPLE),
        Kernel::Tuned => Program::new("volume_tuned.cu", TUNED).define("ROWS", ROWS),
    };
    program.header("volume.cuh", include_str!("../../../kernels/volume.cuh"))
}

pub(crate) fn read_program() -> Program {
    Program::new("volume_read.cu", READ)
}

pub(crate) fn paint(gpu: &Gpu, kernel: Kernel, size: [usize; 3]) -> Result<Timed<Volume>> {
    let (stream, [width, height, depth]) = (gpu.stream(), size);
    let volume = Pitched3D::filled(stream, size, POISON)?;

    let paint = paint_program(kernel).function(gpu.context(), "paint")?;
    let config = match kernel {
        Kernel::Simple => cover(size, [64, 4, 1]),
        Kernel::Tuned => cover([width.div_ceil(4), height.div_ceil(ROWS), depth], [64, 4, 1]),
    };
    let (stride, slice_stride) = (volume.stride(), volume.slice_stride());
    let extent = size.map(|length| length as u32);
    let microseconds = gpu.time(|| {
        let mut launch = stream.launch_builder(&paint);
        launch.arg(&volume).arg(&stride).arg(&slice_stride).arg(&extent);
        // SAFETY: the arguments match `paint` in kernels/volume_*.cu, which stays within the rows
        // of `volume` and their padding.
        unsafe { launch.launch(config) }.check("launching paint")
    })?;
    Ok(Timed { output: read_back(gpu, volume)?, microseconds })
}

/// A texture cannot read pitched 3D memory, so the texels go through an array.
pub(crate) fn read_back(gpu: &Gpu, volume: Pitched3D<[u8; 4]>) -> Result<Volume> {
    let (stream, size) = (gpu.stream(), volume.size());
    let array = Array3D::filled(stream, size, POISON)?;
    array.copy_from(&volume)?;
    let texture = Texture::new(&array, Sampler::pixels())?;

    // The array has its own copy now, so the pitched memory can take the result.
    volume.fill(POISON)?;
    let read = read_program().function(gpu.context(), "read_volume")?;
    let (stride, slice_stride) = (volume.stride(), volume.slice_stride());
    let extent = size.map(|length| length as u32);
    let mut launch = stream.launch_builder(&read);
    launch.arg(&volume).arg(&stride).arg(&slice_stride).arg(&extent).arg(&texture);
    // SAFETY: the arguments match `read_volume`, which checks its bounds.
    unsafe { launch.launch(cover(size, [64, 4, 1])) }.check("launching read_volume")?;
    Ok(volume.download()?)
}
