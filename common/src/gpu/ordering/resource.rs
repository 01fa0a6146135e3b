//! Memory or a handle that work on the GPU uses, and that frees itself when that work is done.

use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};
use std::{fmt, mem};

use cudarc::driver::{
    CudaContext, CudaEvent, CudaSlice, CudaStream, DevicePtr, DriverError, SyncOnDrop, sys,
};

use super::capture::{Capture, relaxed, unless_captured};
use super::marks::{Access, Mark, Marks, StreamId};
use super::{lock, release};
use crate::description::{Error, Result};
use crate::gpu::Check;

/// `CU_STREAM_PER_THREAD`.
const PER_THREAD_STREAM: usize = 2;

type Free = Box<dyn FnOnce(&CudaContext) -> Result<(), DriverError> + Send + Sync>;

/// Who frees a resource.
pub(crate) enum Owner {
    /// This does, with the context current and no work in flight.
    Us(Free),
    /// cudarc, when the last handle on the slice goes.
    Slice(Arc<dyn Slice>),
    /// Someone who orders their own work on the resource's stream.
    Caller,
}

impl Owner {
    pub(crate) fn us(
        free: impl FnOnce(&CudaContext) -> Result<(), DriverError> + Send + Sync + 'static,
    ) -> Self {
        Self::Us(Box::new(free))
    }
}

/// A `CudaSlice` of any type.
pub(crate) trait Slice: Send + Sync {
    /// Has `stream` wait for the work that cudarc has seen, and cudarc note a read when dropped.
    fn wait<'a>(&'a self, stream: &'a CudaStream) -> SyncOnDrop<'a>;
}

impl<T> Slice for CudaSlice<T> {
    fn wait<'a>(&'a self, stream: &'a CudaStream) -> SyncOnDrop<'a> {
        // This waits for writes. A shared slice's launches all count as reads, so wait for those too.
        let (_, read) = self.device_ptr(stream);
        if let SyncOnDrop::Record(Some((last_read, _))) = &read {
            stream.context().record_err(stream.wait(last_read));
        }
        read
    }
}

pub(crate) struct Resource {
    stream: Arc<CudaStream>,
    owner: Owner,
    /// What a texture or a surface is over.
    storage: Option<Arc<Resource>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    marks: Marks,
    /// The threads that may have put work with no mark on the resource's own stream.
    unmarked: Vec<ThreadId>,
    /// Whether such work may be on any stream at all.
    is_exposed: bool,
    /// Whether a fill may be under way.
    is_filling: bool,
    is_revoked: bool,
    /// How many threads are between the check of `is_revoked` and their mark.
    entered: usize,
}

impl State {
    fn expect_unmarked_work(&mut self) {
        // Two are enough to know that one of them is not the thread that asks.
        let thread = thread::current().id();
        if self.unmarked.len() < 2 && !self.unmarked.contains(&thread) {
            self.unmarked.push(thread);
        }
    }
}

impl Resource {
    pub(crate) fn new(stream: &Arc<CudaStream>, owner: Owner) -> Arc<Self> {
        let mut state = State::default();
        if !matches!(owner, Owner::Us(_)) {
            state.expect_unmarked_work();
        }
        Arc::new(Self { stream: stream.clone(), owner, storage: None, state: Mutex::new(state) })
    }

    /// A texture or a surface, which keeps `storage` alive.
    pub(crate) fn over(storage: &Arc<Self>, owner: Owner) -> Arc<Self> {
        let (stream, storage) = (storage.stream.clone(), Some(storage.clone()));
        Arc::new(Self { stream, owner, storage, state: Mutex::default() })
    }

    /// The stream that it was made on.
    pub(crate) fn stream(&self) -> &Arc<CudaStream> {
        &self.stream
    }

    /// Blocks this thread until the host can have `access`. Only marked work counts.
    pub(crate) fn wait_on_host(&self, access: Access) -> Result<()> {
        let due = lock(&self.state).marks.before(access, None);
        due.iter().try_for_each(Mark::wait)
    }

