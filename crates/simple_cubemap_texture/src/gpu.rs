//! The port of the simple kernel: compile, upload, make a texture, launch, read back.

use common::gpu::cover;
use common::harness::{Gpu, Timed, kernel_file};
use common::shape::Cube;
use common::{Cubemap, Image, Pitched3D, Result, Sampler, Storage, Texture};

pub(crate) fn negate(
    gpu: &Gpu,
    input: &Image<f32, Cube>,
    sampler: Sampler,
) -> Result<Timed<Image<f32, Cube>>> {
    let (stream, size @ [width, ..]) = (gpu.stream(), input.size());

    // Compile the kernel for this GPU, with the header that it includes.
    let negate =
        kernel_file!("cubemap_simple.cu", "cubemap.cuh").kernel(gpu.context(), "negate")?;

    // A cubemap is an array of six square faces. A texture over it is read by direction.
    let cube = Cubemap::from_host(stream, input)?;
    let texture = Texture::new(&cube, sampler)?;

    // The output has a slice for each face. NaN equals nothing, so a texel that the kernel misses
    // fails the check.
    let output = Pitched3D::filled(stream, size, f32::NAN)?;

    // Launch a thread for each texel of one face. It does that texel on all six.
    let config = cover([width, width], [16, 8]);
    let arguments = (&output, output.stride(), width as i32, &texture);
    // SAFETY: the stride and the width are the output's own, and the kernel stays within them.
    let microseconds = gpu.time(|| unsafe { negate.launch(stream, config, arguments) })?;

    // The download waits for the kernel. Its six slices are a cube again.
    Ok(Timed { output: Image::new(size, output.download()?.into_texels())?, microseconds })
}
