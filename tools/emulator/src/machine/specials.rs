//! The registers that tell a thread where it is.

use super::Warp;
use crate::device::card;

/// Gives the value for one lane.
pub(crate) type Special = fn(&Warp, usize) -> u32;

pub(crate) const SPECIALS: &[(&str, Special)] = &[
    ("%tid.x", |warp, lane| warp.threads[lane][0]),
    ("%tid.y", |warp, lane| warp.threads[lane][1]),
    ("%tid.z", |warp, lane| warp.threads[lane][2]),
    ("%ntid.x", |warp, _| warp.launch.shape.block[0]),
    ("%ntid.y", |warp, _| warp.launch.shape.block[1]),
    ("%ntid.z", |warp, _| warp.launch.shape.block[2]),
    ("%ctaid.x", |warp, _| warp.block[0]),
    ("%ctaid.y", |warp, _| warp.block[1]),
    ("%ctaid.z", |warp, _| warp.block[2]),
    ("%nctaid.x", |warp, _| warp.launch.shape.grid[0]),
    ("%nctaid.y", |warp, _| warp.launch.shape.grid[1]),
    ("%nctaid.z", |warp, _| warp.launch.shape.grid[2]),
    ("%laneid", |_, lane| lane as u32),
    ("%lanemask_eq", |_, lane| 1 << lane),
    ("%lanemask_lt", |_, lane| !(!0 << lane)),
    ("%lanemask_le", |_, lane| !(!1 << lane)),
    ("%lanemask_ge", |_, lane| !0 << lane),
    ("%lanemask_gt", |_, lane| !1 << lane),
    ("%warpid", |warp, _| warp.index),
    ("%nwarpid", |_, _| card::THREADS_PER_MULTIPROCESSOR / 32),
    ("%smid", |warp, _| warp.block[0] % card::MULTIPROCESSORS),
    ("%nsmid", |_, _| card::MULTIPROCESSORS),
    ("%dynamic_smem_size", |warp, _| warp.launch.shape.shared_bytes),
    ("%total_smem_size", |warp, _| {
        warp.launch.shape.shared_bytes + warp.launch.program.shared.iter().sum::<usize>() as u32
    }),
    // Cooperative groups find the grid's barrier through these two.
    ("%envreg1", |warp, _| (warp.launch.grid_barrier >> 32) as u32),
    ("%envreg2", |warp, _| warp.launch.grid_barrier as u32),
];
