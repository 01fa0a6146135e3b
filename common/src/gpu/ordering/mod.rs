//! Keeping work in order across streams and threads, and resources alive until their work is done.
//!
//! Every copy, fill and checked launch goes through [`enqueue`]. That makes the stream wait for the
//! work that must come first, and leaves a mark on each [`Resource`] for the work that comes later
//! and for its drop. cudarc's own builder leaves no mark, so it has the resource *exposed*: its
//! work is then taken to be on the resource's own stream, and its drop waits for the whole device.

mod capture;
mod marks;
mod release;
mod resource;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use arrayvec::ArrayVec;
use cudarc::driver::{CudaEvent, CudaStream};

use capture::Capture;
pub(crate) use capture::refuse_capture;
pub(super) use capture::{OwnCapture, relaxed};
pub(crate) use marks::Access;
use marks::{Mark, StreamId};
pub(crate) use release::{free_postponed, free_without_waiting};
pub(crate) use resource::{Owner, Resource};

use crate::description::Result;

/// Each argument of a launch, and the storage under each.
const MOST_RESOURCES: usize = 64;

/// Has `work` put something on `stream`, in order with all else that touches `uses`.
///
/// While the stream is being captured, `work` is given the capture.
pub(crate) fn enqueue(
    stream: &CudaStream,
    uses: &[(&Arc<Resource>, Access)],
    work: impl FnOnce(Option<&Capture>) -> Result<()>,
) -> Result<()> {
    // A texture itself is only ever read. What the work does to the texels, it does to the storage.
    let mut all = ArrayVec::<_, MOST_RESOURCES>::new();
    for &(resource, access) in uses {
        all.extend(resource.storage().map(|storage| (storage, access)));
        all.push((resource, if resource.storage().is_some() { Access::Read } else { access }));
    }
    let _in_use = all
        .iter()
        .map(|(resource, _)| resource.enter())
        .collect::<Result<ArrayVec<_, MOST_RESOURCES>>>()?;

    if let Some(capture) = Capture::of(stream)? {
        for &(resource, access) in &all {
            resource.join_capture(&capture, access)?;
        }
        return work(Some(&capture));
    }
    let id = StreamId::of(stream)?;
    for &(resource, access) in &all {
        resource.before(stream, id, access)?;
    }
    // Work that failed may have been put on the stream in part, so it is marked too.
    let outcome = work(None);
    if all.is_empty() {
        return outcome;
    }
    let spare = spare_event(&all, id);
    // Work with no mark must be over before anything can be freed.
    let mark = Mark::record(stream, id, spare).inspect_err(|_| _ = stream.synchronize());
    let marked = mark.and_then(|mark| {
        all.iter().for_each(|(resource, access)| resource.add_mark(&mark, *access));
        all.iter().try_for_each(|(resource, access)| resource.after(stream, &mark, *access))
    });
    outcome.and(marked)
}

/// The event that the new mark is about to replace on all of these, if nothing else holds it.
///
/// Moving an event on is never wrong, since the later point covers the earlier work. It would only
/// make another holder wait for work that is not its own.
fn spare_event(all: &[(&Arc<Resource>, Access)], id: StreamId) -> Option<Arc<CudaEvent>> {
    let mut events = all.iter().map(|(resource, access)| resource.last_event(id, *access));
    let first = events.next()??;
    let is_shared = events.all(|event| event.is_some_and(|event| Arc::ptr_eq(&event, &first)));
    (is_shared && Arc::strong_count(&first) == all.len() + 1).then_some(first)
}

/// Nothing under these locks is left half done by a panic.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
