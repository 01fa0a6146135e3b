//! The device and its contexts.

use std::cell::RefCell;
use std::{env, ptr};

use super::{Driver, Out, export, find, give, remove};
use crate::device::card;
use crate::error::{Error, Result, Status};

const PRIMARY: u64 = 0x10;
/// `CU_LIMIT_MALLOC_HEAP_SIZE`
const HEAP_LIMIT: u32 = 2;

#[derive(Default)]
pub(super) struct Context {
    users: u32,
    /// As on a GPU, a kernel's fault fails all later work.
    pub(super) fault: Option<Error>,
    /// Settings that are only handed back.
    limits: [Option<usize>; 8],
    cache: u32,
}

thread_local!(static STACK: RefCell<Vec<u64>> = const { RefCell::new(Vec::new()) });

/// 0 if the thread has none, or is being torn down.
pub(super) fn current() -> u64 {
    STACK.try_with(|stack| stack.borrow().last().copied()).ok().flatten().unwrap_or(0)
}

fn change_stack(change: impl FnOnce(&mut Vec<u64>)) -> Result {
    STACK.try_with(|stack| change(&mut stack.borrow_mut())).map_err(|_| no_context())
}

fn no_context() -> Error {
    Error::new(Status::CUDA_ERROR_INVALID_CONTEXT, "this thread has no current context")
}

fn check_device(device: i32) -> Result {
    let error = || Error::new(Status::CUDA_ERROR_INVALID_DEVICE, "the emulator has only device 0");
    if device == 0 { Ok(()) } else { Err(error()) }
}

impl Driver {
    /// A context that can still work.
    pub(super) fn context(&mut self, handle: u64) -> Result<&mut Context> {
        let context = self.contexts.get_mut(&handle).ok_or_else(no_context)?;
        context.fault.clone().map_or(Ok(context), Err)
    }

    pub(super) fn check_context(&mut self) -> Result {
        self.context(current()).map(drop)
    }

    fn create_context(&mut self, place: Out<u64>, device: i32) -> Result {
        check_device(device)?;
        let handle = self.new_handle();
        self.contexts.insert(handle, Context::default());
        change_stack(|stack| stack.push(handle))?;
        give(place, handle)
    }
}

export! {
    fn cuInit(_) {
        match env::var("CUDA_VISIBLE_DEVICES") {
            Ok(list) if !list.starts_with('0') => {
                Err(Error::new(Status::CUDA_ERROR_NO_DEVICE, "CUDA_VISIBLE_DEVICES hides the emulator"))
            }
            _ => Ok(()),
        }
    }
    fn cuDriverGetVersion(_, version: Out<i32>) { give(version, 13_000) }
    fn cuDeviceGetCount(_, count: Out<i32>) { give(count, 1) }
    fn cuDeviceGet(_, device: Out<i32>, ordinal: i32) { check_device(ordinal).and(give(device, 0)) }
    fn cuDeviceGetName(_, name: *mut u8, room: i32) {
        let last = usize::try_from(room - 1).map_err(|_| Error::invalid("there is no room for a name"))?;
        let text = format!("{}\0", &card::NAME[..last.min(card::NAME.len())]);
        // SAFETY: the caller has room for this much.
        unsafe { ptr::copy(text.as_ptr(), name, text.len()) };
        Ok(())
    }
    fn cuDeviceGetUuid | cuDeviceGetUuid_v2(_, uuid: Out<[u8; 16]>) { give(uuid, *b"cuda-emulator-00") }
    fn cuDeviceTotalMem_v2(_, bytes: Out<usize>) { give(bytes, card::MEMORY_BYTES) }
    fn cuDeviceGetTexture1DLinearMaxWidth(_, width: Out<usize>) { give(width, card::LINEAR_TEXELS) }
    fn cuDeviceGetAttribute(_, value: Out<i32>, attribute: u32, device: i32) {
        check_device(device).and(give(value, card::attribute(attribute) as i32))
    }

    fn cuDevicePrimaryCtxRetain(driver, context: Out<u64>, device: i32) {
        check_device(device)?;
        driver.contexts.entry(PRIMARY).or_default().users += 1;
        give(context, PRIMARY)
    }
    fn cuDevicePrimaryCtxRelease_v2(driver) {
        let context = find(&mut driver.contexts, PRIMARY, "context")?;
        context.users -= 1;
        if context.users == 0 {
            driver.contexts.remove(&PRIMARY);
        }
        Ok(())
    }
    fn cuCtxCreate_v2(driver, context: Out<u64>, _: u32, device: i32) {
        driver.create_context(context, device)
    }
    fn cuCtxCreate_v3(driver, context: Out<u64>, _: usize, _: i32, _: u32, device: i32) {
        driver.create_context(context, device)
    }
    fn cuCtxCreate_v4(driver, context: Out<u64>, _: usize, _: u32, device: i32) {
        driver.create_context(context, device)
    }
    fn cuCtxDestroy_v2(driver, context: u64) {
        remove(&mut driver.contexts, context, "context")?;
        change_stack(|stack| _ = stack.pop_if(|top| *top == context))
    }

    fn cuCtxGetCurrent(_, context: Out<u64>) { give(context, current()) }
    fn cuCtxSetCurrent(_, context: u64) {
        change_stack(|stack| {
            stack.pop();
            stack.extend((context != 0).then_some(context));
        })
    }
    fn cuCtxPushCurrent_v2(_, context: u64) { change_stack(|stack| stack.push(context)) }
    fn cuCtxPopCurrent_v2(_, context: Out<u64>) {
        give(context, current()).and(change_stack(|stack| _ = stack.pop()))
    }
    fn cuCtxGetDevice | cuCtxGetDevice_v2(_, device: Out<i32>) { give(device, 0) }
    fn cuCtxSynchronize | cuCtxSynchronize_v2(driver) {
        driver.check_context()?;
        driver.break_captures("waiting for the whole context", |_| true)
    }

    fn cuCtxSetLimit(driver, limit: u32, value: usize) {
        let slot = driver.context(current())?.limits.get_mut(limit as usize);
        *slot.ok_or_else(|| Error::invalid("there is no such limit"))? = Some(value);
        if limit == HEAP_LIMIT {
            driver.memory.heap.bytes = value;
        }
        Ok(())
    }
    fn cuCtxGetLimit(driver, value: Out<usize>, limit: u32) {
        // The stack, the buffer of `printf`, and the heap.
        let default = [1024, 1 << 20, driver.memory.heap.bytes].get(limit as usize).copied();
        let chosen = driver.context(current())?.limits.get(limit as usize).copied().flatten();
        give(value, chosen.or(default).unwrap_or(0))
    }
    fn cuCtxSetCacheConfig(driver, cache: u32) { driver.context(current()).map(|c| c.cache = cache) }
    fn cuCtxGetCacheConfig(driver, cache: Out<u32>) { give(cache, driver.context(current())?.cache) }
    fn cuCtxGetStreamPriorityRange(_, least: Out<i32>, greatest: Out<i32>) {
        give(least, 0).and(give(greatest, 0))
    }

    // These only tune or measure a GPU.
    fn cuCtxSetFlags | cuDevicePrimaryCtxSetFlags_v2 | cuFuncSetCacheConfig | cuMemAdvise
        | cuMemAdvise_v2 | cuMemPrefetchAsync | cuMemPrefetchAsync_v2 | cuStreamAttachMemAsync
        | cuGraphUpload | cuProfilerStart | cuProfilerStop(_) { Ok(()) }
}
