//! The functions that `libcuda` exports.
//!
//! One lock covers them all, and each finishes its work before it returns. So streams and events
//! have nothing to wait for.
//!
//! A trailing argument that a function ignores is left out, which the C calling convention allows.
//! Handles are `u64`, and a pointer to one value is a reference, which has the same layout.

mod arrays;
mod contexts;
mod copies;
mod graphs;
mod lacking;
mod launches;
mod memory;
mod modules;
mod statuses;
mod streams;
mod textures;

use std::cell::Cell;
use std::collections::HashMap;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{LazyLock, Mutex, PoisonError};

use common::cudarc::driver::sys;

use crate::device::{Array, Memory, Texture};
use crate::error::{Error, Result, Status};
use crate::program::Module;

#[derive(Default)]
struct Driver {
    last_handle: u64,
    memory: Memory,
    contexts: HashMap<u64, contexts::Context>,
    modules: HashMap<u64, Module>,
    functions: HashMap<u64, modules::Function>,
    arrays: HashMap<u64, Array>,
    chains: HashMap<u64, Array>,
    textures: HashMap<u64, Texture>,
    surfaces: HashMap<u64, Array>,
    /// What each texture and surface was made from.
    resources: HashMap<u64, textures::Resource>,
    streams: HashMap<u64, streams::Stream>,
    events: HashMap<u64, streams::Event>,
    /// Those being captured, finished ones, and executable ones.
    graphs: HashMap<u64, graphs::Graph>,
    user_objects: HashMap<u64, graphs::UserObject>,
}

impl Driver {
    /// No two things ever get the same one. The gap leaves room for a chain's levels.
    fn new_handle(&mut self) -> u64 {
        self.last_handle += 0x100;
        self.last_handle
    }
}

fn find<'a, T>(table: &'a mut HashMap<u64, T>, handle: u64, kind: &str) -> Result<&'a mut T> {
    table.get_mut(&handle).ok_or_else(|| dead(handle, kind))
}

fn remove<T>(table: &mut HashMap<u64, T>, handle: u64, kind: &str) -> Result<T> {
    table.remove(&handle).ok_or_else(|| dead(handle, kind))
}

fn dead(handle: u64, kind: &str) -> Error {
    let message =
        format_args!("{handle:#x} is a dead handle: no {kind} has it, or that was destroyed");
    Error::new(Status::CUDA_ERROR_INVALID_HANDLE, message)
}

/// Where a function writes a result. The caller may pass null for one that it does not want.
type Out<'a, T> = Option<&'a mut std::mem::MaybeUninit<T>>;

fn give<T>(place: Out<T>, value: T) -> Result {
    if let Some(place) = place {
        place.write(value);
    }
    Ok(())
}

/// Runs the body of an exported function.
fn enter(body: impl FnOnce(&mut Driver) -> Result) -> sys::CUresult {
    static DRIVER: LazyLock<Mutex<Driver>> = LazyLock::new(Mutex::default);
    thread_local!(static IS_INSIDE: Cell<bool> = const { Cell::new(false) });
    if IS_INSIDE.replace(true) {
        let message = "a host function may not call CUDA";
        return statuses::report(Err(Error::new(Status::CUDA_ERROR_NOT_PERMITTED, message)));
    }
    let mut driver = DRIVER.lock().unwrap_or_else(PoisonError::into_inner);
    let result = panic::catch_unwind(AssertUnwindSafe(|| body(&mut driver)));
    IS_INSIDE.set(false);
    let bug =
        || Err(Error::new(Status::CUDA_ERROR_UNKNOWN, "the emulator has a bug, and panicked"));
    statuses::report(result.unwrap_or_else(|_| bug()))
}

/// Exports each function under all of its names. Its first argument is the locked [`Driver`].
macro_rules! export {
    ($(fn $($name:ident)|+ ($($arguments:tt)*) $body:block)*) => {
        $(export!([$($name)+] ($($arguments)*) $body);)*
    };
    ([$($name:ident)+] $arguments:tt $body:block) => {
        $(export!($name $arguments $body);)+
    };
    ($name:ident($driver:pat_param $(, $argument:tt: $type:ty)* $(,)?) $body:block) => {
        // SAFETY: nothing else in this library has a driver function's name.
        #[unsafe(no_mangle)]
        extern "C" fn $name($($argument: $type),*) -> $crate::error::Status {
            $crate::driver::enter(|$driver| $body)
        }
    };
}
use export;
