//! Where each stream last read and last wrote a resource.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use cudarc::driver::{CudaEvent, CudaStream, sys};

use super::capture::relaxed;
use crate::description::Result;
use crate::gpu::Check;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
}

/// A stream's handle will not do for this: handles are used again, and the per-thread stream has
/// the same one on every thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct StreamId(u64);

impl StreamId {
    /// The stream's context must be current. Asking fails a capture of the stream.
    pub(super) fn of(stream: &CudaStream) -> Result<Self> {
        let mut id = 0;
        // SAFETY: the stream is alive, and the call writes one number.
        unsafe { sys::cuStreamGetId(stream.cu_stream(), &mut id) }.check("cuStreamGetId")?;
        Ok(Self(id))
    }
}

/// A point in a stream, just after some work.
#[derive(Clone, Debug)]
pub(super) struct Mark {
    pub(super) stream: StreamId,
    pub(super) event: Arc<CudaEvent>,
    /// Threads may share a stream. The mark with the higher number then covers the other's work.
    number: u64,
}

impl Mark {
    /// Uses `spare` if there is one, since making an event costs more than recording it.
    pub(super) fn record(
        stream: &CudaStream,
        id: StreamId,
        spare: Option<Arc<CudaEvent>>,
    ) -> Result<Self> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let number = COUNT.fetch_add(1, Ordering::AcqRel);
        let event = match spare {
            Some(event) => event,
            None => Arc::new(stream.context().new_event(None).check("cuEventCreate")?),
        };
        event.record(stream).check("cuEventRecord")?;
        Ok(Self { stream: id, event, number })
    }

    /// Blocks this thread until the work is done.
    pub(super) fn wait(&self) -> Result<()> {
        relaxed(|| self.event.synchronize()).check("waiting for the GPU: cuEventSynchronize")
    }
}

#[derive(Debug, Default)]
pub(super) struct Marks(Vec<(Mark, Access)>);

impl Marks {
    pub(super) fn add(&mut self, mark: &Mark, access: Access) {
        match self.position(mark.stream, access) {
            Some(index) if self.0[index].0.number > mark.number => {}
            Some(index) => self.0[index].0 = mark.clone(),
            None => {
                self.forget_finished(|earlier| earlier.stream != mark.stream);
                self.0.push((mark.clone(), access));
            }
        }
    }

    /// The work that `access` must come after, but for that on the stream `except`. Reads need not
    /// wait for reads.
    pub(super) fn before(&mut self, access: Access, except: Option<StreamId>) -> Vec<Mark> {
        let is_due = |(mark, earlier): &&(Mark, Access)| {
            Some(mark.stream) != except && (access == Access::Write || *earlier == Access::Write)
        };
        if self.0.iter().any(|entry| is_due(&entry)) {
            self.forget_finished(|mark| Some(mark.stream) != except);
        }
        self.0.iter().filter(is_due).map(|(mark, _)| mark.clone()).collect()
    }

    pub(super) fn last_event(&self, stream: StreamId, access: Access) -> Option<Arc<CudaEvent>> {
        Some(self.0[self.position(stream, access)?].0.event.clone())
    }

    fn position(&self, stream: StreamId, access: Access) -> Option<usize> {
        self.0.iter().position(|(mark, earlier)| mark.stream == stream && *earlier == access)
    }

    fn forget_finished(&mut self, is_candidate: impl Fn(&Mark) -> bool) {
        self.0.retain(|(mark, _)| !(is_candidate(mark) && relaxed(|| mark.event.is_complete())));
    }
}
