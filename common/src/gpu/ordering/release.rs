//! Freeing without disturbing other streams.

use std::cell::Cell;
use std::sync::Mutex;
use std::{mem, ptr};

use cudarc::driver::{CudaContext, DriverError, sys};

use super::capture::{Kept, relaxed};
use super::lock;

/// What could not be dropped at the time, because of a graph.
static POSTPONED: Mutex<Vec<Kept>> = Mutex::new(Vec::new());

pub(super) fn postpone(kept: Kept) {
    lock(&POSTPONED).push(kept);
}

/// Called whenever storage is made or dropped.
pub(crate) fn free_postponed() {
    thread_local!(static IS_FREEING: Cell<bool> = const { Cell::new(false) });
    // These drops come back here, and may postpone themselves again.
    let postponed = if IS_FREEING.get() { Vec::new() } else { mem::take(&mut *lock(&POSTPONED)) };
    if !postponed.is_empty() {
        IS_FREEING.set(true);
        relaxed(|| drop(postponed));
        IS_FREEING.set(false);
    }
}

/// Waits for all work in the current context.
///
/// `cuCtxSynchronize` fails every capture that is under way, and can crash the driver then.
/// `cuMemFree` waits for all streams too (see "Stream Ordered Memory Allocator" in the programming
/// guide), and leaves captures alone. Call this in [`relaxed`] mode.
pub(super) fn wait_for_device() -> Result<(), DriverError> {
    let mut address = 0;
    // SAFETY: the memory that is freed is the byte just allocated.
    unsafe {
        match sys::cuMemAlloc_v2(&mut address, 1).result() {
            Ok(()) => sys::cuMemFree_v2(address).result(),
            // The device is full, or a kernel has faulted.
            Err(_) => sys::cuCtxSynchronize().result(),
        }
    }
}

/// Frees plain memory at once. `cuMemFree` would hold up every thread until the device is idle.
///
/// # Safety
/// `address` must be from `cuMemAlloc` or `cuMemAllocPitch` in `context`, which must be current.
/// No work may still be using it.
pub(crate) unsafe fn free_without_waiting(
    context: &CudaContext,
    address: sys::CUdeviceptr,
) -> Result<(), DriverError> {
    let (mut idle, flags) = (ptr::null_mut(), sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32);
    // SAFETY: the caller vouches for the memory, and the stream is used only here.
    unsafe {
        if !context.has_async_alloc() {
            return sys::cuMemFree_v2(address).result();
        }
        sys::cuStreamCreate(&mut idle, flags).result()?;
        let freed = sys::cuMemFreeAsync(address, idle).result();
        let freed = freed.and_then(|()| sys::cuStreamSynchronize(idle).result());
        freed.and(sys::cuStreamDestroy_v2(idle).result())
    }
}
