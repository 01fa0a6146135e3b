//! Refuses work that would not fit in RAM. Linux grants the allocation and kills the process later.

use std::hint::black_box;
use std::sync::OnceLock;
use std::{fs, thread};

use anyhow::{Result, ensure};
use sysinfo::System;

/// Under a `ulimit`, this is kept back for the small allocations that nobody counts.
const RESERVE: u64 = 16 << 20;

/// The address space that a thread takes: its stack, and the heap that glibc reserves for it.
const BYTES_PER_THREAD: u64 = 66 << 20;

/// Fails unless the host has `bytes` of memory to spare, within any container limit or `ulimit`.
pub(super) fn ensure_host_memory(bytes: u128) -> Result<()> {
    let Some(available) = free_memory().into_iter().chain(room_under_ulimits()).min() else {
        return Ok(());
    };
    ensure_fits("host", bytes, available.into())
}

pub(super) fn ensure_fits(place: &str, bytes: u128, available: u128) -> Result<()> {
    ensure!(
        bytes <= available,
        "this needs {} of {place} memory, and {} is available, which is {} short: use a smaller size",
        in_units(bytes),
        in_units(available),
        in_units(bytes - available),
    );
    Ok(())
}

/// A number of bytes, in the largest unit that it fills.
fn in_units(bytes: u128) -> String {
    let units = [(40, "TiB"), (30, "GiB"), (20, "MiB"), (10, "KiB")];
    match units.into_iter().find(|(bits, _)| bytes >> bits > 0) {
        Some((bits, unit)) => format!("{:.1} {unit}", bytes as f64 / 2_f64.powi(bits)),
        None => format!("{bytes} bytes"),
    }
}

fn free_memory() -> Option<u64> {
    let mut system = System::new().ok()?;
    system.refresh_memory();
    let mut available = system.available_memory();
    if let Some(container) = system.cgroup_limits() {
        // Not `free_memory`, which counts the page cache as taken.
        available = available.min(container.total_memory.saturating_sub(container.rss));
    }
    // A platform that sysinfo cannot read reports no memory at all.
    (system.total_memory() > 0).then_some(available)
}

/// What `ulimit -v` and `ulimit -d` leave, on Linux. Past them, an ordinary `Vec` aborts.
fn room_under_ulimits() -> Option<u64> {
    let room = |(limit, usage)| {
        let limit = number_after(limit, "/proc/self/limits")?;
        if !start_workers(limit) {
            return Some(0);
        }
        let used = 1024 * number_after(usage, "/proc/self/status")?;
        Some(limit.saturating_sub(used + RESERVE))
    };
    [("Max address space", "VmSize:"), ("Max data size", "VmData:")]
        .into_iter()
        .flat_map(room)
        .min()
}

/// Starts rayon's threads, so that their memory is counted, and keeps them to a quarter of `limit`.
/// Left to start by itself, rayon also panics if there is no room for them.
fn start_workers(limit: u64) -> bool {
    static STARTED: OnceLock<bool> = OnceLock::new();
    *STARTED.get_or_init(|| {
        let most = (limit / 4 / BYTES_PER_THREAD).max(1) as usize;
        let is_tight = thread::available_parallelism().is_ok_and(|cores| cores.get() > most);
        // 0 leaves the choice to rayon.
        let builder = rayon::ThreadPoolBuilder::new().num_threads(if is_tight { most } else { 0 });
        // An error with no cause says that the pool is running already.
        let pool = builder.build_global();
        let started = pool.err().is_none_or(|error| std::error::Error::source(&error).is_none());
        if started {
            rayon::broadcast(|_| black_box(Box::new(0)));
        }
        started
    })
}

fn number_after(label: &str, file: &str) -> Option<u64> {
    let text = fs::read(file).ok()?;
    String::from_utf8_lossy(&text).split_once(label)?.1.split_whitespace().next()?.parse().ok()
}
