//! The Vulkan device under wgpu's.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;

use ash::{khr, vk};
use common::Result;
use wgpu::hal::api::Vulkan;
use wgpu::hal::vulkan::{self, CreateDeviceCallbackArgs};

use crate::formats::name_of;
use crate::{failed, refusal};

const NVIDIA: u32 = 0x10DE;

/// [`wgpu::Adapter::request_device`], with the extension that lets CUDA use the device's semaphores.
///
/// A program that opens its device through `wgpu::hal` can add `VK_KHR_external_semaphore_fd` itself.
pub fn request_device(
    adapter: &wgpu::Adapter,
    descriptor: &wgpu::DeviceDescriptor,
) -> Result<(wgpu::Device, wgpu::Queue)> {
    let info = adapter.get_info();
    // SAFETY: nothing is destroyed through it.
    let (Some(core), Some(hal)) = (adapter.as_core(), unsafe { adapter.as_hal::<Vulkan>() }) else {
        return Err(other_backend(&info));
    };
    let mut checked = descriptor.map_label(|label| label.map(Cow::Borrowed));
    core.validate_device_descriptor(&mut checked).map_err(failed(&info.name, "request_device"))?;
    let descriptor = wgpu::DeviceDescriptor {
        required_features: checked.required_features,
        required_limits: checked.required_limits,
        ..descriptor.clone()
    };

    let extension = khr::external_semaphore_fd::NAME;
    let is_supported = hal.physical_device_capabilities().supports_extension(extension);
    let add = |device: CreateDeviceCallbackArgs| {
        if is_supported && !device.extensions.contains(&extension) {
            device.extensions.push(extension);
        }
    };
    let wgpu::DeviceDescriptor { required_features, required_limits, memory_hints, .. } =
        &descriptor;
    // SAFETY: the adapter has these features and limits, and the one extension that is added.
    unsafe {
        let open = hal
            .open_with_callback(
                *required_features,
                required_limits,
                memory_hints,
                Some(Box::new(add)),
            )
            .map_err(failed(&info.name, "vkCreateDevice"))?;
        adapter
            .create_device_from_hal(open, &descriptor)
            .map_err(failed(&info.name, "request_device"))
    }
}

/// A device on NVIDIA's Vulkan that can export memory. `wgpu` keeps the raw handles valid.
#[derive(Clone)]
pub(crate) struct Device {
    pub(crate) wgpu: wgpu::Device,
    pub(crate) queue: wgpu::Queue,
    pub(crate) instance: ash::Instance,
    pub(crate) physical: vk::PhysicalDevice,
    pub(crate) raw: ash::Device,
    pub(crate) queue_family: u32,
    pub(crate) exports_semaphores: bool,
}

impl Device {
    pub(crate) fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Self> {
        let info = device.adapter_info();
        let refuse = |problem| Err(refusal(&info.name, problem));
        // SAFETY: nothing is destroyed through them.
        let (hal, hal_queue) = unsafe { (device.as_hal::<Vulkan>(), queue.as_hal::<Vulkan>()) };
        let hal = hal.ok_or_else(|| other_backend(&info))?;
        if hal_queue.is_none_or(|queue| queue.as_raw() != hal.raw_queue()) {
            return refuse("the queue is another device's; pass the two that were made together");
        }
        if info.vendor != NVIDIA {
            return refuse(
                "it is not an NVIDIA GPU; request the adapter with \
                 PowerPreference::HighPerformance, or pick NVIDIA's from enumerate_adapters",
            );
        }
        let (instance, physical) = (hal.shared_instance(), hal.raw_physical_device());
        // SAFETY: the physical device is this instance's.
        let properties =
            unsafe { instance.raw_instance().get_physical_device_properties(physical) };
        let has = |extension| hal.enabled_device_extensions().contains(&extension);
        if properties.api_version.min(instance.instance_api_version()) < vk::API_VERSION_1_2
            || !has(khr::external_memory_fd::NAME)
        {
            return refuse(
                "it lacks Vulkan 1.2 or VK_KHR_external_memory_fd; install NVIDIA's own driver",
            );
        }
        Ok(Self {
            wgpu: device.clone(),
            queue: queue.clone(),
            instance: instance.raw_instance().clone(),
            physical,
            raw: hal.raw_device().clone(),
            queue_family: hal.queue_family_index(),
            exports_semaphores: has(khr::external_semaphore_fd::NAME),
        })
    }

    pub(crate) fn uuid(&self) -> [u8; 16] {
        let mut ids = vk::PhysicalDeviceIDProperties::default();
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut ids);
        // SAFETY: the physical device is this instance's.
        unsafe { self.instance.get_physical_device_properties2(self.physical, &mut properties) };
        ids.device_uuid
    }

    pub(crate) fn hal(&self) -> impl Deref<Target = vulkan::Device> {
        // SAFETY: nothing is destroyed through it.
        unsafe { self.wgpu.as_hal::<Vulkan>() }.expect("`new` saw that it is Vulkan's")
    }

    pub(crate) fn hal_queue(&self) -> impl Deref<Target = vulkan::Queue> {
        // SAFETY: nothing is destroyed through it.
        unsafe { self.queue.as_hal::<Vulkan>() }.expect("`new` saw that it is Vulkan's")
    }

    /// Checks a descriptor as `create_texture` would, which wgpu skips for an image of our own.
    /// Returns its format.
    pub(crate) fn validate(&self, descriptor: &wgpu::TextureDescriptor) -> Result<vk::Format> {
        let core = self.wgpu.as_core().expect("`new` saw that it is Vulkan's");
        let owned = descriptor.map_label_and_view_formats(|l| l.map(Cow::Borrowed), |v| v.to_vec());
        core.validate_texture_descriptor(&owned)
            .map_err(failed(name_of(descriptor), "wgpu's validation"))?;
        // SAFETY: nothing is destroyed through it.
        let adapter = unsafe { core.adapter().clone().as_hal::<Vulkan>() };
        Ok(adapter.expect("so is its adapter").texture_format_as_raw(descriptor.format))
    }

    pub(crate) fn submit(
        &self,
        commands: impl IntoIterator<Item = wgpu::CommandBuffer>,
    ) -> Result<wgpu::SubmissionIndex> {
        let index = self.queue.submit(commands);
        index.ok_or_else(|| refusal(self, "wgpu refused a submission; the device may be lost"))
    }

    pub(crate) fn wait_for(&self, submission: wgpu::SubmissionIndex) -> Result<()> {
        let wait = wgpu::PollType::Wait { submission_index: Some(submission), timeout: None };
        self.wgpu.poll(wait).map(drop).map_err(failed(self, "waiting for wgpu"))
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.wgpu.adapter_info().name)
    }
}

fn other_backend(info: &wgpu::AdapterInfo) -> common::Error {
    let subject = format!("wgpu's {:?} backend", info.backend);
    refusal(subject, "only Vulkan can export memory; make the instance with Backends::VULKAN")
}
