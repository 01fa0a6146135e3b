//! Writes an array through a surface, and then samples it through a texture.

use anyhow::{Result, ensure};
use common::cudarc::driver::PushKernelArg;
use common::gpu::{self, Check, Program, cover};
use common::{Array2D, Filter, Sampler, Storage, Surface, Texture};

fn main() -> Result<()> {
    let context = gpu::open(None)?;
    let stream = context.default_stream();
    let program = Program::new("surface.cu", include_str!("../../kernels/examples/surface.cu"));
    let paint = program.function(&context, "paint")?;
    let sample_corners = program.function(&context, "sample_corners")?;

    // Two views of one array.
    let array = Array2D::<f32>::zeros(&stream, [3, 3])?;
    let surface = Surface::new(&array)?;
    let texture = Texture::new(&array, Sampler::pixels().filter(Filter::Linear))?;
    let mut means = stream.alloc_zeros::<f32>(4).check("allocating the output")?;

    // A texture sees writes from earlier launches only, so this takes two.
    // SAFETY: the argument matches `paint`, and its one block is the size of the array.
    unsafe { stream.launch_builder(&paint).arg(&surface).launch(cover([3, 3], [3, 3])) }
        .check("launching paint")?;
    let mut launch = stream.launch_builder(&sample_corners);
    launch.arg(&mut means).arg(&texture);
    // SAFETY: the arguments match `sample_corners`, and its one block is the size of `means`.
    unsafe { launch.launch(cover([2, 2], [2, 2])) }.check("launching sample_corners")?;

    // Texel (x, y) is x + 10y, so the first four average (0 + 1 + 10 + 11) / 4.
    let means = stream.clone_dtoh(&means).check("downloading the output")?;
    ensure!(means == [5.5, 6.5, 15.5, 16.5], "wrong means: {means:?}");
    println!("wrote {:?}\nsampled {means:?}", array.download()?.texels());
    Ok(())
}
