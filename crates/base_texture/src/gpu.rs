//! The port: allocate, bind, launch, read back. Once for linear memory, and once for an array.

use anyhow::Result;
use common::cudarc::driver::PushKernelArg;
use common::gpu::{Check, Program, cover};
use common::harness::{Gpu, Timed};
use common::{Array2D, Image, Linear, Sampler, Storage, Texture};

pub(crate) fn program() -> Program {
    Program::new("base_texture.cu", include_str!("../../../kernels/base_texture.cu"))
}

pub(crate) fn through_array(gpu: &Gpu, input: &Image<f32>) -> Result<Timed<Image<f32>>> {
    let (stream, size) = (gpu.stream(), input.size());
    let copy = program().function(gpu.context(), "copy_array")?;

    let array = Array2D::from_host(stream, input)?;
    let texture = Texture::new(&array, Sampler::pixels())?;
    // NaN equals nothing, so a texel that the kernel misses fails the check.
    let output = Linear::filled(stream, [input.texels().len()], f32::NAN)?;

    let [width, height] = size.map(|length| length as i32);
    let microseconds = gpu.time(|| {
        let mut launch = stream.launch_builder(&copy);
        launch.arg(&output).arg(&width).arg(&height).arg(&texture);
        // SAFETY: the arguments match `copy_array`, which checks its bounds.
        unsafe { launch.launch(cover(size, [16, 16])) }.check("launching copy_array")
    })?;
    Ok(Timed { output: Image::new(size, output.download()?.into_texels())?, microseconds })
}

pub(crate) fn through_linear_memory(gpu: &Gpu, input: &Image<f32>) -> Result<Timed<Image<f32>>> {
    let (stream, count) = (gpu.stream(), input.texels().len());
    let copy = program().function(gpu.context(), "copy_linear")?;

    // Any cudarc slice can carry a texture.
    let slice = stream.clone_htod(input.texels()).check("uploading the input")?;
    let memory = Linear::from_slice(slice)?;
    let output = Linear::filled(stream, [count], f32::NAN)?;

    // A texture spans a few GiB at most, so a longer input takes one for each piece.
    let longest = 1 << Linear::<f32>::max_texture_width(gpu.context())?.ilog2();
    let mut pieces = Vec::new();
    for start in (0..count).step_by(longest) {
        let piece = start..count.min(start + longest);
        let texture = Texture::new(&memory.window(piece.clone())?, Sampler::pixels())?;
        pieces.push((output.window(piece.clone())?, piece.len() as u32, texture));
    }

    // The kernel loops, so the grid need only fill the GPU.
    let threads = count.min(gpu.device().multiprocessors as usize * 2048);
    let microseconds = gpu.time(|| {
        for (output, count, texture) in &pieces {
            let mut launch = stream.launch_builder(&copy);
            launch.arg(output).arg(count).arg(texture);
            // SAFETY: the arguments match `copy_linear`, which stops at `count`.
            unsafe { launch.launch(cover([threads], [256])) }.check("launching copy_linear")?;
        }
        Ok(())
    })?;
    Ok(Timed { output: Image::new(input.size(), output.download()?.into_texels())?, microseconds })
}
