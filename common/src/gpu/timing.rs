//! Device time per launch, free of the host's launch overhead.

use std::num::NonZeroU32;
use std::sync::Arc;

use cudarc::driver::{CudaEvent, CudaGraph, CudaStream, sys};

use super::check::driver_error;
use super::{Check, driver};
use crate::description::{Error, Result};

/// Enough launches to a graph that the cost of starting it hardly shows.
const LAUNCHES_PER_GRAPH: u32 = 20;

/// Microseconds of device time for one call of `launch`, which puts work on `stream`.
///
/// After one call to warm up, the work is captured into a graph, and run `reps` times in all by
/// replaying that. The result is the median over the replays. So `launch` must do the same thing
/// each time, and all that it uses must outlive this call.
///
/// Capture needs a stream from `new_stream`, on a context with cudarc's event tracking off.
pub fn time_launches<T>(
    stream: &Arc<CudaStream>,
    reps: NonZeroU32,
    mut launch: impl FnMut() -> Result<T>,
) -> Result<f64> {
    if stream.context().is_event_tracking() {
        return Err(Error::EventTracking);
    }
    launch()?;
    stream.synchronize().check("running the kernel")?;

    let reps = reps.get();
    let whole_graphs = (LAUNCHES_PER_GRAPH, reps / LAUNCHES_PER_GRAPH);
    let remainder = (reps % LAUNCHES_PER_GRAPH, 1);
    let mut times = Vec::new();
    for (launches, replays) in [whole_graphs, remainder] {
        if launches == 0 || replays == 0 {
            continue;
        }
        let graph = capture(stream, || (0..launches).try_for_each(|_| launch().map(drop)))?;
        for _ in 0..replays {
            times.push(time_replay(stream, graph.as_ref())? / f64::from(launches));
        }
    }
    times.sort_by(f64::total_cmp);
    Ok(times[(times.len() - 1) / 2])
}

fn capture(
    stream: &Arc<CudaStream>,
    record: impl FnOnce() -> Result<()>,
) -> Result<Option<CudaGraph>> {
    let mode = sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL;
    stream.begin_capture(mode).check("cuStreamBeginCapture")?;
    // End the capture even if recording fails, or the stream would stay unusable.
    let recorded = record();
    let graph = stream.end_capture(sys::CUgraphInstantiate_flags(0));
    recorded?;
    let graph = graph.check("cuStreamEndCapture")?;
    graph.iter().try_for_each(CudaGraph::upload).check("cuGraphUpload")?;
    Ok(graph)
}

fn time_replay(stream: &CudaStream, graph: Option<&CudaGraph>) -> Result<f64> {
    // cudarc's default is an event that cannot time.
    let event = || stream.context().new_event(Some(sys::CUevent_flags::CU_EVENT_DEFAULT));
    let (start, stop) = (event().check("cuEventCreate")?, event().check("cuEventCreate")?);
    start.record(stream).check("cuEventRecord")?;
    graph.map(CudaGraph::launch).transpose().check("cuGraphLaunch")?;
    stop.record(stream).check("cuEventRecord")?;
    stop.synchronize().check("running the kernel")?;
    microseconds_between(&start, &stop)
}

/// Built for CUDA 13, cudarc's `elapsed_ms` calls a function that drivers before 12.8 lack.
fn microseconds_between(start: &CudaEvent, stop: &CudaEvent) -> Result<f64> {
    type ElapsedTime = unsafe extern "C" fn(*mut f32, sys::CUevent, sys::CUevent) -> u32;
    let mut milliseconds = 0.0;
    // SAFETY: this is the function's signature, and both events are alive.
    let status = unsafe {
        let elapsed_time = driver::symbol::<ElapsedTime>("cuEventElapsedTime")?;
        elapsed_time(&mut milliseconds, start.cu_event(), stop.cu_event())
    };
    match status {
        0 => Ok(f64::from(milliseconds) * 1000.0),
        code => Err(driver_error("cuEventElapsedTime", code)),
    }
}
