//! Runs a launch: `grid` spreads blocks over the cores, `block` takes its warps in turn, and `warp`
//! steps through the program for all the lanes that are at the same place.

mod block;
mod calls;
mod grid;
mod spaces;
mod specials;
mod warp;

pub(crate) use calls::FUNCTIONS;
pub(crate) use grid::{Launch, Shape};
pub(crate) use spaces::{SEGMENT, generic, window};
pub(crate) use specials::{SPECIALS, Special};
pub(crate) use warp::Warp;

/// A set of a warp's lanes, one bit each.
pub(crate) type Lanes = u32;

pub(crate) fn each(mut lanes: Lanes) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (lanes != 0).then_some(lanes.trailing_zeros() as usize);
        lanes &= lanes.wrapping_sub(1);
        lane
    })
}
