//! Graphs that are captured from streams: lists of work to do again. What would break a capture on
//! a GPU breaks it here.

use std::cell::Cell;
use std::sync::Arc;
use std::thread;

use super::streams::LEGACY;
use super::{Driver, Out, export, find, give, remove};
use crate::error::{Error, Result, Status};

/// `CUstreamCaptureMode`
const GLOBAL: u32 = 0;
const RELAXED: u32 = 2;
/// `CU_GRAPH_USER_OBJECT_MOVE`
const MOVE: u32 = 1;

thread_local!(static MODE: Cell<u32> = const { Cell::new(GLOBAL) });

type Work = Arc<dyn Fn(&mut Driver) -> Result + Send + Sync>;

#[derive(Clone, Default)]
pub(super) struct Graph {
    pub(super) work: Vec<Work>,
    kept: Vec<Arc<Destructor>>,
    capture: Option<Capture>,
}

#[derive(Clone)]
pub(super) struct Capture {
    pub(super) graph: u64,
    stream: u64,
    thread: usize,
    mode: u32,
    /// What it was that broke it.
    broken_by: Option<&'static str>,
}

/// One for each reference that the caller holds.
pub(super) type UserObject = Vec<Arc<Destructor>>;

/// Runs when dropped. As with a real driver, that is on another thread.
pub(super) struct Destructor(Option<Box<dyn FnOnce() + Send + Sync>>);

impl Drop for Destructor {
    fn drop(&mut self) {
        self.0.take().map(thread::spawn);
    }
}

fn this_thread() -> usize {
    MODE.with(|mode| mode.as_ptr() as usize)
}

fn broken(cause: &str) -> Error {
    Error::new(
        Status::CUDA_ERROR_STREAM_CAPTURE_INVALIDATED,
        format_args!("the capture was broken by {cause}"),
    )
}

impl Driver {
    fn graph(&mut self, handle: u64) -> Result<&mut Graph> {
        find(&mut self.graphs, handle, "graph")
    }

    /// A graph whose capture is still good.
    pub(super) fn capturing(&mut self, handle: u64) -> Result<&mut Graph> {
        let graph = self.graph(handle)?;
        match graph.capture.as_ref().map(|capture| capture.broken_by) {
            Some(None) => Ok(graph),
            cause => Err(broken(cause.flatten().unwrap_or("its end"))),
        }
    }

    /// Fails if there are captures that the action `affects`, and breaks them.
    pub(super) fn break_captures(
        &mut self,
        action: &'static str,
        affects: impl Fn(&Capture) -> bool,
    ) -> Result {
        let captures = self.graphs.values_mut().filter_map(|graph| graph.capture.as_mut());
        let mut result = Ok(());
        for capture in captures.filter(|capture| affects(capture)) {
            capture.broken_by.get_or_insert(action);
            let message = format_args!("a capture does not allow {action}");
            result = Err(Error::new(Status::CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, message));
        }
        result
    }

    /// For the calls that CUDA counts as unsafe, by the modes of this thread and of each capture.
    pub(super) fn check_no_capture(&mut self, action: &'static str) -> Result {
        self.break_captures(action, |capture| match (MODE.get(), capture.mode) {
            (RELAXED, _) | (_, RELAXED) => false,
            (GLOBAL, GLOBAL) => true,
            _ => capture.thread == this_thread(),
        })
    }

    pub(super) fn on_last_use(
        &mut self,
        graph: u64,
        action: impl FnOnce() + Send + Sync + 'static,
    ) -> Result {
        self.graph(graph).map(|graph| graph.kept.push(Destructor(Some(Box::new(action))).into()))
    }

    /// The stream's `CUstreamCaptureStatus`, and its graph.
    fn capture_status(&mut self, stream: u64) -> Result<(u32, u64)> {
        let graph = self.stream(stream)?.capture;
        Ok(graph.map_or((0, 0), |graph| (if self.capturing(graph).is_ok() { 1 } else { 2 }, graph)))
    }

    /// Takes references to a user object from the caller, or makes new ones.
    fn references(&mut self, handle: u64, count: u32, are_taken: bool) -> Result<UserObject> {
        let held = find(&mut self.user_objects, handle, "user object")?;
        if !are_taken {
            return Ok(vec![held[0].clone(); count as usize]);
        }
        let taken = held.split_off(held.len().saturating_sub(count as usize));
        self.user_objects.retain(|_, held| !held.is_empty());
        Ok(taken)
    }
}

