//! Refuses work that would not fit in RAM. Linux grants the allocation and kills the process later.

use anyhow::{Result, ensure};
use sysinfo::System;

/// Fails unless the host has `bytes` of memory to spare, within any container limit.
pub(super) fn ensure_host_memory(bytes: u128) -> Result<()> {
    let Ok(mut system) = System::new() else { return Ok(()) };
    system.refresh_memory();
    let mut available = system.available_memory();
    if let Some(container) = system.cgroup_limits() {
        // Not `free_memory`, which counts the page cache as taken.
        available = available.min(container.total_memory.saturating_sub(container.rss));
    }
    // A platform that sysinfo cannot read reports no memory at all.
    let unknown = system.total_memory() == 0;
    ensure!(
        unknown || bytes <= available.into(),
        "this needs {:.1} GiB of host memory, and {:.1} GiB is available: use a smaller size",
        gibibytes(bytes),
        gibibytes(available.into()),
    );
    Ok(())
}

pub(super) fn gibibytes(bytes: u128) -> f64 {
    bytes as f64 / f64::from(1 << 30)
}
