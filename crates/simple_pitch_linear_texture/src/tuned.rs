//! The tuned kernel's host side. `kernels/shift_tuned.cu` says why it is faster.

use common::gpu::{Program, cover};
use common::harness::{Gpu, Timed, kernel_file};
use common::{Address, Array2D, Error, Image, Pitched2D, Result, Sampler, Storage, Texture};

use crate::Memory;

pub(crate) fn program(gather: bool) -> Program {
    kernel_file!("shift_tuned.cu").define("GATHER", gather)
}

pub(crate) fn shift(
    gpu: &Gpu,
    memory: Memory,
    input: &Image<f32>,
    offset: [i32; 2],
) -> Result<Timed<Image<f32>>> {
    let (stream, size) = (gpu.stream(), input.size());
    let sampler = Sampler::normalized().address(Address::Wrap);
    let (texture, gather, prefetched) = match memory {
        Memory::Pitched => {
            let rows = Pitched2D::from_host(stream, input)?;
            // Prefetching pays only where the input and the output do not fit in the L2 cache.
            let is_large = 2 * size_of_val(input.texels()) > gpu.device().l2_cache_bytes;
            (Texture::new(&rows, sampler)?, false, is_large.then_some(rows))
        }
        Memory::Array => {
            // Arrays for gather have a lower size limit.
            let (array, gather) = match Array2D::for_gather(stream, size) {
                Err(Error::OverLimit { .. }) => (Array2D::zeros(stream, size)?, false),
                array => (array?, true),
            };
            array.upload(input)?;
            (Texture::new(&array, sampler)?, gather, None)
        }
    };
    let output = Pitched2D::filled(stream, size, f32::NAN)?;
    let shift = program(gather).kernel(gpu.context(), "shift")?;

    // Each thread has 2x2 texels. `None` is a null pointer.
    let config = cover(size.map(|length| length.div_ceil(2)), [32, 8]);
    let (extent, source) = (size.map(|length| length as i32), prefetched.as_ref());
    let source_stride = source.map_or(0, Pitched2D::stride);
    let arguments = (&output, output.stride(), extent, offset, &texture, source, source_stride);
    // SAFETY: each stride is its memory's own. The kernel stays within the rows and their padding.
    let microseconds = gpu.time(|| unsafe { shift.launch(stream, config, arguments) })?;
    Ok(Timed { output: output.download()?, microseconds })
}
