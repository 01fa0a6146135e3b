//! The latest accesses to each piece of a buffer, and which of them a new access may race with.
//!
//! A piece remembers its last store and two other accesses. That can miss a race, but it
//! never makes one up.
//!
//! Reads and stores note themselves first, and then look for each other. So if two cores make them
//! at the same moment, at least one sees the other.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize, fence};
use std::sync::{Arc, Mutex, PoisonError};

use super::order::{BlockOrder, FLAG, Stamp, THREAD_SHIFT};
use super::sites::{Site, Use};
use crate::device::Paged;
use crate::machine::{Access, Lanes, each};

const PIECES: usize = 512;

struct Writes {
    /// Keeps a stamp and its value together. Reads need only the stamp.
    lock: Mutex<()>,
    /// The flag says that several threads stored this value.
    stamps: [AtomicU64; PIECES],
    values: [AtomicU32; PIECES],
}

impl Default for Writes {
    fn default() -> Self {
        let (stamps, values) =
            ([const { AtomicU64::new(0) }; PIECES], [const { AtomicU32::new(0) }; PIECES]);
        Self { lock: Mutex::new(()), stamps, values }
    }
}

/// Reads, and with the flag atomics.
struct Others([[AtomicU64; 2]; PIECES]);

impl Default for Others {
    fn default() -> Self {
        Self([const { [AtomicU64::new(0), AtomicU64::new(0)] }; PIECES])
    }
}

/// One piece of each lane's bytes.
#[derive(Clone, Copy)]
struct Pieces<'a> {
    access: &'a Access<'a>,
    shift: u32,
    part: usize,
}

impl Pieces<'_> {
    #[inline(always)]
    fn of(self, lane: usize) -> usize {
        (self.access.offsets[lane] >> self.shift) + self.part
    }
}

impl Others {
    /// Notes a read or an atomic. It stops at the first lane that is on another page than the
    /// first of all, and gives the lanes that are left.
    #[inline(never)]
    fn add(
        &self,
        now: Now,
        pieces: Pieces,
        lanes: Lanes,
        is_remembered: bool,
        suspect: &mut dyn FnMut(usize, Stamp),
    ) -> Lanes {
        let start = pieces.of(lanes.trailing_zeros() as usize) / PIECES * PIECES;
        for lane in each(lanes) {
            let Some(slots) = self.0.get(pieces.of(lane).wrapping_sub(start)) else {
                return lanes & Lanes::MAX << lane;
            };
            let (own, first, second) =
                (now.of(lane), slots[0].load(Relaxed), slots[1].load(Relaxed));
            if (first | second | own) & FLAG != 0 {
                Self::check_mixed(now, lane, [first, second], suspect);
            }
            if !is_remembered {
                continue;
            }
            // The further apart the two are, the less likely it is that a write follows both.
            if now.supersedes(first, own) {
                slots[0].store(own, Relaxed);
            } else if now.distance(own, first) > now.distance(second, first)
                || now.supersedes(second, own)
            {
                slots[1].store(own, Relaxed);
            }
        }
        0
    }

    /// Reads get on with each other, and so do atomics, but not one with the other.
    #[cold]
    fn check_mixed(
        now: Now,
        lane: usize,
        others: [Stamp; 2],
        suspect: &mut dyn FnMut(usize, Stamp),
    ) {
        for other in others {
            if (other ^ now.stamp) & FLAG != 0 && now.is_open(other, now.of(lane)) {
                suspect(lane, other);
            }
        }
    }
}

/// The access that a warp is making, as the earlier ones are compared with it.
#[derive(Clone, Copy)]
pub(super) struct Now {
    /// The first lane's.
    stamp: Stamp,
    identity: Stamp,
    /// The stamps that are sure to come before it: the first, and how many.
    settled: [Stamp; 2],
    settled_in_warp: Stamp,
    is_shared: bool,
}

impl Now {
    #[inline]
    pub(super) fn new(
        order: &BlockOrder,
        warp: usize,
        site: usize,
        is_shared: bool,
    ) -> Option<Self> {
        let [first, end] = order.settled();
        // Shared memory still has the stamps of earlier blocks, which are all lower.
        let first = if is_shared { 0 } else { first };
        Some(Self {
            stamp: order.stamp(warp, site)?,
            identity: order.identity(),
            settled: [first, end - first],
            settled_in_warp: order.settled_in(warp),
            is_shared,
        })
    }