    /// Readies it for work that leaves no mark: cudarc's builder, or whoever has its raw handle.
    ///
    /// Those cannot return an error. If it has been revoked this returns `false`, and has cudarc's
    /// next call fail.
    pub(crate) fn expose(self: &Arc<Self>) -> bool {
        let context = self.stream.context();
        // cudarc keeps an error from a drop for the next call to report. Leave it to that one.
        let earlier = context.check_err();
        let storage = self.storage.as_ref().unwrap_or(self);
        let is_valid = storage.check_valid().is_ok();
        if is_valid {
            lock(&self.state).is_exposed = true;
            lock(&storage.state).is_exposed = true;
            lock(&storage.state).expect_unmarked_work();
            // If the driver fails here, it will fail the caller's own work too.
            let is_filling = mem::take(&mut lock(&storage.state).is_filling);
            if is_filling {
                let _ = storage.wait_on_host(Access::Read);
            }
            if let Ok(Some(capture)) =
                unless_captured(&self.stream, || storage.gather_on(&self.stream))
            {
                let _ =
                    storage.wait_on_host(Access::Write).and_then(|()| capture.keep(self.clone()));
            }
        }
        let revoked = Err(DriverError(sys::CUresult::CUDA_ERROR_NOT_MAPPED));
        context.record_err(if is_valid { earlier } else { revoked });
        is_valid
    }

    /// Has [`expose`](Self::expose) wait for the fill just put on the stream. New storage is then
    /// ready for cudarc's builder on any stream, with no join.
    pub(crate) fn note_fill(&self) {
        lock(&self.state).is_filling = true;
    }

    /// Waits for work with no mark that another thread may have put on its per-thread stream.
    /// Returns whether there may have been any.
    pub(crate) fn wait_for_other_threads(&self) -> Result<bool, DriverError> {
        let is_elsewhere = |thread: &ThreadId| *thread != thread::current().id();
        let may_have_work = self.stream.cu_stream().addr() == PER_THREAD_STREAM
            && lock(&self.state).unmarked.iter().any(is_elsewhere);
        if may_have_work {
            // No thread can name another's per-thread stream.
            self.stream.context().bind_to_thread()?;
            relaxed(release::wait_for_device)?;
        }
        Ok(may_have_work)
    }

    /// Makes every later use an error, and orders its own stream after all earlier ones.
    pub(crate) fn revoke(&self) -> Result<()> {
        lock(&self.state).is_revoked = true;
        while lock(&self.state).entered > 0 {
            thread::yield_now();
        }
        super::refuse_capture(&self.stream)?;
        self.gather_on(&self.stream)?;
        // The owner has it back, so the drop has nothing to wait for.
        *lock(&self.state) = State { is_revoked: true, ..State::default() };
        Ok(())
    }

    pub(crate) fn check_valid(&self) -> Result<()> {
        if lock(&self.state).is_revoked { Err(Error::Unmapped) } else { Ok(()) }
    }

    /// Has `stream` wait for all marked work.
    fn gather_on(&self, stream: &CudaStream) -> Result<()> {
        self.wait_for_marks(stream, StreamId::of(stream)?, Access::Write)
    }

    fn wait_for_marks(&self, stream: &CudaStream, id: StreamId, access: Access) -> Result<()> {
        let due = lock(&self.state).marks.before(access, Some(id));
        due.iter().try_for_each(|mark| stream.wait(&mark.event)).check("cuStreamWaitEvent")
    }
}

/// The steps of [`enqueue`](super::enqueue).
impl Resource {
    pub(super) fn storage(&self) -> Option<&Arc<Self>> {
        self.storage.as_ref()
    }

