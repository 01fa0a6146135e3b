//! The words for a status. They are how an explanation reaches the caller's error.

use std::collections::BTreeMap;
use std::ffi::{CString, c_char};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{Out, give};
use crate::error::{Result, Status};

struct Words {
    /// The name and the latest message of each status that has been returned.
    latest: BTreeMap<u32, [&'static CString; 2]>,
    /// Callers may keep the pointers, so each text stays for good.
    kept: BTreeMap<String, &'static CString>,
}

fn words() -> MutexGuard<'static, Words> {
    static WORDS: Mutex<Words> =
        Mutex::new(Words { latest: BTreeMap::new(), kept: BTreeMap::new() });
    WORDS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn report(result: Result) -> Status {
    let Err(error) = result else { return Status::CUDA_SUCCESS };
    let mut words = words();
    let texts = [format!("{:?}", error.status), error.message.into()].map(|text| {
        let keep =
            |text: &String| &*Box::leak(Box::new(CString::new(text.as_str()).unwrap_or_default()));
        *words.kept.entry(text).or_insert_with_key(keep)
    });
    words.latest.insert(error.status as u32, texts);
    error.status
}

fn describe(status: u32, which: usize, place: Out<*const c_char>) -> Status {
    let text = match words().latest.get(&status) {
        Some(texts) => texts[which].as_c_str(),
        None if status == 0 => [c"CUDA_SUCCESS", c"no error"][which],
        None => return Status::CUDA_ERROR_INVALID_VALUE,
    };
    give(place, text.as_ptr()).map_or(Status::CUDA_ERROR_INVALID_VALUE, |()| Status::CUDA_SUCCESS)
}

// SAFETY: nothing else in this library has a driver function's name.
#[unsafe(no_mangle)]
extern "C" fn cuGetErrorName(status: u32, name: Out<*const c_char>) -> Status {
    describe(status, 0, name)
}

// SAFETY: as above.
#[unsafe(no_mangle)]
extern "C" fn cuGetErrorString(status: u32, text: Out<*const c_char>) -> Status {
    describe(status, 1, text)
}
