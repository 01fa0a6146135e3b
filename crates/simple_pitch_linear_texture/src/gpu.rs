//! The port of the simple kernel: compile, upload, make a texture, launch, read back.

use common::gpu::cover;
use common::harness::{Gpu, Timed, kernel_file};
use common::{Address, Array2D, Image, Pitched2D, Result, Sampler, Storage, Texture};

use crate::Memory;

pub(crate) fn shift(
    gpu: &Gpu,
    memory: Memory,
    input: &Image<f32>,
    offset: [i32; 2],
) -> Result<Timed<Image<f32>>> {
    let (stream, size) = (gpu.stream(), input.size());

    // Compile the kernel for this GPU. Later runs find it in a cache.
    let shift = kernel_file!("shift_simple.cu").kernel(gpu.context(), "shift")?;

    // The sampler does the wrapping. Only normalized coordinates, from 0 to 1, can wrap.
    let sampler = Sampler::normalized().address(Address::Wrap);

    // Upload the input, and put a texture over it, which keeps it alive. The kernel cannot tell
    // which kind of memory it reads.
    let texture = match memory {
        Memory::Pitched => Texture::new(&Pitched2D::from_host(stream, input)?, sampler)?,
        Memory::Array => Texture::new(&Array2D::from_host(stream, input)?, sampler)?,
    };

    // Pitched rows are padded, so the kernel steps from one to the next by the stride. NaN equals
    // nothing, so a texel that it misses fails the check.
    let output = Pitched2D::filled(stream, size, f32::NAN)?;

    // Launch a thread for each texel. The arguments are checked against the kernel's parameters,
    // where an `int2` is an `[i32; 2]`.
    let extent = size.map(|length| length as i32);
    let arguments = (&output, output.stride(), extent, offset, &texture);
    // SAFETY: the stride and the extent are the output's own, and the kernel stays within them.
    let microseconds =
        gpu.time(|| unsafe { shift.launch(stream, cover(size, [16, 16]), arguments) })?;

    // The download waits for the kernel, and leaves out the padding.
    Ok(Timed { output: output.download()?, microseconds })
}
