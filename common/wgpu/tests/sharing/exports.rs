//! What a program on plain Vulkan exports. wgpu then wraps it, to do the copying.

use std::os::fd::{FromRawFd, OwnedFd};

use anyhow::{Context, Result};
use ash::{khr, vk};
use common::graphics::external::Allocation;
use wgpu::hal::api::Vulkan;
use wgpu::hal::vulkan::{self, TextureMemory};
use wgpu::{TextureDescriptor, TextureUses};

use crate::support::wait;

const OPAQUE_FD: vk::ExternalMemoryHandleTypeFlags = vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD;

/// What CUDA must be told of the memory behind an image.
pub(crate) struct Exported {
    pub(crate) fd: OwnedFd,
    pub(crate) bytes: u64,
    pub(crate) offset: u64,
}

fn memory(
    hal: &vulkan::Device,
    needs: vk::MemoryRequirements,
    dedicated_to: Option<vk::Image>,
) -> Result<(vk::DeviceMemory, OwnedFd)> {
    let (instance, raw) = (hal.shared_instance().raw_instance(), hal.raw_device());
    // SAFETY: the physical device is this instance's.
    let types =
        unsafe { instance.get_physical_device_memory_properties(hal.raw_physical_device()) };
    let suits = |&index: &u32| {
        let properties = types.memory_types[index as usize].property_flags;
        needs.memory_type_bits >> index & 1 == 1
            && properties.contains(vk::MemoryPropertyFlags::DEVICE_LOCAL)
    };
    let mut export = vk::ExportMemoryAllocateInfo::default().handle_types(OPAQUE_FD);
    let mut dedicated = vk::MemoryDedicatedAllocateInfo::default();
    let mut info = vk::MemoryAllocateInfo::default()
        .allocation_size(needs.size)
        .memory_type_index((0..types.memory_type_count).find(suits).context("no memory type")?)
        .push_next(&mut export);
    if let Some(image) = dedicated_to {
        dedicated.image = image;
        info = info.push_next(&mut dedicated);
    }
    // SAFETY: the validation layer checks these calls, and the descriptor is new.
    unsafe {
        let memory = raw.allocate_memory(&info, None)?;
        let which = vk::MemoryGetFdInfoKHR::default().memory(memory).handle_type(OPAQUE_FD);
        let fd = khr::external_memory_fd::Device::new(instance, raw).get_memory_fd(&which)?;
        Ok((memory, OwnedFd::from_raw_fd(fd)))
    }
}

/// A buffer that fills memory of its own, which is not dedicated.
pub(crate) fn buffer(device: &wgpu::Device, size: u64) -> Result<(wgpu::Buffer, OwnedFd)> {
    let mut external = vk::ExternalMemoryBufferCreateInfo::default().handle_types(OPAQUE_FD);
    let usage = vk::BufferUsageFlags::TRANSFER_SRC | vk::BufferUsageFlags::TRANSFER_DST;
    let info = vk::BufferCreateInfo::default().size(size).usage(usage).push_next(&mut external);
    let usage = wgpu::BufferUsages::COPY_SRC | wgpu::BufferUsages::COPY_DST;
    let descriptor = wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
    // SAFETY: the validation layer checks these calls, and wgpu takes over what they make.
    unsafe {
        let hal = device.as_hal::<Vulkan>().context("not Vulkan")?;
        let buffer = hal.raw_device().create_buffer(&info, None)?;
        let needs = hal.raw_device().get_buffer_memory_requirements(buffer);
        let (memory, fd) = memory(&hal, needs.size(size), None)?;
        hal.raw_device().bind_buffer_memory(buffer, memory, 0)?;
        let buffer = vulkan::Buffer::from_raw_managed(buffer, memory, 0, size);
        Ok((device.create_buffer_from_hal::<Vulkan>(buffer, &descriptor), fd))
    }
}

