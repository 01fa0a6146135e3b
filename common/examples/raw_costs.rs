//! Times the library against the driver's own calls, for `scripts/bench.sh`.
//!
//! It prints one JSON object. `raw_frames` is the loop of `frames.rs` with nothing in between.

use std::time::Instant;

use anyhow::{Result, ensure};
use common::cudarc::driver::{DevicePtrMut, PushKernelArg, result, sys};
use common::gpu::{self, CheckedKernel, Program, cover};
use common::{Array3D, LayeredArray2D, Pitched2D, Sampler, Storage, Texture};

const SIZE: [usize; 2] = [3840, 2160];
const FRAMES: usize = 600;

fn main() -> Result<()> {
    let stream = gpu::open(None)?.new_stream()?;
    let invert = Program::new("frames.cu", include_str!("../../kernels/examples/frames.cu"))
        .kernel(stream.context(), "invert")?;
    // The median microseconds of `count` calls, with the wait for the GPU.
    let time = |count: u32, call: &mut dyn FnMut() -> Result<()>| -> Result<f64> {
        let mut times = Vec::new();
        for _ in 0..41 {
            let start = Instant::now();
            (0..count).try_for_each(|_| call())?;
            stream.synchronize()?;
            times.push(start.elapsed().as_secs_f64() * 1e6 / f64::from(count));
        }
        times.sort_by(f64::total_cmp);
        Ok(times[times.len() / 2])
    };

    let output = Pitched2D::<u32>::zeros(&stream, [1, 1])?;
    let texture = Texture::new(&Pitched2D::<u32>::zeros(&stream, [1, 1])?, Sampler::pixels())?;
    let (config, stride, extent) = (cover([1], [1]), output.stride(), [1, 1]);
    // SAFETY: the kernel writes the output's one texel.
    let checked_launch = time(200, &mut || {
        Ok(unsafe { invert.launch(&stream, config, (&output, stride, extent, &texture)) }?)
    })?;
    let (address, handle) = (output.cu_device_ptr(), texture.cu_tex_object());
    let raw_launch = time(200, &mut || {
        let mut launch = stream.launch_builder(invert.function());
        // SAFETY: as above.
        unsafe { launch.arg(&address).arg(&stride).arg(&extent).arg(&handle).launch(config) }?;
        Ok(())
    })?;

    let rows = Pitched2D::<[u8; 4]>::zeros(&stream, SIZE)?;
    let mut bytes = stream.alloc_zeros::<[u8; 4]>(SIZE[0] * SIZE[1])?;
    let layers = [64, 64, 2048];
    let report = serde_json::json!({
        "checked_launch": checked_launch,
        "raw_launch": raw_launch,
        "fill": time(1, &mut || Ok(rows.fill([1, 2, 3, 4])?))?,
        "memset": time(1, &mut || Ok(stream.memset_zeros(&mut bytes)?))?,
        "layered_zeros": time(1, &mut || Ok(LayeredArray2D::<f32>::zeros(&stream, layers).map(drop)?))?,
        "volume_zeros": time(1, &mut || Ok(Array3D::<f32>::zeros(&stream, layers).map(drop)?))?,
        "raw_frames": raw_frames(&invert, stream.context())?,
    });
    println!("{report}");
    Ok(())
}

/// Frames a second on three streams, with the plainest copies there are.
fn raw_frames(
    invert: &CheckedKernel,
    context: &std::sync::Arc<common::cudarc::driver::CudaContext>,
) -> Result<f64> {
    let (count, extent) = (SIZE[0] * SIZE[1], SIZE.map(|length| length as i32));
    let mut slots = Vec::new();
    for _ in 0..3 {
        let stream = context.new_stream()?;
        // SAFETY: the memory has room for `count` texels, is set before it is read, and is never freed.
        let pinned = || unsafe {
            let start = result::malloc_host(4 * count, 0)?.cast::<u32>();
            start.write_bytes(7, count);
            anyhow::Ok(std::slice::from_raw_parts_mut(start, count))
        };
        let (input, mut output) =
            (Pitched2D::<u32>::zeros(&stream, SIZE)?, stream.alloc_zeros::<u32>(count)?);
        ensure!(input.stride() == SIZE[0], "a plain copy needs rows with no padding");
        let texture = Texture::new(&input, Sampler::pixels())?;
        let raw: [sys::CUdeviceptr; 3] =
            [input.cu_device_ptr(), texture.cu_tex_object(), output.device_ptr_mut(&stream).0];
        slots.push((stream, pinned()?, pinned()?, raw, (texture, output)));
    }
    context.synchronize()?;
    let start = Instant::now();
    for frame in 0..FRAMES {
        let (stream, source, result, [input, texture, output], _) = &mut slots[frame % 3];
        stream.synchronize()?;
        let mut launch = stream.launch_builder(invert.function());
        launch.arg(&*output).arg(&SIZE[0]).arg(&extent).arg(&*texture);
        // SAFETY: all four buffers hold a frame, and the host leaves them alone until the end.
        unsafe {
            result::memcpy_htod_async(*input, source, stream.cu_stream())?;
            launch.launch(cover(SIZE, [32, 8]))?;
            result::memcpy_dtoh_async(result, *output, stream.cu_stream())?;
        }
    }
    context.synchronize()?;
    let rate = FRAMES as f64 / start.elapsed().as_secs_f64();
    ensure!(
        slots.iter().all(|slot| slot.2.iter().all(|&texel| texel == !0x0707_0707)),
        "wrong frames"
    );
    Ok(rate)
}
