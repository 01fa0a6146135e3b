//! The first port: compile, upload, make a texture, launch, read back. Once for an array, and once
//! for linear memory.

use common::gpu::cover;
use common::harness::{Gpu, Timed, kernel_file};
use common::{Array2D, Image, Linear, Result, Sampler, Storage, Texture};

pub(crate) fn through_array(gpu: &Gpu, input: &Image<f32>) -> Result<Timed<Image<f32>>> {
    let (stream, size) = (gpu.stream(), input.size());

    // Compile the kernel for this GPU. Later runs find it in a cache.
    let copy = kernel_file!("base_texture.cu").kernel(gpu.context(), "copy_array")?;

    // Storage holds the texels. An array keeps them in the order that suits the texture unit.
    let array = Array2D::from_host(stream, input)?;

    // A sampler says how to read them, here by pixel coordinates. A texture joins the two.
    let texture = Texture::new(&array, Sampler::pixels())?;

    // The kernel writes plain memory. NaN equals nothing, so a texel that it misses fails the check.
    let output = Linear::filled(stream, [input.texels().len()], f32::NAN)?;

    // Launch enough blocks of 16x16 threads to give each texel one. The arguments are checked
    // against the kernel's parameters, so its `int`s must be `i32`s.
    let [width, height] = size.map(|length| length as i32);
    // SAFETY: `output` holds `width` x `height` floats, and the kernel stays within those.
    let microseconds = gpu.time(|| unsafe {
        copy.launch(stream, cover(size, [16, 16]), (&output, width, height, &texture))
    })?;

    // The download waits for the kernel. Everything frees itself.
    Ok(Timed { output: Image::new(size, output.download()?.into_texels())?, microseconds })
}

pub(crate) fn through_linear_memory(gpu: &Gpu, input: &Image<f32>) -> Result<Timed<Image<f32>>> {
    let (stream, count) = (gpu.stream(), input.texels().len());

    // The same file has a second kernel.
    let copy = kernel_file!("base_texture.cu").kernel(gpu.context(), "copy_linear")?;

    // Linear memory is what `cudaMalloc` gives. A texture over it fetches by index.
    let memory = Linear::zeros(stream, [count])?;
    memory.upload_region([0], [count], input.texels())?;
    let texture = Texture::new(&memory, Sampler::pixels())?;

    // The output starts as NaN, as above.
    let output = Linear::filled(stream, [count], f32::NAN)?;

    // This kernel loops, so the grid need only be large enough to fill the GPU.
    let threads = count.min(256 * copy.resident_blocks(256, 0)?);
    // SAFETY: `output` holds `count` floats, and the kernel stops there.
    let microseconds = gpu.time(|| unsafe {
        copy.launch(stream, cover([threads], [256]), (&output, count as u32, &texture))
    })?;

    // Download the texels, and give them the input's shape again.
    Ok(Timed { output: Image::new(input.size(), output.download()?.into_texels())?, microseconds })
}