    /// Fails if it has been revoked, and holds off a revocation until the result is dropped.
    pub(crate) fn enter(&self) -> Result<Entered<'_>> {
        let mut state = lock(&self.state);
        if state.is_revoked {
            return Err(Error::Unmapped);
        }
        state.entered += 1;
        Ok(Entered(self))
    }

    /// A graph cannot wait for work outside it, so the host does. Replays leave no marks.
    pub(super) fn join_capture(self: &Arc<Self>, capture: &Capture, access: Access) -> Result<()> {
        self.wait_on_host(access)?;
        if capture.keep(self.clone())? && self.storage.is_none() {
            lock(&self.state).expect_unmarked_work();
        }
        Ok(())
    }

    pub(super) fn before(&self, stream: &CudaStream, id: StreamId, access: Access) -> Result<()> {
        self.wait_for_marks(stream, id, access)?;
        if let Some(slice) = self.tracked_slice() {
            drop(slice.wait(stream));
        }
        match self.wait_for_other_threads().check("waiting for another thread's stream")? {
            true => Ok(()),
            false => self.on_own_stream(stream, || stream.join(&self.stream)),
        }
    }

    pub(super) fn last_event(&self, id: StreamId, access: Access) -> Option<Arc<CudaEvent>> {
        lock(&self.state).marks.last_event(id, access)
    }

    pub(super) fn add_mark(&self, mark: &Mark, access: Access) {
        lock(&self.state).marks.add(mark, access);
    }

    pub(super) fn after(&self, stream: &CudaStream, mark: &Mark, access: Access) -> Result<()> {
        if let Some(slice) = self.tracked_slice() {
            drop(slice.wait(stream));
            // cudarc notes a write only through `&mut`. So finish it before another holder can look.
            if access == Access::Write && Arc::strong_count(slice) > 1 {
                mark.wait()?;
            }
        }
        self.on_own_stream(stream, || self.stream.wait(&mark.event))
    }

    /// Does `join` if the resource's own stream has unmarked work, and is another than `stream`.
    fn on_own_stream(
        &self,
        stream: &CudaStream,
        join: impl FnOnce() -> Result<(), DriverError>,
    ) -> Result<()> {
        if *stream != *self.stream && !lock(&self.state).unmarked.is_empty() {
            unless_captured(&self.stream, || join().check("joining two streams"))?;
        }
        Ok(())
    }

    fn tracked_slice(&self) -> Option<&Arc<dyn Slice>> {
        let Owner::Slice(slice) = &self.owner else { return None };
        self.stream.context().is_managing_stream_synchronization().then_some(slice)
    }
}

pub(crate) struct Entered<'a>(&'a Resource);

impl Drop for Entered<'_> {
    fn drop(&mut self) {
        let mut state = lock(&self.0.state);
        state.entered = state.entered.saturating_sub(1);
    }
}

impl Drop for Resource {
    fn drop(&mut self) {
        if self.storage.is_none() {
            release::free_postponed();
        }
        let context = self.stream.context();
        let earlier = context.check_err();
        let is_exposed = lock(&self.state).is_exposed;
        let is_idle = context.bind_to_thread().is_ok()
            && self.wait_on_host(Access::Write).is_ok()
            && (!is_exposed || relaxed(release::wait_for_device).is_ok());
        match mem::replace(&mut self.owner, Owner::Caller) {
            // A kernel has faulted. Every later call says so, and none can free anything.
            owner if !is_idle => mem::forget(owner),
            Owner::Us(free) => context.record_err(relaxed(|| free(context))),
            Owner::Slice(slice) => {
                // cudarc frees it on its stream, which must not end up in a graph.
                let mut slice = Some(slice);
                let _ = unless_captured(&self.stream, || {
                    slice = None;
                    Ok(())
                });
                if let Some(slice) = slice {
                    release::postpone(Self::new(&self.stream, Owner::Slice(slice)));
                }
            }
            Owner::Caller => {}
        }
        context.record_err(earlier);
    }
}

impl fmt::Debug for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Resource").field("stream", &self.stream).finish_non_exhaustive()
    }
}
