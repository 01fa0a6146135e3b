//! Step 3: the texels of a lookup get their weights, in whole 256ths.

use arrayvec::ArrayVec;

use super::addressing::Pair;

/// One texel of a lookup, by its index in its level. `None` is the border.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tap {
    pub(super) texel: Option<usize>,
    pub(super) weight: u32,
}

/// The taps within one slice of one mip level: what the hardware filters in a single pass.
#[derive(Clone, Debug)]
pub(super) struct Quad {
    pub(super) level: usize,
    pub(super) taps: ArrayVec<Tap, 4>,
}

/// All that a lookup reads: up to two slices in each of up to two levels.
pub(super) type Footprint = ArrayVec<Quad, 4>;

impl Quad {
    /// Four taps in the order (x0, y0), (x1, y0), (x0, y1), (x1, y1).
    ///
    /// The second column and row are read if `x` and `y` say so, which is normally when their
    /// fraction is not 0. A tap whose weight merely rounds to 0 is still read, and its infinity or
    /// NaN reaches the result.
    pub(super) fn new(level: usize, taps: [Tap; 4], [x, y]: [bool; 2]) -> Self {
        let is_read = [true, x, y, x && y];
        let taps = taps.into_iter().zip(is_read).filter_map(|(tap, read)| read.then_some(tap));
        Self { level, taps: taps.collect() }
    }
}

/// The four corners of two pairs, as columns and rows, in the order of [`Quad::new`].
pub(super) fn corners(x: Pair, y: Pair) -> [(Option<usize>, Option<usize>); 4] {
    [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(i, j)| (x.texels[i], y.texels[j]))
}

/// `weight * fraction / 256`, rounded to the nearest.
pub(super) fn part(weight: u32, fraction: u32) -> u32 {
    (weight * fraction + 128) >> 8
}

/// Shares `total` among a quad: first between its columns, then within each.
///
/// Each step rounds one part and gives the rest to the other, so no weight is lost.
pub(super) fn share(total: u32, [x, y]: [u32; 2]) -> [u32; 4] {
    let right = part(total, x);
    let left = total - right;
    let (top_left, bottom_right) = (part(left, 256 - y), part(right, y));
    [top_left, right - bottom_right, left - top_left, bottom_right]
}