    #[inline(always)]
    fn of(&self, lane: usize) -> Stamp {
        self.stamp | (lane as u64) << THREAD_SHIFT
    }

    /// Shows the other cores what this access has noted. Shared memory is used by only one.
    #[inline(always)]
    fn publish(&self) {
        if !self.is_shared {
            fence(SeqCst);
        }
    }

    #[inline(always)]
    fn is_settled(&self, earlier: Stamp) -> bool {
        (earlier.wrapping_sub(self.settled[0]) < self.settled[1]) | (earlier == 0)
    }

    /// 0 for one thread, and then more within a warp, within a block and between blocks.
    #[inline(always)]
    fn distance(&self, a: Stamp, b: Stamp) -> u64 {
        (a ^ b) & self.identity
    }

    #[inline(always)]
    fn is_open(&self, earlier: Stamp, own: Stamp) -> bool {
        !self.is_settled(earlier) && self.distance(earlier, own) != 0
    }

    /// Whether `own` stands for an earlier access well enough to take its place.
    #[inline(always)]
    fn supersedes(&self, earlier: Stamp, own: Stamp) -> bool {
        let distance = self.distance(earlier, own);
        self.is_settled(earlier)
            || (distance == 0 && (earlier ^ own) & FLAG == 0)
            || (distance < 32 << THREAD_SHIFT && earlier < self.settled_in_warp)
    }
}

pub(super) struct Shadow {
    /// A piece has `1 << shift` bytes.
    shift: u32,
    writes: Paged<Writes>,
    /// 0 until the first write. In shared memory it is the latest, which spares most reads a look.
    latest_write: AtomicU64,
    others: Paged<Others>,
    /// The bytes that the launch may still spend. After that, new pages go unchecked.
    budget: Arc<AtomicUsize>,
}

impl Shadow {
    pub(super) fn new(bytes: usize, grain: usize, budget: Arc<AtomicUsize>) -> Self {
        let pages = bytes.div_ceil(grain * PIECES);
        Self {
            shift: grain.ilog2(),
            writes: Paged::new(pages),
            latest_write: AtomicU64::new(0),
            others: Paged::new(pages),
            budget,
        }
    }

