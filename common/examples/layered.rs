//! Keeps several pictures in one layered texture, and replaces one of them in place.

use anyhow::{Result, ensure};
use common::cudarc::driver::PushKernelArg;
use common::gpu::{self, Check, Program, cover};
use common::shape::Layered2D;
use common::{Filter, Image, LayeredArray2D, Sampler, Storage, Texture};

fn main() -> Result<()> {
    let context = gpu::open(None)?;
    let stream = context.default_stream();
    let sample_layers =
        Program::new("layered.cu", include_str!("../../kernels/examples/layered.cu"))
            .function(&context, "sample_layers")?;

    // Three layers of 2x2. Layer n holds 100n, 100n + 1, 100n + 2 and 100n + 3.
    let image = Image::<f32, Layered2D>::from_fn([2, 2, 3], |[x, y, layer]| {
        (100 * layer + 2 * y + x) as f32
    })?;
    let array = LayeredArray2D::from_host(&stream, &image)?;
    let texture = Texture::new(&array, Sampler::normalized().filter(Filter::Linear))?;
    array.upload_region([0, 0, 1], [2, 2, 1], &[-1.0; 4])?;

    let mut middles = stream.alloc_zeros::<f32>(3).check("allocating the output")?;
    let mut launch = stream.launch_builder(&sample_layers);
    launch.arg(&mut middles).arg(&texture);
    // SAFETY: the arguments match `sample_layers`, and its one block is the size of `middles`.
    unsafe { launch.launch(cover([3], [3])) }.check("launching sample_layers")?;

    let middles = stream.clone_dtoh(&middles).check("downloading the output")?;
    ensure!(middles == [1.5, -1.0, 201.5], "wrong values: {middles:?}");
    println!("the middle of each layer: {middles:?}");
    Ok(())
}
