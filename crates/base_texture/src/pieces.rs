//! Linear memory that is too long for one texture, which spans a few GiB at most.

use common::gpu::cover;
use common::harness::{Gpu, Timed, kernel_file};
use common::{Image, Linear, Result, Sampler, Storage, Texture};

/// The lesson's own port, unless the input is too long for it.
pub(crate) fn through_linear_memory(gpu: &Gpu, input: &Image<f32>) -> Result<Timed<Image<f32>>> {
    match Linear::<f32>::max_texture_width(gpu.context())? {
        longest if input.texels().len() <= longest => crate::gpu::through_linear_memory(gpu, input),
        // A power of two starts each piece on the alignment that a texture needs.
        longest => in_pieces(gpu, input, 1 << longest.ilog2()),
    }
}

pub(crate) fn in_pieces(gpu: &Gpu, input: &Image<f32>, length: usize) -> Result<Timed<Image<f32>>> {
    let (stream, count) = (gpu.stream(), input.texels().len());
    let copy = kernel_file!("base_texture.cu").kernel(gpu.context(), "copy_linear")?;
    let memory = Linear::zeros(stream, [count])?;
    memory.upload_region([0], [count], input.texels())?;
    let output = Linear::filled(stream, [count], f32::NAN)?;

    // A window is a part of the same memory, and can carry a texture of its own.
    let mut pieces = Vec::new();
    for start in (0..count).step_by(length) {
        let piece = start..count.min(start + length);
        let texture = Texture::new(&memory.window(piece.clone())?, Sampler::pixels())?;
        pieces.push((output.window(piece.clone())?, piece.len() as u32, texture));
    }

    let config = cover([256 * copy.resident_blocks(256, 0)?], [256]);
    let microseconds = gpu.time(|| {
        // SAFETY: each window holds `count` floats, and the kernel stops there.
        pieces.iter().try_for_each(|(output, count, texture)| unsafe {
            copy.launch(stream, config, (output, *count, texture))
        })
    })?;
    Ok(Timed { output: Image::new(input.size(), output.download()?.into_texels())?, microseconds })
}
