//! From an address to the bytes behind it, or to a fault.
//!
//! Each shared variable and each frame's locals are a segment, far from the next. So an index that
//! runs off one is caught, where on a GPU it would reach a neighbour.

use super::Warp;
use crate::device::{Buffer, Origin, describe_miss};
use crate::error::{Error, Result, Status};
use crate::program::Source;
use crate::ptx::Space;

/// The distance between segments. Shared addresses must fit 32 bits.
pub(crate) const SEGMENT: u64 = 1 << 21;

/// Each space but the global one has a window this large among the generic addresses.
const WINDOW: u64 = 1 << 44;
const WINDOWS: [Space; 3] = [Space::Shared, Space::Local, Space::Parameter];
const FIRST_WINDOW: u64 = 0xFFFF_0000_0000_0000;

pub(crate) fn window(space: Option<Space>) -> u64 {
    let index = WINDOWS.iter().position(|&windowed| Some(windowed) == space);
    index.map_or(0, |index| FIRST_WINDOW + index as u64 * WINDOW)
}

#[inline]
pub(crate) fn generic(space: Option<Space>, address: u64) -> u64 {
    // The address may have been worked out in a 32-bit register.
    let address = if space == Some(Space::Shared) { address & 0xFFFF_FFFF } else { address };
    address.wrapping_add(window(space))
}

#[inline]
fn split(address: u64) -> (Space, u64) {
    match WINDOWS.get((address.wrapping_sub(FIRST_WINDOW) / WINDOW) as usize) {
        Some(&space) => (space, address % WINDOW),
        None => (Space::Global, address),
    }
}

impl Warp<'_> {
    /// The buffer that holds `bytes` at an address, and where in it they start.
    #[inline(always)]
    pub(crate) fn access(
        &self,
        lane: usize,
        space: Option<Space>,
        address: Source,
        bytes: usize,
        verb: &str,
    ) -> Result<(&Buffer, usize)> {
        let address = self.get(address, lane);
        let (space, address) = match space {
            None => split(address),
            Some(Space::Shared) => (Space::Shared, address & 0xFFFF_FFFF),
            Some(space) => (space, address),
        };
        match self.locate(lane, space, address, bytes) {
            Some((buffer, at)) if buffer.holds(at, bytes) && address & (bytes as u64 - 1) == 0 => {
                Ok((buffer, at as usize))
            }
            _ => Err(self.blame(lane, self.explain(lane, space, address, bytes, verb))),
        }
    }

    pub(crate) fn space_of(&self, address: u64) -> Space {
        let is_constant =
            || self.launch.memory.nearest(address).is_some_and(|a| a.origin == Origin::Constant);
        match split(address).0 {
            Space::Global if is_constant() => Space::Constant,
            space => space,
        }
    }

    /// The buffer that is nearest to an address, and the offset from its start.
    #[inline(always)]
    fn locate(
        &self,
        lane: usize,
        space: Space,
        address: u64,
        bytes: usize,
    ) -> Option<(&Buffer, i64)> {
        let segment = address.wrapping_add(SEGMENT / 2) / SEGMENT;
        let (buffer, start) = match space {
            Space::Shared => (self.shared.get(segment as usize)?, segment * SEGMENT),
            Space::Local => (self.stacks[lane].segments.get(segment as usize)?, segment * SEGMENT),
            Space::Parameter => (self.launch.parameters, 0),
            _ => {
                let memory = self.launch.memory;
                let last = self.last_allocation.get().filter(|last| last.contains(address));
                let found = last.or_else(|| memory.nearest(address))?;
                self.last_allocation.set(Some(found));
                if found.origin == Origin::Heap && !memory.heap.has_block(address, bytes) {
                    return None;
                }
                (&found.buffer, found.address)
            }
        };
        Some((buffer, address.wrapping_sub(start) as i64))
    }

    fn explain(&self, lane: usize, space: Space, address: u64, bytes: usize, verb: &str) -> Error {
        let what = match space {
            Space::Shared if address < 3 * SEGMENT / 2 => "the dynamic shared memory",
            Space::Shared => "the shared variable",
            Space::Local => "the function's local memory",
            Space::Parameter => "the parameter list",
            _ => "the allocation",
        };
        let access = format!("{bytes}-byte {verb}");
        let message = match self.locate(lane, space, address, bytes) {
            Some((buffer, at)) if buffer.holds(at, bytes) => {
                let message = format!("{access} at byte {at} of {what} is misaligned");
                return Error::new(Status::CUDA_ERROR_MISALIGNED_ADDRESS, message);
            }
            Some((buffer, at)) => format!("{access} {}", describe_miss(at, buffer.len(), what)),
            None => format!(
                "{access} at {address:#x} is out of bounds: nothing is allocated there, or it was freed"
            ),
        };
        Error::new(Status::CUDA_ERROR_ILLEGAL_ADDRESS, message)
    }
}
