//! Living with graph capture: a graph must keep alive what it uses, and nothing may break a capture.

use std::any::Any;
use std::ffi::c_void;
use std::ptr;
use std::sync::{Arc, Mutex};

use cudarc::driver::{CudaStream, sys};

use super::{lock, release};
use crate::description::{Error, Result};
use crate::gpu::Check;
use crate::gpu::check::driver_error;
use crate::gpu::driver;

pub(super) type Kept = Arc<dyn Any + Send + Sync>;

/// The streams that `time_launches` is capturing, with what each graph uses. Those captures begin
/// and end under this lock, so its holder can touch a stream without landing in one.
static OWN_CAPTURES: Mutex<Vec<(usize, Vec<Kept>)>> = Mutex::new(Vec::new());

/// A capture that is under way on a stream.
pub(crate) struct Capture<'a>(&'a CudaStream);

impl<'a> Capture<'a> {
    /// This also makes the stream's context current.
    pub(super) fn of(stream: &'a CudaStream) -> Result<Option<Self>> {
        let status = stream.capture_status().check("cuStreamIsCapturing")?;
        Ok((status != sys::CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE)
            .then_some(Self(stream)))
    }

    /// Whether it is that of `time_launches`, and not the caller's own.
    pub(crate) fn is_for_timing(&self) -> bool {
        lock(&OWN_CAPTURES).iter().any(|(stream, _)| *stream == self.0.cu_stream().addr())
    }

    /// Keeps `kept` alive as long as the graph. Returns whether that graph is the caller's own.
    pub(crate) fn keep(&self, kept: Kept) -> Result<bool> {
        let mut captures = lock(&OWN_CAPTURES);
        match captures.iter_mut().find(|(stream, _)| *stream == self.0.cu_stream().addr()) {
            Some((_, list)) => list.push(kept),
            None => return self.give_to_graph(kept).map(|()| true),
        }
        Ok(false)
    }

    /// CUDA holds a "user object" until the graph, each copy of it and each replay are gone.
    fn give_to_graph(&self, kept: Kept) -> Result<()> {
        /// CUDA forbids its own calls in here, so the drop has to wait.
        unsafe extern "C" fn let_go(kept: *mut c_void) {
            // SAFETY: this is the box made below, and CUDA calls this once.
            release::postpone(*unsafe { Box::from_raw(kept.cast::<Kept>()) });
        }
        let Some(graph) = self.graph()? else { return Ok(()) };
        let (kept, mut object) = (Box::into_raw(Box::new(kept)).cast(), ptr::null_mut());
        let flags = sys::CUuserObject_flags::CU_USER_OBJECT_NO_DESTRUCTOR_SYNC as u32;
        // SAFETY: the graph is alive while it is being captured. It takes a reference to the new
        // object, and then we give up ours.
        unsafe {
            sys::cuUserObjectCreate(&mut object, kept, Some(let_go), 1, flags)
                .check("cuUserObjectCreate")?;
            let retained = sys::cuGraphRetainUserObject(graph, object, 1, 0);
            sys::cuUserObjectRelease(object, 1).check("cuUserObjectRelease")?;
            retained.check("cuGraphRetainUserObject")
        }
    }

    /// `None` if the capture has failed. Built for CUDA 13, cudarc lacks the form that 12.0 has.
    fn graph(&self) -> Result<Option<sys::CUgraph>> {
        type Unwanted = *mut c_void;
        type GetCaptureInfo = unsafe extern "C" fn(
            sys::CUstream,
            *mut u32,
            Unwanted,
            *mut sys::CUgraph,
            Unwanted,
            Unwanted,
        ) -> u32;
        let (mut status, mut graph, none) = (0, ptr::null_mut(), ptr::null_mut());
        // SAFETY: this is the function's signature, and it skips the results that are null.
        let code = unsafe {
            let get = driver::symbol::<GetCaptureInfo>("cuStreamGetCaptureInfo_v2")?;
            get(self.0.cu_stream(), &mut status, none, &mut graph, none, none)
        };
        let active = sys::CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_ACTIVE as u32;
        match code {
            0 => Ok((status == active).then_some(graph)),
            code => Err(driver_error("cuStreamGetCaptureInfo", code)),
        }
    }
}

pub(crate) fn refuse_capture(stream: &CudaStream) -> Result<()> {
    Capture::of(stream)?.map_or(Ok(()), |_| Err(Error::Capturing))
}

/// Does `action`, which puts work on a stream that may be another thread's, unless that is being
/// captured. Returns the capture if it is.
pub(super) fn unless_captured(
    stream: &CudaStream,
    action: impl FnOnce() -> Result<()>,
) -> Result<Option<Capture<'_>>> {
    let _no_capture_begins = lock(&OWN_CAPTURES);
    let capture = Capture::of(stream)?;
    if capture.is_none() {
        action()?;
    }
    Ok(capture)
}

/// Runs calls that wait or free. CUDA would otherwise fail any capture on this thread, and any in
/// global mode on another.
pub(in crate::gpu) fn relaxed<T>(calls: impl FnOnce() -> T) -> T {
    let mut mode = sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
    // SAFETY: the call swaps this thread's mode with a valid one.
    let mut swap = || unsafe { sys::cuThreadExchangeStreamCaptureMode(&mut mode) };
    swap();
    let result = calls();
    swap();
    result
}

/// A capture of our own. Dropping it ends the capture, so that no stream is left stuck in one.
pub(in crate::gpu) struct OwnCapture<'a>(&'a CudaStream);

impl<'a> OwnCapture<'a> {
    pub(in crate::gpu) fn begin(stream: &'a CudaStream) -> Result<Self> {
        let mut captures = lock(&OWN_CAPTURES);
        let mode = sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL;
        stream.begin_capture(mode).check("cuStreamBeginCapture")?;
        captures.push((stream.cu_stream().addr(), Vec::new()));
        Ok(Self(stream))
    }

    /// The graph, which the caller must destroy, and what it uses.
    pub(in crate::gpu) fn end(self) -> Result<(sys::CUgraph, Vec<Kept>)> {
        std::mem::ManuallyDrop::new(self).finish()
    }

    /// cudarc's `end_capture` gives up on an error that some drop left in the context.
    fn finish(&self) -> Result<(sys::CUgraph, Vec<Kept>)> {
        let (stream, mut graph) = (self.0.cu_stream(), ptr::null_mut());
        let mut captures = lock(&OWN_CAPTURES);
        // SAFETY: this thread began the capture, and the call writes one handle.
        let status = unsafe { sys::cuStreamEndCapture(stream, &mut graph) };
        let ours = captures.extract_if(.., |(captured, _)| *captured == stream.addr());
        let kept = ours.flat_map(|(_, kept)| kept).collect();
        // Dropping what was kept may need the lock.
        drop(captures);
        status.check("cuStreamEndCapture").map(|()| (graph, kept))
    }
}

impl Drop for OwnCapture<'_> {
    fn drop(&mut self) {
        if let Ok((graph, _)) = self.finish() {
            // SAFETY: the graph is ours, and is not used again.
            unsafe { sys::cuGraphDestroy(graph) };
        }
    }
}
