//! The port: allocate, bind, launch, read back.

use anyhow::Result;
use common::cudarc::driver::PushKernelArg;
use common::gpu::{Check, Program, cover};
use common::harness::{Gpu, Kernel, Timed};
use common::{Address, Array2D, Error, Image, Pitched2D, Sampler, Storage, Texture};

use crate::Memory;

const SIMPLE: &str = include_str!("../../../kernels/shift_simple.cu");
const TUNED: &str = include_str!("../../../kernels/shift_tuned.cu");

pub(crate) fn program(kernel: Kernel, gather: bool) -> Program {
    match kernel {
        Kernel::Simple => Program::new("shift_simple.cu", SIMPLE),
        Kernel::Tuned => Program::new("shift_tuned.cu", TUNED).define("GATHER", gather),
    }
}

pub(crate) fn shift(
    gpu: &Gpu,
    kernel: Kernel,
    memory: Memory,
    input: &Image<f32>,
    offset: [i32; 2],
) -> Result<Timed<Image<f32>>> {
    let (stream, size) = (gpu.stream(), input.size());

    // Only normalized coordinates wrap. The texture keeps its memory alive.
    let sampler = Sampler::normalized().address(Address::Wrap);
    // What the tuned kernel may use: gather on an array, or an address and stride to prefetch from.
    let (mut gather, mut prefetch) = (false, [0_u64; 2]);
    let texture = match memory {
        Memory::Pitched => {
            let rows = Pitched2D::from_host(stream, input)?;
            if 2 * size_of_val(input.texels()) > gpu.device().l2_cache_bytes {
                prefetch = [rows.cu_device_ptr(), rows.stride() as u64];
            }
            Texture::new(&rows, sampler)?
        }
        Memory::Array => {
            // Arrays for gather have a lower size limit.
            let array = match Array2D::for_gather(stream, size) {
                Err(Error::OverLimit { .. }) => Array2D::zeros(stream, size)?,
                array => array.inspect(|_| gather = true)?,
            };
            array.upload(input)?;
            Texture::new(&array, sampler)?
        }
    };
    // NaN equals nothing, so a texel that the kernel misses fails the check.
    let output = Pitched2D::filled(stream, size, f32::NAN)?;

    let shift = program(kernel, gather).function(gpu.context(), "shift")?;
    let config = match kernel {
        Kernel::Simple => cover(size, [16, 16]),
        Kernel::Tuned => cover(size.map(|length| length.div_ceil(2)), [32, 8]),
    };
    let (stride, extent) = (output.stride(), size.map(|length| length as i32));
    let microseconds = gpu.time(|| {
        let mut launch = stream.launch_builder(&shift);
        launch.arg(&output).arg(&stride).arg(&extent).arg(&offset).arg(&texture);
        if kernel == Kernel::Tuned {
            launch.arg(&prefetch);
        }
        // SAFETY: the arguments match `shift` in kernels/shift_*.cu, which stays within the rows
        // of `output` and their padding.
        unsafe { launch.launch(config) }.check("launching shift")
    })?;
    Ok(Timed { output: output.download()?, microseconds })
}
