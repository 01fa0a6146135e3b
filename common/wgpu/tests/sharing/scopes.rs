//! What a map allows, and what is left after it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::Command;

use anyhow::{Result, ensure};
use common::cudarc::driver::sys::{CUgraphInstantiate_flags, CUstreamCaptureMode};
use common::gpu::cover;
use common::shape::{D2, D3};
use common::{Array2D, Error, Sampler, Storage, Surface, Texture};
use wgpu::TextureFormat::{R8Uint, Rgba8Unorm};
use wgpu_interop::{Interop, Mapped};

use crate::support::*;

fn fill<const VALUE: u8>([texture]: [Mapped; 1]) -> common::Result<()> {
    texture.array::<u8, D2>()?.fill(VALUE)
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_a_map_ends_whatever_happens_in_it() -> Result<()> {
    both_ways(|device, interop| {
        let stream = interop.context().new_stream()?;
        let mut texture = interop.create_texture(&plain(R8Uint, [5, 3, 1]))?;
        let array: Array2D<u8> = interop.map(&stream, [&mut texture], |[texture]| {
            assert_says(
                texture.array::<f32, D2>(),
                "of f32, but got a mipmapped 2D array of 5x3 u8",
            );
            assert_says(texture.array::<u8, D3>(), "expected a mipmapped 3D array");
            assert_eq!(texture.array::<u8, D2>()?.download()?.texels(), [0; 15]);
            texture.array()
        })?;
        assert_eq!(array.fill(1), Err(Error::Unmapped));
        assert_eq!(array.download().unwrap_err(), Error::Unmapped);
        assert_eq!(Texture::new(&array, Sampler::pixels()).unwrap_err(), Error::Unmapped);
        assert_eq!(Surface::new(&array).unwrap_err(), Error::Unmapped);
        // Nor does a later map bring it back.
        assert_eq!(interop.map(&stream, [&mut texture], |_| array.fill(1)), Err(Error::Unmapped));
        assert_eq!(read_level(device, &texture, 0)?, [0; 15]);

        let panicked = catch_unwind(AssertUnwindSafe(|| {
            interop.map(&stream, [&mut texture], |mapped| {
                fill::<2>(mapped).map(|()| panic!("planted"))
            })
        }));
        assert!(panicked.is_err());
        assert_eq!(read_level(device, &texture, 0)?, [2; 15]);

        // wgpu's half outlives CUDA's.
        interop.map(&stream, [&mut texture], fill::<3>)?;
        let clone = wgpu::Texture::clone(&texture);
        drop(texture);
        assert_eq!(read_level(device, &clone, 0)?, [3; 15]);
        Ok(())
    })
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_mistakes_are_errors_that_leave_the_device_usable() -> Result<()> {
    validated(Setup::Semaphores, |adapter, device, queue| {
        let mut interop = Interop::new(device, queue)?;
        let (stream, small) = (interop.context().new_stream()?, plain(R8Uint, [5, 3, 1]));
        assert_says(interop.create_texture(&plain(R8Uint, [1 << 20, 1, 1])), "1048576");
        let unused =
            wgpu::TextureDescriptor { usage: wgpu::TextureUsages::empty(), ..small.clone() };
        assert_says(interop.create_texture(&unused), "wgpu's validation failed");
        assert_says(
            common::graphics::external::device_with_uuid([0; 16]),
            "has that UUID (0 (NVIDIA",
        );

        let (other_device, other_queue) =
            wgpu_interop::request_device(adapter, &Default::default())?;
        let mut foreign = Interop::new(&other_device, &other_queue)?.create_texture(&small)?;
        assert_says(interop.map(&stream, [&mut foreign], fill::<1>), "another wgpu device's");

        let mut texture = interop.create_texture(&small)?;
        stream.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED)?;
        assert_says(interop.map(&stream, [&mut texture], fill::<1>), "being captured");
        stream.end_capture(
            CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH,
        )?;

        let mut doomed = interop.create_texture(&small)?;
        let clone = wgpu::Texture::clone(&doomed);
        interop.map(&stream, [&mut doomed], |mapped| {
            clone.destroy();
            fill::<1>(mapped)
        })?;
        assert_says(interop.map(&stream, [&mut doomed], fill::<1>), "has been destroyed");

        interop.map(&stream, [&mut texture], fill::<4>)?;
        drop(interop);
        assert_eq!(read_level(device, &texture, 0)?, [4; 15]);
        Ok(())
    })
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_textures_and_semaphores_are_freed() -> Result<()> {
    validated(Setup::Semaphores, |_, device, queue| {
        let (first, mut levels) = (Interop::new(device, queue)?, Vec::new());
        for _ in 0..30 {
            let mut interop = Interop::new(device, queue)?;
            let stream = interop.context().default_stream();
            let mut texture = interop.create_texture(&plain(Rgba8Unorm, [3840, 2160, 1]))?;
            interop.map(&stream, [&mut texture], |[t]| t.array::<[u8; 4], D2>()?.fill([1; 4]))?;
            let during = resources(device, &first)?;
            drop((interop, texture));
            levels.push(resources(device, &first)?);
            ensure!(levels[levels.len() - 1].0 > during.0 + (30 << 20), "{during:?}, {levels:?}");
        }
        let (warm, end) = (levels[4], levels[29]);
        println!("(free, files) after 5 textures {warm:?}, after 30 {end:?}");
        ensure!(end.0 + (8 << 20) > warm.0 && end.1 <= warm.1, "{levels:?}");
        Ok(())
    })
}

/// A fault ends CUDA for its process, so this runs itself in another.
#[test]
#[ignore = "needs a GPU"]
fn gpu_a_faulty_kernel_is_an_error_and_does_not_hang_wgpu() -> Result<()> {
    const IS_CHILD: &str = "WGPU_INTEROP_TEST_FAULTS";
    if std::env::var_os(IS_CHILD).is_none() {
        let _alone = alone();
        let name = "gpu_a_faulty_kernel_is_an_error_and_does_not_hang_wgpu";
        let mut child = Command::new(std::env::current_exe()?);
        let output = child.args(["--ignored", name]).env(IS_CHILD, "1").output()?;
        let text = String::from_utf8_lossy(&output.stdout);
        ensure!(text.contains("ok. 1 passed"), "{text}");
        return Ok(());
    }
    validated(Setup::Semaphores, |_, device, queue| {
        excuse_invented_signals(device)?;
        let mut interop = Interop::new(device, queue)?;
        let (stream, fault) = (interop.context().new_stream()?, kernel(&interop, "fault")?);
        let mut texture = interop.create_texture(&plain(R8Uint, [5, 3, 1]))?;
        // SAFETY: the kernel touches no memory.
        let launch = |_: [Mapped; 1]| unsafe { fault.launch(&stream, cover([1], [1]), (PAUSE,)) };
        interop.map(&stream, [&mut texture], launch)?;
        assert_eq!(read_level(device, &texture, 0)?, [0; 15]);
        assert_says(interop.map(&stream, [&mut texture], fill::<1>), "a kernel faulted earlier");
        Ok(())
    })
}
