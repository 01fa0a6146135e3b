//! `common`'s imports, as a program on plain Vulkan uses them.

use std::fs::File;
use std::os::fd::OwnedFd;

use anyhow::{Context, Result, ensure};
use ash::vk;
use common::graphics::external::{Allocation, BinarySemaphore, Binding, ExternalMemory};
use common::shape::{D2, D3, Shape};
use common::{Array, Image, Storage};
use wgpu::hal::api::Vulkan;
use wgpu::{TextureDescriptor, TextureDimension, TextureFormat};
use wgpu_interop::Interop;

use crate::exports::{self, Exported};
use crate::support::*;

const BYTES: u64 = 1 << 16;

#[test]
#[ignore = "needs a GPU"]
fn gpu_a_buffer_passes_both_ways_on_binary_semaphores() -> Result<()> {
    validated(Setup::Semaphores, |_, device, queue| {
        let interop = Interop::new(device, queue)?;
        let stream = interop.context().new_stream()?;
        // SAFETY: only our own semaphores are destroyed through them.
        let (hal, hal_queue) = unsafe { (device.as_hal::<Vulkan>(), queue.as_hal::<Vulkan>()) };
        let (hal, hal_queue) = hal.zip(hal_queue).context("not Vulkan")?;
        let (buffer, fd) = exports::buffer(device, BYTES)?;
        let ((ready, ready_fd), (done, done_fd)) =
            (exports::semaphore(&hal)?, exports::semaphore(&hal)?);
        // SAFETY: the descriptors are as described. What does not fit is refused, and never used.
        let (words, cuda_ready, cuda_done) = unsafe {
            let memory = ExternalMemory::import(&stream, fd, BYTES, Allocation::General)?;
            assert_says(memory.linear::<u32>(16384, 4), "65536 bytes is too small for 65536 bytes");
            assert_says(memory.linear::<u32>(1, 2), "within a texel");
            // The texels would fit, but not their tiles.
            let padded = memory.array::<u8, D2>([1, 16384], Binding::default());
            assert_says(padded, "65536 bytes is too small for its padded tiles");
            let ready = BinarySemaphore::import(&stream, ready_fd)?;
            (memory.linear::<u32>(1001, 4096)?, ready, BinarySemaphore::import(&stream, done_fd)?)
        };
        for round in 0..20 {
            let mut expected: Vec<u32> = (0..16384).map(|index| index * 31 + round).collect();
            queue.write_buffer(&buffer, 0, bytemuck::cast_slice(&expected));
            hal_queue.add_signal_semaphore(ready, None);
            queue.submit([]);

            cuda_ready.wait(&stream)?;
            assert_eq!(words.download()?.texels(), &expected[1024..][..1001]);
            expected[1024..][..1001].reverse();
            words.upload(&Image::new([1001], expected[1024..][..1001].to_vec())?)?;
            cuda_done.signal(&stream)?;

            hal_queue.add_wait_semaphore(done, None, vk::PipelineStageFlags::ALL_COMMANDS);
            assert_eq!(read_words(device, &buffer)?, expected);
        }
        for semaphore in [ready, done] {
            // SAFETY: the last read waited for the queue.
            unsafe { hal.raw_device().destroy_semaphore(semaphore, None) };
        }

        // A descriptor of something else is an error. Closing it after the driver has would abort.
        let file = || File::open("/dev/null").map(OwnedFd::from);
        // SAFETY: the driver refuses both.
        unsafe {
            let memory = ExternalMemory::import(&stream, file()?, BYTES, Allocation::General);
            assert_says(memory, "must be of Vulkan memory");
            assert_says(BinarySemaphore::import(&stream, file()?), "cuImportExternalSemaphore");
        }
        Ok(())
    })
}

/// Vulkan writes every level, CUDA reads it and writes it back reversed, and Vulkan reads that.
fn round_trip<S: Shape>(
    device: &wgpu::Device,
    interop: &Interop,
    (size, levels): (S::Size, u32),
    allocation: Allocation,
) -> Result<()> {
    let stream = interop.context().new_stream()?;
    let side = |axis| size.as_ref().get(axis).map_or(1, |&length| length as u32);
    let descriptor = TextureDescriptor {
        dimension: if size.as_ref().len() == 3 {
            TextureDimension::D3
        } else {
            TextureDimension::D2
        },
        mip_level_count: levels,
        ..plain(TextureFormat::R32Uint, [0, 1, 2].map(side))
    };
    let (texture, Exported { fd, bytes, offset }) =
        exports::image(device, &descriptor, allocation)?;
    let binding = Binding { offset, ..Binding::default() };
    // SAFETY: that is the image, and it is used only while it is released. The arrays outlive the
    // `ExternalMemory`, as they may.
    let arrays: Vec<Array<u32, S>> = unsafe {
        let memory = ExternalMemory::import(&stream, fd, bytes, allocation)?;
        if levels == 1 {
            vec![memory.array(size, binding)?]
        } else {
            let chain = memory.mipmapped(size, levels as usize, binding)?;
            (0..chain.levels()).map(|level| chain.level(level)).collect::<common::Result<_>>()?
        }
    };
    let written: Vec<_> = (0..levels).map(|level| write_random(device, &texture, level)).collect();
    exports::while_released(device, &texture, || {
        for (level, (array, written)) in arrays.iter().zip(&written).enumerate() {
            let mut image = array.download()?;
            let bytes: &mut [u8] = bytemuck::cast_slice_mut(image.texels_mut());
            ensure!(bytes == written, "CUDA misread level {level}");
            bytes.reverse();
            array.upload(&image)?;
        }
        Ok(stream.synchronize()?)
    })?;
    for (level, written) in (0..).zip(&written) {
        let is_reversed = read_level(device, &texture, level)?.iter().eq(written.iter().rev());
        ensure!(is_reversed, "Vulkan misread level {level}");
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_typed_arrays_and_chains_pass_both_ways() -> Result<()> {
    validated(Setup::Semaphores, |_, device, queue| {
        let interop = Interop::new(device, queue)?;
        for allocation in [Allocation::Dedicated, Allocation::General] {
            for case in [([641, 479], 1), ([130, 47], 8)] {
                round_trip::<D2>(device, &interop, case, allocation)
                    .with_context(|| format!("{case:?}, {allocation:?}"))?;
            }
            for case in [([65, 47, 23], 1), ([67, 35, 19], 7)] {
                round_trip::<D3>(device, &interop, case, allocation)
                    .with_context(|| format!("{case:?}, {allocation:?}"))?;
            }
        }
        Ok(())
    })
}
