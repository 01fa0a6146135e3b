//! Step 2: a coordinate becomes the texels that it touches along one axis.

use super::coordinates::{Fixed, POSITION_BITS, Scale};
use crate::description::Address;

/// How many channels into its mip level a texel starts. The axes' offsets add up to it.
pub(super) type Offset = usize;

/// The border lies past the end of every level, whatever the other axes add.
pub(super) const BORDER: Offset = Offset::MAX;

/// Two neighbours along an axis.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pair {
    pub(super) texels: [Offset; 2],
    /// The weight of the second, in 256ths.
    pub(super) fraction: u32,
}

impl Pair {
    /// One texel with all the weight.
    #[inline]
    pub(super) fn only(texel: Offset) -> Self {
        Self { texels: [texel; 2], fraction: 0 }
    }
}

/// One axis of one mip level.
#[derive(Clone, Copy, Debug)]
pub(super) struct Axis {
    pub(super) length: usize,
    pub(super) scale: Scale,
    /// The offset from one texel to the next.
    pub(super) stride: Offset,
    pub(super) address: Address,
}

impl Axis {
    /// The texel that the coordinate falls in.
    #[inline(always)]
    pub(super) fn nearest(&self, coordinate: Fixed) -> Offset {
        self.texel(self.scale.position(coordinate) >> POSITION_BITS)
    }

    /// The two texels whose centres lie on either side of the coordinate.
    #[inline(always)]
    pub(super) fn around(&self, coordinate: Fixed) -> Pair {
        let (first, fraction) = self.between_centres(coordinate);
        Pair { texels: [self.texel(first), self.texel(first + 1)], fraction }
    }

    /// The same for a filter, which takes the first texel alone if the second has no share, or past
    /// the centre of a clamped edge texel.
    #[inline(always)]
    pub(super) fn for_filter(&self, coordinate: Fixed) -> Pair {
        let (first, fraction) = self.between_centres(coordinate);
        let second = first + i64::from(fraction != 0);
        if self.contains(first) && self.contains(second) {
            let texels = [self.offset(first as usize), self.offset(second as usize)];
            return Pair { texels, fraction };
        }
        match self.address {
            Address::Clamp => Pair::only(if first < 0 { 0 } else { self.offset(self.length - 1) }),
            _ => Pair { texels: [self.addressed(first), self.addressed(second)], fraction },
        }
    }

    /// The last texel centre at or before the coordinate, and the distance from it in 256ths.
    #[inline(always)]
    pub(super) fn between_centres(&self, coordinate: Fixed) -> (i64, u32) {
        // Centres lie half a texel in. The 1 rounds 512ths to the nearest 256th.
        let from_first_centre = (self.scale.position(coordinate) - (256 - 1)) >> 1;
        (from_first_centre >> 8, (from_first_centre & 255) as u32)
    }

    /// For an index inside the axis, so it cannot overflow.
    #[inline(always)]
    pub(super) fn offset(&self, index: usize) -> Offset {
        index.wrapping_mul(self.stride)
    }

    #[inline]
    pub(super) fn contains(&self, index: i64) -> bool {
        (index as u64) < self.length as u64
    }

    #[inline]
    fn texel(&self, index: i64) -> Offset {
        if self.contains(index) { self.offset(index as usize) } else { self.addressed(index) }
    }

    fn addressed(&self, index: i64) -> Offset {
        let length = self.length as i64;
        let inside = match self.address {
            _ if self.contains(index) => index,
            Address::Clamp => index.clamp(0, length - 1),
            Address::Wrap => index.rem_euclid(length),
            Address::Mirror => {
                let there_and_back = index.rem_euclid(2 * length);
                there_and_back.min(2 * length - 1 - there_and_back)
            }
            Address::Border => return BORDER,
        };
        self.offset(inside as usize)
    }
}

/// The texel at an offset along each axis.
#[inline]
pub(super) fn texel_at(x: Offset, y: Offset, slice: Offset) -> Offset {
    x.saturating_add(y.saturating_add(slice))
}

/// The four corners of two pairs, in the order (x0, y0), (x1, y0), (x0, y1), (x1, y1).
#[inline]
pub(super) fn corners(x: Pair, y: Pair, slice: Offset) -> [Offset; 4] {
    let corner = |i: usize, j: usize| texel_at(x.texels[i], y.texels[j], slice);
    [corner(0, 0), corner(1, 0), corner(0, 1), corner(1, 1)]
}
