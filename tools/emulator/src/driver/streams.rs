//! Streams and events. Work is done as it is submitted, unless its stream is being captured.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Instant;

use super::{Driver, Out, contexts, export, find, give, remove};
use crate::error::{Error, Result, Status};

/// The handles of the default stream and of each thread's own. 0 means the first.
pub(super) const LEGACY: u64 = 1;
const PER_THREAD: u64 = 2;
/// `CU_EVENT_DISABLE_TIMING`
const UNTIMED: u32 = 2;

#[derive(Clone, Copy)]
pub(super) struct Stream {
    pub(super) id: u64,
    pub(super) context: u64,
    flags: u32,
    /// The graph that its work goes into.
    pub(super) capture: Option<u64>,
}

pub(super) struct Event {
    flags: u32,
    recorded: Option<Instant>,
    /// The graph that was being captured when it was recorded.
    capture: Option<u64>,
}

impl Driver {
    /// A stream whose context can still work.
    pub(super) fn stream(&mut self, handle: u64) -> Result<&mut Stream> {
        thread_local!(static OWN: Cell<u64> = const { Cell::new(0) });
        if handle == PER_THREAD && OWN.get() == 0 {
            OWN.set(self.new_handle());
        }
        let id = if handle == PER_THREAD { OWN.get() } else { handle.max(LEGACY) };
        if handle <= PER_THREAD {
            let context = contexts::current();
            self.streams
                .entry(id)
                .or_insert(Stream { id, context, flags: 0, capture: None })
                .context = context;
        }
        let context = find(&mut self.streams, id, "stream")?.context;
        self.context(context)?;
        find(&mut self.streams, id, "stream")
    }

    pub(super) fn submit(
        &mut self,
        stream: u64,
        work: impl Fn(&mut Self) -> Result + Send + Sync + 'static,
    ) -> Result {
        match self.stream(stream)?.capture {
            Some(graph) => self.capturing(graph).map(|graph| graph.work.push(Arc::new(work))),
            None => work(self),
        }
    }

    fn event(&mut self, handle: u64) -> Result<&mut Event> {
        find(&mut self.events, handle, "event")
    }

    /// When it was recorded, for a caller that waits for it.
    fn finished(&mut self, event: u64) -> Result<Option<Instant>> {
        let &mut Event { recorded, capture, .. } = self.event(event)?;
        if contexts::current() != 0 {
            self.check_context()?;
        }
        let Some(graph) = capture else { return Ok(recorded) };
        self.break_captures("waiting for a captured event", |capture| capture.graph == graph).ok();
        Err(Error::new(
            Status::CUDA_ERROR_CAPTURED_EVENT,
            "the event was last recorded in a capture",
        ))
    }
}

export! {
    fn cuStreamCreate | cuStreamCreateWithPriority(driver, stream: Out<u64>, flags: u32) {
        driver.check_context()?;
        let id = driver.new_handle();
        driver.streams.insert(id, Stream { id, context: contexts::current(), flags, capture: None });
        give(stream, id)
    }
    fn cuStreamDestroy_v2(driver, stream: u64) { remove(&mut driver.streams, stream, "stream").map(drop) }
    fn cuStreamGetId(driver, stream: u64, id: Out<u64>) { give(id, driver.stream(stream)?.id) }
    fn cuStreamGetCtx(driver, stream: u64, context: Out<u64>) { give(context, driver.stream(stream)?.context) }
    fn cuStreamGetFlags(driver, stream: u64, flags: Out<u32>) { give(flags, driver.stream(stream)?.flags) }
    fn cuStreamGetPriority(driver, stream: u64, priority: Out<i32>) {
        driver.stream(stream).and_then(|_| give(priority, 0))
    }
    fn cuStreamSynchronize | cuStreamQuery(driver, stream: u64) {
        let graph = driver.stream(stream)?.capture;
        driver.break_captures("waiting for its stream", |capture| Some(capture.graph) == graph)
    }
    fn cuStreamWaitEvent(driver, stream: u64, event: u64) {
        let joined = driver.event(event)?.capture;
        let is_open = joined.is_some_and(|graph| driver.capturing(graph).is_ok());
        let stream = driver.stream(stream)?;
        // Waiting for a captured event draws the stream into that capture.
        match (stream.capture, joined) {
            (own, joined) if own == joined => Ok(()),
            (None, _) if is_open => {
                stream.capture = joined;
                Ok(())
            }
            (None, _) => Err(Error::invalid("the event was last recorded in a capture that has ended")),
            (Some(graph), _) => {
                if joined.is_none() && driver.event(event)?.recorded.is_none() {
                    return Ok(());
                }
                let error = driver.break_captures("waiting for work outside it", |c| c.graph == graph);
                error.map_err(|error| Error { status: Status::CUDA_ERROR_STREAM_CAPTURE_ISOLATION, ..error })
            }
        }
    }
    fn cuLaunchHostFunc(driver, stream: u64, function: extern "C" fn(usize), data: usize) {
        driver.submit(stream, move |_| {
            function(data);
            Ok(())
        })
    }

    fn cuEventCreate(driver, event: Out<u64>, flags: u32) {
        driver.check_context()?;
        let handle = driver.new_handle();
        driver.events.insert(handle, Event { flags, recorded: None, capture: None });
        give(event, handle)
    }
    fn cuEventDestroy_v2(driver, event: u64) { remove(&mut driver.events, event, "event").map(drop) }
    fn cuEventRecord(driver, event: u64, stream: u64) {
        let capture = driver.stream(stream)?.capture;
        let event = driver.event(event)?;
        (event.recorded, event.capture) = (Some(Instant::now()), capture);
        Ok(())
    }
    fn cuEventSynchronize | cuEventQuery(driver, event: u64) { driver.finished(event).map(drop) }
    fn cuEventElapsedTime | cuEventElapsedTime_v2(driver, milliseconds: Out<f32>, start: u64, end: u64) {
        let flags = driver.event(start)?.flags | driver.event(end)?.flags;
        match (driver.finished(start)?, driver.finished(end)?) {
            (Some(start), Some(end)) if flags & UNTIMED == 0 => {
                give(milliseconds, 1000.0 * ((end - start).as_secs_f32() - (start - end).as_secs_f32()))
            }
            _ => Err(Error::new(Status::CUDA_ERROR_INVALID_HANDLE, "an event is unrecorded, or cannot time")),
        }
    }
}