/// An `R32Uint` image with one layer. In a general allocation, it is not at the start.
pub(crate) fn image(
    device: &wgpu::Device,
    descriptor: &TextureDescriptor,
    allocation: Allocation,
) -> Result<(wgpu::Texture, Exported)> {
    use vk::ImageUsageFlags as Usage;
    let &TextureDescriptor { size, mip_level_count, dimension, format, .. } = descriptor;
    let wgpu::Extent3d { width, height, depth_or_array_layers: depth } = size;
    let mut external = vk::ExternalMemoryImageCreateInfo::default().handle_types(OPAQUE_FD);
    let info = vk::ImageCreateInfo::default()
        .image_type(vulkan::conv::map_texture_dimension(dimension))
        .format(vk::Format::R32_UINT)
        .extent(vk::Extent3D { width, height, depth })
        .mip_levels(mip_level_count)
        .array_layers(1)
        .samples(vk::SampleCountFlags::TYPE_1)
        .usage(Usage::TRANSFER_SRC | Usage::TRANSFER_DST | Usage::SAMPLED)
        .push_next(&mut external);
    let wrapped = wgpu::hal::TextureDescriptor {
        label: None,
        size,
        mip_level_count,
        sample_count: 1,
        dimension,
        format,
        usage: TextureUses::empty(),
        memory_flags: wgpu::hal::MemoryFlags::empty(),
        texture_binding_view_dimension: None,
        view_formats: Vec::new(),
    };
    // SAFETY: the validation layer checks these calls, and wgpu takes over what they make.
    unsafe {
        let hal = device.as_hal::<Vulkan>().context("not Vulkan")?;
        let image = hal.raw_device().create_image(&info, None)?;
        let needs = hal.raw_device().get_image_memory_requirements(image);
        let (offset, dedicated_to) = match allocation {
            Allocation::Dedicated => (0, Some(image)),
            Allocation::General => (needs.size.next_multiple_of(needs.alignment), None),
        };
        let bytes = offset + needs.size;
        let (memory, fd) = memory(&hal, needs.size(bytes), dedicated_to)?;
        hal.raw_device().bind_image_memory(image, memory, offset)?;
        let texture = hal.texture_from_raw(image, &wrapped, None, TextureMemory::Dedicated(memory));
        let state = TextureUses::UNINITIALIZED;
        let texture = device.create_texture_from_hal::<Vulkan>(texture, descriptor, state, true);
        Ok((texture, Exported { fd, bytes, offset }))
    }
}

/// Releases an image in the layout `GENERAL`, runs `work` once that is done, and acquires it again.
pub(crate) fn while_released(
    device: &wgpu::Device,
    texture: &wgpu::Texture,
    work: impl FnOnce() -> Result<()>,
) -> Result<()> {
    // SAFETY: neither is destroyed through these.
    let (hal, image) = unsafe { (device.as_hal::<Vulkan>(), texture.as_hal::<Vulkan>()) };
    // SAFETY: the texture outlives the handle.
    let image = image.map(|image| unsafe { image.raw_handle() });
    let (hal, image) = hal.zip(image).context("not Vulkan")?;
    let pass = |[from, to]: [u32; 2]| {
        let (layout, stage) = (vk::ImageLayout::GENERAL, vk::PipelineStageFlags::ALL_COMMANDS);
        let levels = vk::ImageSubresourceRange::default()
            .aspect_mask(vk::ImageAspectFlags::COLOR)
            .level_count(vk::REMAINING_MIP_LEVELS)
            .layer_count(1);
        let barrier = vk::ImageMemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE)
            .src_queue_family_index(from)
            .dst_queue_family_index(to)
            .old_layout(layout)
            .new_layout(layout)
            .image(image)
            .subresource_range(levels);
        let mut encoder = device.create_command_encoder(&Default::default());
        // SAFETY: the validation layer checks the barrier, and wgpu ends the buffer.
        unsafe {
            encoder.as_hal_mut::<Vulkan, _, _>(|encoder| {
                let (buffer, flags) = (encoder.unwrap().raw_handle(), Default::default());
                let raw = hal.raw_device();
                raw.cmd_pipeline_barrier(buffer, stage, stage, flags, &[], &[], &[barrier]);
            });
        }
        encoder.finish()
    };
    // wgpu gives a storage image that layout.
    let (mut general, state) =
        (device.create_command_encoder(&Default::default()), TextureUses::STORAGE_READ_WRITE);
    let transition = wgpu::TextureTransition { texture, selector: None, state };
    general.transition_resources(std::iter::empty(), std::iter::once(transition));

    let (ours, theirs) = (hal.queue_family_index(), vk::QUEUE_FAMILY_EXTERNAL);
    device.queue().submit([general.finish(), pass([ours, theirs])]);
    wait(device)?;
    work()?;
    device.queue().submit([pass([theirs, ours])]);
    Ok(())
}

pub(crate) fn semaphore(hal: &vulkan::Device) -> Result<(vk::Semaphore, OwnedFd)> {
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
