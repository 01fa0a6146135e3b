//! One semaphore that wgpu's queue and CUDA's streams count up in turn.

use std::ffi::c_void;
use std::os::fd::{FromRawFd, OwnedFd};
use std::sync::{Arc, Weak};

use ash::{khr, vk};
use common::Result;
use common::cudarc::driver::{CudaStream, sys};
use common::gpu::Check;
use common::graphics::external::TimelineSemaphore;

use crate::device::Device;
use crate::{failed, refusal};

pub(crate) struct Timeline {
    cuda: TimelineSemaphore,
    vulkan: Arc<Semaphore>,
    value: u64,
}

struct Semaphore {
    device: Device,
    raw: vk::Semaphore,
}

impl Timeline {
    pub(crate) fn new(device: &Device, stream: &Arc<CudaStream>) -> Result<Self> {
        let handle_type = vk::ExternalSemaphoreHandleTypeFlags::OPAQUE_FD;
        let mut export = vk::ExportSemaphoreCreateInfo::default().handle_types(handle_type);
        let mut kind =
            vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut export).push_next(&mut kind);
        // SAFETY: the device has the extension, the new descriptor is ours, and `value` only rises.
        unsafe {
            let raw = (device.raw.create_semaphore(&info, None))
                .map_err(failed(device, "vkCreateSemaphore"))?;
            let vulkan = Arc::new(Semaphore { device: device.clone(), raw });
            let which =
                vk::SemaphoreGetFdInfoKHR::default().semaphore(raw).handle_type(handle_type);
            let fd = khr::external_semaphore_fd::Device::new(&device.instance, &device.raw)
                .get_semaphore_fd(&which)
                .map_err(failed(device, "vkGetSemaphoreFdKHR"))?;
            let cuda = TimelineSemaphore::import(stream, OwnedFd::from_raw_fd(fd))?;
            Ok(Self { cuda, vulkan, value: 0 })
        }
    }

    /// Puts later work on `stream` after all that wgpu has been given.
    pub(crate) fn wgpu_then_cuda(&mut self, stream: &CudaStream) -> Result<()> {
        let Semaphore { device, raw } = &*self.vulkan;
        self.value += 1;
        // The signal goes with the next submission, which may be another thread's. So it cannot be
        // added before the work that it must follow is submitted.
        device.hal_queue().add_signal_semaphore(*raw, Some(self.value));
        let submitted = device.submit([]);
        // CUDA must never wait for a signal that is not on its way.
        if device.hal_queue().remove_signal_semaphore(*raw) {
            return Err(refusal(device, "wgpu did not submit a signal; the device may be lost"));
        }
        submitted.and_then(|_| self.cuda.wait(stream, self.value))
    }

    /// Puts wgpu's next submission, and so all later ones, after the work on `stream`.
    pub(crate) fn cuda_then_wgpu(&mut self, stream: &CudaStream) -> Result<()> {
        let Semaphore { device, raw } = &*self.vulkan;
        self.value += 1;
        self.cuda.signal(stream, self.value)?;
        let due: Box<Due> = Box::new((Arc::downgrade(&self.vulkan), self.value));
        let due = Box::into_raw(due).cast();
        // SAFETY: the callback takes over the box, and makes no call to CUDA.
        unsafe { sys::cuStreamAddCallback(stream.cu_stream(), Some(signal_after_fault), due, 0) }
            .check("cuStreamAddCallback")?;
        let stage = vk::PipelineStageFlags::ALL_COMMANDS;
        device.hal_queue().add_wait_semaphore(*raw, Some(self.value), stage);
        Ok(())
    }
}

/// A signal that wgpu waits for.
type Due = (Weak<Semaphore>, u64);

/// Once a kernel has faulted, CUDA signals nothing, and wgpu would wait for ever. A stream callback,
/// unlike a host function, still runs then.
unsafe extern "C" fn signal_after_fault(_: sys::CUstream, status: sys::CUresult, due: *mut c_void) {
    // SAFETY: this is the box that `cuda_then_wgpu` made, and CUDA calls this once.
    let (semaphore, value) = *unsafe { Box::from_raw(due.cast::<Due>()) };
    if status != sys::CUresult::CUDA_SUCCESS
        && let Some(semaphore) = semaphore.upgrade()
    {
        // This fails only on a lost device, where nothing waits.
        let _ = semaphore.raise_to(value);
    }
}

impl Semaphore {
    fn raise_to(&self, value: u64) -> Result<(), vk::Result> {
        let (device, semaphores, before) = (&self.device.raw, [self.raw], [value - 1]);
        let wait = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&before);
        let signal = vk::SemaphoreSignalInfo::default().semaphore(self.raw).value(value);
        // SAFETY: the signal comes after wgpu's last one, and only if it raises the value.
        unsafe {
            device.wait_semaphores(&wait, u64::MAX)?;
            if device.get_semaphore_counter_value(self.raw)? < value {
                device.signal_semaphore(&signal)?;
            }
        }
        Ok(())
    }
}

impl Drop for Timeline {
    fn drop(&mut self) {
        let Semaphore { device, raw } = &*self.vulkan;
        // A wait is left over if the submission for it failed.
        device.hal_queue().remove_wait_semaphore(*raw);
        let _ = device.wgpu.poll(wgpu::PollType::wait_indefinitely());
    }
}

impl Drop for Semaphore {
    fn drop(&mut self) {
        // SAFETY: it is ours, and the timeline's drop has waited for the queue.
        unsafe { self.device.raw.destroy_semaphore(self.raw, None) };
    }
}
