//! A block: its warps, its shared memory and its barriers.

use std::rc::Rc;

use super::{Launch, Warp, each};
use crate::device::Buffer;
use crate::error::{Error, Result, Status};
use crate::program::Action;

pub(super) struct Block<'a> {
    pub(super) number: u64,
    warps: Vec<Warp<'a>>,
    shared: Rc<[Buffer]>,
    barriers: [Barrier; 16],
}

#[derive(Clone, Copy, Default)]
struct Barrier {
    /// How many warps have arrived.
    arrived: u32,
    /// Those of them that wait, one bit each.
    waiting: u32,
    /// How many threads it waits for. 0 is all that have not exited.
    threads: u32,
    votes: [u32; 2],
}

impl<'a> Block<'a> {
    pub(super) fn new(launch: &'a Launch<'a>) -> Self {
        let sizes = [0, launch.shape.shared_bytes as usize].into_iter();
        let shared: Rc<[_]> =
            sizes.chain(launch.program.shared.clone()).map(Buffer::small).collect();
        let warps = (0..launch.shape.threads().div_ceil(32)).map(|i| Warp::new(launch, i, &shared));
        Self { number: 0, warps: warps.collect(), shared, barriers: Default::default() }
    }

    pub(super) fn start(&mut self, number: u64) {
        (self.number, self.barriers) = (number, Default::default());
        self.shared.iter().for_each(Buffer::scramble);
        self.warps.iter_mut().for_each(|warp| warp.start(number));
    }

    /// Runs until the block is done, which gives `true`, or until some of it has spun for a while.
    pub(super) fn take_turn(&mut self) -> Result<bool> {
        self.warps.iter_mut().for_each(|warp| warp.resting = 0);
        while self.warps.iter().any(|warp| warp.ready() != 0) {
            for index in 0..self.warps.len() {
                self.warps[index].run()?;
                self.arrive(index)?;
                self.open_barriers()?;
            }
        }
        match self.warps.iter().find(|warp| warp.alive != 0) {
            None => Ok(true),
            Some(_) if self.warps.iter().any(|warp| warp.resting != 0) => Ok(false),
            Some(first) => {
                let warp = self.warps.iter().find(|warp| warp.meeting != 0).unwrap_or(first);
                let lanes = if warp.meeting != 0 { warp.meeting } else { warp.alive };
                let message = "deadlock: it waits for threads that are waiting somewhere else";
                let error = Error::new(Status::CUDA_ERROR_LAUNCH_FAILED, message);
                Err(warp.blame_waiting(lanes.trailing_zeros() as usize, error))
            }
        }
    }

    /// A warp arrives at a barrier once all its living lanes have, and then counts as 32 threads.
    fn arrive(&mut self, index: usize) -> Result {
        let warp = &mut self.warps[index];
        let is_counted = || self.barriers.iter().any(|barrier| barrier.waiting >> index & 1 == 1);
        if warp.alive == 0 || warp.at_barrier != warp.alive || is_counted() {
            return Ok(());
        }
        let first = warp.alive.trailing_zeros() as usize;
        let Action::Barrier { id, threads, waits, .. } = warp.action_of(first) else {
            return Ok(());
        };
        let Some(barrier) = self.barriers.get_mut(warp.get(*id, first) as u32 as usize) else {
            let error =
                Error::new(Status::CUDA_ERROR_ILLEGAL_INSTRUCTION, "there are only 16 barriers");
            return Err(warp.blame_waiting(first, error));
        };
        barrier.threads = warp.get(*threads, first) as u32;
        barrier.arrived += 1;
        each(warp.alive).for_each(|lane| barrier.votes[!warp.offers[lane] as usize & 1] += 1);
        barrier.waiting |= u32::from(*waits) << index;
        if *waits { Ok(()) } else { warp.release(warp.alive) }
    }

    fn open_barriers(&mut self) -> Result {
        for barrier in self.barriers.iter_mut().filter(|barrier| barrier.arrived != 0) {
            let alive = self.warps.iter().filter(|warp| warp.alive != 0).count() as u32;
            if barrier.arrived >= if barrier.threads == 0 { alive } else { barrier.threads / 32 } {
                let Barrier { waiting, votes, .. } = std::mem::take(barrier);
                for index in each(waiting) {
                    let warp = &mut self.warps[index];
                    warp.votes = votes;
                    warp.release(warp.alive)?;
                }
            }
        }
        Ok(())
    }
}
