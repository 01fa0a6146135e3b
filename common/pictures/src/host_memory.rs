//! Refuses work that would not fit in RAM. Linux grants the allocation and kills the process later.

use anyhow::{Result, ensure};
use bytesize::ByteSize;
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

/// Fails unless the host has `bytes` of memory to spare, within the limits of this process's
/// control groups and of `ulimit`.
pub fn ensure_host_memory(bytes: u128) -> Result<()> {
    available().map_or(Ok(()), |available| ensure_fits("host", bytes, available))
}

/// Fails, with the shortfall, unless `bytes` fit in what is `available` of the memory of `place`.
pub fn ensure_fits(place: &str, bytes: u128, available: u64) -> Result<()> {
    let bytes = u64::try_from(bytes).unwrap_or(u64::MAX);
    let [needs, has, short] = [bytes, available, bytes.saturating_sub(available)].map(ByteSize);
    ensure!(
        bytes <= available,
        "this needs {needs} of {place} memory, and {has} is available, which is {short} short: \
         use a smaller size"
    );
    Ok(())
}

/// `None` on a platform that sysinfo cannot read.
fn available() -> Option<u64> {
    #[cfg(unix)]
    let ulimits = ulimits::read();
    let (mut system, id) = (System::new().ok()?, sysinfo::get_current_pid().ok()?);
    system.refresh_memory();
    let memory = ProcessRefreshKind::nothing().without_tasks().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, memory);
    let process = system.process(id)?;
    // Not `free_memory`, which counts the page cache as taken.
    let in_group =
        process.cgroup_limits().map(|group| group.total_memory.saturating_sub(group.rss));
    let room = system.available_memory().min(in_group.unwrap_or(u64::MAX));
    #[cfg(unix)]
    let room = room.min(ulimits::room(ulimits, process));
    (system.total_memory() > 0).then_some(room)
}

/// Past `ulimit -v` or `ulimit -d`, an ordinary `Vec` aborts.
#[cfg(unix)]
mod ulimits {
    use std::error::Error;
    use std::hint::black_box;
    use std::sync::LazyLock;

    use rlimit::Resource;

    /// Kept back for the small allocations that nobody counts.
    const RESERVE: u64 = 16 << 20;

    /// The address space that a thread takes: its stack, and the heap that glibc reserves for it.
    const BYTES_PER_THREAD: u64 = 66 << 20;

    /// The two limits. Under one, rayon's threads are started first so that they are counted.
    pub(super) fn read() -> [u64; 2] {
        static LIMITS: LazyLock<[u64; 2]> = LazyLock::new(|| {
            let limits = [Resource::AS, Resource::DATA].map(|r| r.get_soft().unwrap_or(u64::MAX));
            let least = limits[0].min(limits[1]);
            if least == rlimit::INFINITY || start_workers(least) { limits } else { [0; 2] }
        });
        *LIMITS
    }

    pub(super) fn room([address_space, data]: [u64; 2], process: &sysinfo::Process) -> u64 {
        let room = address_space.saturating_sub(process.virtual_memory());
        room.min(data.saturating_sub(process.memory())).saturating_sub(RESERVE)
    }

    /// Keeps them to a quarter of `limit`. Left to start by itself, rayon panics for want of room.
    fn start_workers(limit: u64) -> bool {
        let most = (limit / 4 / BYTES_PER_THREAD).max(1) as usize;
        let is_tight = std::thread::available_parallelism().is_ok_and(|cores| cores.get() > most);
        // 0 leaves the choice to rayon.
        let builder = rayon::ThreadPoolBuilder::new().num_threads(if is_tight { most } else { 0 });
        // An error with no cause says that the pool is running already.
        let started = builder.build_global().err().is_none_or(|error| error.source().is_none());
        if started {
            rayon::broadcast(|_| black_box(Box::new(0)));
        }
        started
    }
}
