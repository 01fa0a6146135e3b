//! `common`'s imports, as a program on plain Vulkan uses them.

use std::fs::File;
use std::os::fd::{FromRawFd, OwnedFd};

use anyhow::{Context, Result};
use ash::{khr, vk};
use common::graphics::external::{Allocation, BinarySemaphore, Binding, ExternalMemory};
use common::shape::D2;
use common::{Image, Storage};
use wgpu::hal::api::Vulkan;
use wgpu::hal::vulkan;
use wgpu_interop::Interop;

use crate::support::*;

const BYTES: u64 = 1 << 16;

/// A buffer that fills memory of its own, which is not dedicated.
fn exported_buffer(device: &wgpu::Device, hal: &vulkan::Device) -> Result<(wgpu::Buffer, OwnedFd)> {
    let (instance, raw) = (hal.shared_instance().raw_instance(), hal.raw_device());
    let opaque = vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD;
    let mut external = vk::ExternalMemoryBufferCreateInfo::default().handle_types(opaque);
    let mut export = vk::ExportMemoryAllocateInfo::default().handle_types(opaque);
    let usage = vk::BufferUsageFlags::TRANSFER_SRC | vk::BufferUsageFlags::TRANSFER_DST;
    let info = vk::BufferCreateInfo::default().size(BYTES).usage(usage).push_next(&mut external);
    // SAFETY: the validation layer checks these calls, and wgpu takes over what they make.
    unsafe {
        let buffer = raw.create_buffer(&info, None)?;
        let allowed = raw.get_buffer_memory_requirements(buffer).memory_type_bits;
        let types = instance.get_physical_device_memory_properties(hal.raw_physical_device());
        let is_local = |index: u32| {
            types.memory_types[index as usize].property_flags
                == vk::MemoryPropertyFlags::DEVICE_LOCAL
        };
        let index =
            (0..32).find(|&at| allowed >> at & 1 == 1 && is_local(at)).context("no type")?;
        let info =
            vk::MemoryAllocateInfo::default().allocation_size(BYTES).memory_type_index(index);
        let memory = raw.allocate_memory(&info.push_next(&mut export), None)?;
        raw.bind_buffer_memory(buffer, memory, 0)?;
        let which = vk::MemoryGetFdInfoKHR::default().memory(memory).handle_type(opaque);
        let fd = khr::external_memory_fd::Device::new(instance, raw).get_memory_fd(&which)?;
        let usage = wgpu::BufferUsages::COPY_SRC | wgpu::BufferUsages::COPY_DST;
        let descriptor =
            wgpu::BufferDescriptor { label: None, size: BYTES, usage, mapped_at_creation: false };
        let buffer = vulkan::Buffer::from_raw_managed(buffer, memory, 0, BYTES);
        Ok((device.create_buffer_from_hal::<Vulkan>(buffer, &descriptor), OwnedFd::from_raw_fd(fd)))
    }
}

fn exported_semaphore(hal: &vulkan::Device) -> Result<(vk::Semaphore, OwnedFd)> {
    let (instance, raw) = (hal.shared_instance().raw_instance(), hal.raw_device());
    let opaque = vk::ExternalSemaphoreHandleTypeFlags::OPAQUE_FD;
    let mut export = vk::ExportSemaphoreCreateInfo::default().handle_types(opaque);
    let info = vk::SemaphoreCreateInfo::default().push_next(&mut export);
    // SAFETY: the validation layer checks these calls, and the descriptor is new.
    unsafe {
        let semaphore = raw.create_semaphore(&info, None)?;
        let which = vk::SemaphoreGetFdInfoKHR::default().semaphore(semaphore).handle_type(opaque);
        let fd = khr::external_semaphore_fd::Device::new(instance, raw).get_semaphore_fd(&which)?;
        Ok((semaphore, OwnedFd::from_raw_fd(fd)))
    }
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_a_buffer_passes_both_ways_on_binary_semaphores() -> Result<()> {
    validated(Setup::Semaphores, |_, device, queue| {
        let interop = Interop::new(device, queue)?;
        let stream = interop.context().new_stream()?;
        // SAFETY: only our own semaphores are destroyed through them.
        let (hal, hal_queue) = unsafe { (device.as_hal::<Vulkan>(), queue.as_hal::<Vulkan>()) };
        let (hal, hal_queue) = hal.zip(hal_queue).context("not Vulkan")?;
        let (buffer, fd) = exported_buffer(device, &hal)?;
        let ((ready, ready_fd), (done, done_fd)) =
            (exported_semaphore(&hal)?, exported_semaphore(&hal)?);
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
