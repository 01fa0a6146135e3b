//! Builds a mip chain on the GPU, and samples between its levels.

use anyhow::{Result, ensure};
use common::cudarc::driver::PushKernelArg;
use common::gpu::{self, Check, Program, cover};
use common::{Filter, Image, Mipmapped, Sampler, Storage, Surface, Texture};

fn main() -> Result<()> {
    let context = gpu::open(None)?;
    let stream = context.default_stream();
    let program = Program::new("mip_chain.cu", include_str!("../../kernels/examples/mip_chain.cu"));
    let halve = program.function(&context, "halve")?;
    let sample_levels = program.function(&context, "sample_levels")?;

    // 8x8, 4x4, 2x2 and 1x1, with one bright texel in the top left corner.
    let chain = Mipmapped::<f32>::zeros(&stream, [8, 8], 4)?;
    chain.level(0)?.upload(&Image::from_fn([8, 8], |at| if at == [0, 0] { 64.0 } else { 0.0 })?)?;
    for level in 1..chain.levels() {
        let larger =
            Texture::new(&chain.level(level - 1)?, Sampler::pixels().filter(Filter::Linear))?;
        let smaller = chain.level(level)?;
        let (surface, size) = (Surface::new(&smaller)?, smaller.size());
        let mut launch = stream.launch_builder(&halve);
        launch.arg(&surface).arg(&larger);
        // SAFETY: the arguments match `halve`, and its one block is the size of the level.
        unsafe { launch.launch(cover(size, size.map(|n| n as u32))) }.check("launching halve")?;
    }

    let texture = Texture::new(&chain, Sampler::normalized().mip_filter(Filter::Linear))?;
    let mut corner = stream.alloc_zeros::<f32>(7).check("allocating the output")?;
    let mut launch = stream.launch_builder(&sample_levels);
    launch.arg(&mut corner).arg(&texture);
    // SAFETY: the arguments match `sample_levels`, and its one block is the size of `corner`.
    unsafe { launch.launch(cover([7], [7])) }.check("launching sample_levels")?;

    // Each level quarters the texel: 64, 16, 4, 1. Halfway between two levels is their mean.
    let corner = stream.clone_dtoh(&corner).check("downloading the output")?;
    ensure!(corner == [64.0, 40.0, 16.0, 10.0, 4.0, 2.5, 1.0], "wrong values: {corner:?}");
    println!("the corner at levels 0, 0.5, 1, ... 3: {corner:?}");
    Ok(())
}
