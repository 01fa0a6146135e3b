//! A Vulkan image whose memory can be exported, which wgpu cannot make itself.

use std::os::fd::{FromRawFd, OwnedFd};

use ash::{khr, vk};
use common::Result;
use wgpu::hal::vulkan::conv;
use wgpu::{TextureDescriptor, TextureDimension, TextureUsages};

use crate::device::Device;
use crate::formats::name_of;
use crate::{failed, refusal};

const OPAQUE_FD: vk::ExternalMemoryHandleTypeFlags = vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD;

/// An image and its memory. It must be dropped before its device, and after its last use.
pub(crate) struct Image {
    device: ash::Device,
    pub(crate) raw: vk::Image,
    memory: vk::DeviceMemory,
    pub(crate) bytes: u64,
}

impl Image {
    /// Returns the image, and the descriptor of its memory.
    pub(crate) fn new(device: &Device, descriptor: &TextureDescriptor) -> Result<(Self, OwnedFd)> {
        let name = name_of(descriptor);
        let info = create_info(descriptor, device.validate(descriptor)?);
        if !is_exportable(device, &info) {
            let problem = format!("Vulkan cannot export it with {:?}", descriptor.usage);
            return Err(refusal(name, problem));
        }
        let mut external = vk::ExternalMemoryImageCreateInfo::default().handle_types(OPAQUE_FD);
        // SAFETY: wgpu and Vulkan have both accepted the description.
        let raw = unsafe { device.raw.create_image(&info.push_next(&mut external), None) }
            .map_err(failed(&name, "vkCreateImage"))?;
        // SAFETY: the image is this device's.
        let needs = unsafe { device.raw.get_image_memory_requirements(raw) };
        let memory = vk::DeviceMemory::null();
        let mut image = Self { device: device.raw.clone(), raw, memory, bytes: needs.size };

        let mut export = vk::ExportMemoryAllocateInfo::default().handle_types(OPAQUE_FD);
        let mut dedicated = vk::MemoryDedicatedAllocateInfo::default().image(raw);
        let memory_type = memory_type(device, needs.memory_type_bits)
            .ok_or_else(|| refusal(&name, "Vulkan has no memory on the GPU for it"))?;
        let allocation = vk::MemoryAllocateInfo::default()
            .allocation_size(needs.size)
            .memory_type_index(memory_type)
            .push_next(&mut export)
            .push_next(&mut dedicated);
        // SAFETY: the memory is as the image needs it, and the new descriptor is ours to close.
        unsafe {
            image.memory = (device.raw.allocate_memory(&allocation, None))
                .map_err(failed(&name, &format!("vkAllocateMemory of {} bytes", needs.size)))?;
            (device.raw.bind_image_memory(raw, image.memory, 0))
                .map_err(failed(&name, "vkBindImageMemory"))?;
            let which = vk::MemoryGetFdInfoKHR::default().memory(image.memory);
            let fd = khr::external_memory_fd::Device::new(&device.instance, &device.raw)
                .get_memory_fd(&which.handle_type(OPAQUE_FD))
                .map_err(failed(&name, "vkGetMemoryFdKHR"))?;
            Ok((image, OwnedFd::from_raw_fd(fd)))
        }
    }
}

impl Drop for Image {
    fn drop(&mut self) {
        // SAFETY: both are ours and unused, and null memory is ignored.
        unsafe {
            self.device.destroy_image(self.raw, None);
            self.device.free_memory(self.memory, None);
        }
    }
}

/// wgpu will treat the image as one of its own, so it gets the flags that wgpu would give it.
fn create_info(descriptor: &TextureDescriptor, format: vk::Format) -> vk::ImageCreateInfo<'static> {
    use vk::{ImageCreateFlags as Flags, ImageUsageFlags as Usage};
    let wgpu::Extent3d { width, height, depth_or_array_layers } = descriptor.size;
    let layers = descriptor.array_layer_count();
    let is_volume = descriptor.dimension == TextureDimension::D3;
    let is_target = descriptor.usage.contains(TextureUsages::RENDER_ATTACHMENT);
    let is_storage =
        descriptor.usage.intersects(TextureUsages::STORAGE_BINDING | TextureUsages::STORAGE_ATOMIC);

    let mut flags = Flags::empty();
    // We clear it, and wgpu allows a view of any texture, which Vulkan does not.
    let mut usage = Usage::TRANSFER_SRC | Usage::TRANSFER_DST | Usage::SAMPLED;
    if is_target {
        usage |= Usage::COLOR_ATTACHMENT;
    }
    if is_storage {
        usage |= Usage::STORAGE;
    }
    if is_volume && is_target {
        flags |= Flags::TYPE_2D_ARRAY_COMPATIBLE;
    }
    if width == height && layers >= 6 {
        flags |= Flags::CUBE_COMPATIBLE;
    }
    if !descriptor.view_formats.is_empty() {
        flags |= Flags::MUTABLE_FORMAT;
    }
    vk::ImageCreateInfo::default()
        .flags(flags)
        .image_type(conv::map_texture_dimension(descriptor.dimension))
        .format(format)
        .extent(vk::Extent3D { width, height, depth: depth_or_array_layers / layers })
        .mip_levels(descriptor.mip_level_count)
        .array_layers(layers)
        .samples(vk::SampleCountFlags::TYPE_1)
        .tiling(vk::ImageTiling::OPTIMAL)
        .usage(usage)
}

fn is_exportable(device: &Device, info: &vk::ImageCreateInfo) -> bool {
    let mut handle = vk::PhysicalDeviceExternalImageFormatInfo::default().handle_type(OPAQUE_FD);
    let question = vk::PhysicalDeviceImageFormatInfo2::default()
        .flags(info.flags)
        .ty(info.image_type)
        .format(info.format)
        .tiling(info.tiling)
        .usage(info.usage)
        .push_next(&mut handle);
    let mut external = vk::ExternalImageFormatProperties::default();
    let mut answer = vk::ImageFormatProperties2::default().push_next(&mut external);
    let Device { instance, physical, .. } = device;
    // SAFETY: the physical device is this instance's.
    let supported = unsafe {
        instance.get_physical_device_image_format_properties2(*physical, &question, &mut answer)
    };
    let features = external.external_memory_properties.external_memory_features;
    supported.is_ok() && features.contains(vk::ExternalMemoryFeatureFlags::EXPORTABLE)
}

fn memory_type(device: &Device, allowed: u32) -> Option<u32> {
    // SAFETY: the physical device is this instance's.
    let memory = unsafe { device.instance.get_physical_device_memory_properties(device.physical) };
    (0..memory.memory_type_count).find(|&index| {
        let properties = memory.memory_types[index as usize].property_flags;
        allowed & 1 << index != 0 && properties.contains(vk::MemoryPropertyFlags::DEVICE_LOCAL)
    })
}