    #[inline(always)]
    fn page<'p, T: Default>(&self, pages: &'p Paged<T>, number: usize) -> Option<&'p T> {
        let spend = |left: usize| left.checked_sub(size_of::<T>());
        pages.get(number).or_else(|| {
            self.budget.try_update(Relaxed, Relaxed, spend).ok()?;
            Some(pages.get_or_make(number))
        })
    }

    /// Any access but a store, by some of its `lanes`. `suspect` gets a lane, and an access
    /// that it may race with.
    pub(super) fn read(
        &self,
        now: Now,
        access: &Access,
        lanes: Lanes,
        site: &Site,
        suspect: &mut dyn FnMut(usize, Stamp),
    ) {
        let (usage, is_remembered) = (site.usage, !site.may_be_hoisted);
        let now = Now { stamp: now.stamp | Stamp::from(usage.releases()), ..now };
        // A third lane in a row at one address can show nothing that the first two did not.
        let telling = || {
            let repeats = if is_remembered { access.following(0) } else { 0 };
            lanes & !(repeats & repeats << 1)
        };
        for part in 0..(access.bytes >> self.shift).max(1) {
            let pieces = Pieces { access, shift: self.shift, part };
            let is_covered = |lane: u32| self.has_two_readers(now, pieces.of(lane as usize % 32));
            // Warps mostly read what others have read, so the two ends stand for the lanes between.
            if usage.releases() || !is_covered(lanes.trailing_zeros()) || !is_covered(lanes.ilog2())
            {
                let mut rest = telling();
                while let Some(first) = each(rest).next() {
                    rest = match self.page(&self.others, pieces.of(first) / PIECES) {
                        Some(others) => others.add(now, pieces, rest, is_remembered, suspect),
                        None => rest & (rest - 1),
                    };
                }
                now.publish();
            }
            let latest = self.latest_write.load(Relaxed);
            if latest != 0 && !(now.is_shared && now.is_settled(latest)) {
                self.check_writes(now, pieces, telling(), usage == Use::Lookup, suspect);
            }
        }
    }

    /// Whether two warps have read a piece since the last barrier. Any write then races with one.
    #[inline(always)]
    fn has_two_readers(&self, now: Now, piece: usize) -> bool {
        let Some(page) = self.others.get(piece / PIECES) else { return false };
        let [first, second] = page.0[piece % PIECES].each_ref().map(|slot| slot.load(Relaxed));
        let are_open = !now.is_settled(first) && !now.is_settled(second);
        are_open
            && (first | second) & FLAG == 0
            && now.distance(first, second) >= 32 << THREAD_SHIFT
    }

    /// Looks for writes that a read or an atomic may race with.
    #[inline(never)]
    fn check_writes(
        &self,
        now: Now,
        pieces: Pieces,
        lanes: Lanes,
        is_lookup: bool,
        suspect: &mut dyn FnMut(usize, Stamp),
    ) {
        for lane in each(lanes) {
            let Some(page) = self.writes.get(pieces.of(lane) / PIECES) else { continue };
            let write = page.stamps[pieces.of(lane) % PIECES].load(Relaxed);
            // No barrier makes a write visible to a texture.
            let is_open = if is_lookup { write != 0 } else { !now.is_settled(write) };
            if is_open && now.distance(write, now.of(lane)) != 0 && write & FLAG == 0 {
                suspect(lane, write);
            }
        }
    }

    /// A store. `value` gives what a lane stores in some bytes, by their start and number.
    #[inline(never)]
    pub(super) fn write(
        &self,
        now: Now,
        access: &Access,
        value: impl Fn(usize, usize, usize) -> u32,
        suspect: &mut dyn FnMut(usize, Stamp),
    ) {
        if now.is_shared || self.latest_write.load(Relaxed) == 0 {
            self.latest_write.store(now.stamp, Relaxed);
        }
        for part in 0..access.bytes >> self.shift {
            let pieces = Pieces { access, shift: self.shift, part };
            let value = |lane| value(lane, part << self.shift, 1 << self.shift);
            let noted = self.add_writes(now, pieces, value, suspect);
            now.publish();
            for lane in each(noted) {
                let Some(page) = self.others.get(pieces.of(lane) / PIECES) else { continue };
                for other in &page.0[pieces.of(lane) % PIECES] {
                    let other = other.load(Relaxed);
                    if now.is_open(other, now.of(lane)) {
                        suspect(lane, other);
                    }
                }
            }
        }
    }

    /// Notes a store, and compares it with the last. Gives the lanes that do not merely repeat
    /// another thread's value.
    #[inline(always)]
    fn add_writes(
        &self,
        now: Now,
        pieces: Pieces,
        value: impl Fn(usize) -> u32,
        suspect: &mut dyn FnMut(usize, Stamp),
    ) -> Lanes {
        let (mut number, mut writes, mut noted) = (usize::MAX, None, 0);
        for lane in each(pieces.access.lanes) {
            let (own, piece) = (now.of(lane), pieces.of(lane));
            if piece / PIECES != number {
                // The old lock goes first, or two cores could wait for each other.
                drop(writes.take());
                number = piece / PIECES;
                let page = self.page(&self.writes, number);
                writes = page.map(|p| (p, p.lock.lock().unwrap_or_else(PoisonError::into_inner)));
            }
            let Some((page, _lock)) = &writes else { continue };
            let (stamp, stored) = (&page.stamps[piece % PIECES], &page.values[piece % PIECES]);
            let (last, new) = (stamp.load(Relaxed), value(lane));
            let is_open = now.is_open(last, own);
            // A barrier settles only this block's share of the threads that stored the value.
            let has_many = last & FLAG != 0 && !(now.is_shared && now.is_settled(last));
            if (is_open || has_many) && stored.load(Relaxed) == new {
                stamp.store(last | FLAG, Relaxed);
                continue;
            }
            if is_open {
                suspect(lane, last);
            }
            stamp.store(own, Relaxed);
            stored.store(new, Relaxed);
            noted |= 1 << lane;
        }
        noted
    }
}