export! {
    fn cuStreamBeginCapture_v2(driver, stream: u64, mode: u32) {
        let graph = driver.new_handle();
        let stream = driver.stream(stream)?;
        if stream.id == LEGACY {
            let message = "the default stream cannot be captured";
            return Err(Error::new(Status::CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, message));
        }
        if stream.capture.is_some() {
            return Err(Error::new(Status::CUDA_ERROR_ILLEGAL_STATE, "the stream is already being captured"));
        }
        stream.capture = Some(graph);
        let capture = Capture { graph, stream: stream.id, thread: this_thread(), mode, broken_by: None };
        driver.graphs.insert(graph, Graph { capture: Some(capture), ..Graph::default() });
        Ok(())
    }
    fn cuStreamEndCapture(driver, stream: u64, result: Out<u64>) {
        let stream = *driver.stream(stream)?;
        let capture = stream.capture.and_then(|graph| driver.graphs.get_mut(&graph));
        let capture = capture.and_then(|graph| graph.capture.take_if(|c| c.stream == stream.id));
        let Some(Capture { graph, broken_by, .. }) = capture else {
            return Err(Error::new(Status::CUDA_ERROR_ILLEGAL_STATE, "no capture began on this stream"));
        };
        for stream in driver.streams.values_mut() {
            stream.capture.take_if(|joined| *joined == graph);
        }
        let Some(cause) = broken_by else { return give(result, graph) };
        driver.graphs.remove(&graph);
        give(result, 0).and(Err(broken(cause)))
    }
    fn cuStreamIsCapturing(driver, stream: u64, status: Out<u32>) {
        give(status, driver.capture_status(stream)?.0)
    }
    fn cuStreamGetCaptureInfo_v2 | cuStreamGetCaptureInfo_v3(
        driver, stream: u64, status: Out<u32>, id: Out<u64>, graph: Out<u64>, nodes: usize
    ) {
        if nodes != 0 {
            return Err(Error::lacks("asking for a capture's nodes"));
        }
        let (state, handle) = driver.capture_status(stream)?;
        give(status, state).and(give(id, handle)).and(give(graph, handle))
    }
    fn cuThreadExchangeStreamCaptureMode(_, mode: &mut u32) {
        *mode = MODE.replace(*mode);
        Ok(())
    }

    fn cuGraphInstantiateWithFlags | cuGraphClone(driver, copy: Out<u64>, graph: u64) {
        let (graph, handle) = (driver.graph(graph)?.clone(), driver.new_handle());
        driver.graphs.insert(handle, graph);
        give(copy, handle)
    }
    fn cuGraphLaunch(driver, graph: u64, stream: u64) {
        let graph = driver.graph(graph)?.clone();
        driver.submit(stream, move |driver| graph.work.iter().try_for_each(|work| work(driver)))
    }
    fn cuGraphDestroy | cuGraphExecDestroy(driver, graph: u64) {
        remove(&mut driver.graphs, graph, "graph").map(drop)
    }

    fn cuUserObjectCreate(
        driver, object: Out<u64>, data: usize, destroy: extern "C" fn(usize), count: u32
    ) {
        let handle = driver.new_handle();
        let destructor = Arc::new(Destructor(Some(Box::new(move || destroy(data)))));
        driver.user_objects.insert(handle, vec![destructor; count.max(1) as usize]);
        give(object, handle)
    }
    fn cuUserObjectRetain(driver, object: u64, count: u32) {
        let more = driver.references(object, count, false)?;
        find(&mut driver.user_objects, object, "user object").map(|held| held.extend(more))
    }
    fn cuUserObjectRelease(driver, object: u64, count: u32) {
        driver.references(object, count, true).map(drop)
    }
    fn cuGraphRetainUserObject(driver, graph: u64, object: u64, count: u32, flags: u32) {
        driver.graph(graph)?;
        let references = driver.references(object, count, flags & MOVE != 0)?;
        driver.graph(graph).map(|graph| graph.kept.extend(references))
    }
}
