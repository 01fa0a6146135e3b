//! Step 2: a position becomes the texels that it touches along one axis.

use super::coordinates::POSITION_BITS;
use crate::description::Address;

/// Two neighbours along an axis. `None` is the border.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pair {
    pub(super) texels: [Option<usize>; 2],
    /// The weight of the second, in 256ths.
    pub(super) fraction: u32,
}

impl Pair {
    /// One texel with all the weight.
    pub(super) fn only(texel: Option<usize>) -> Self {
        Self { texels: [texel; 2], fraction: 0 }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Axis {
    pub(super) length: usize,
    pub(super) address: Address,
}

impl Axis {
    /// The texel that the position falls in.
    #[inline]
    pub(super) fn nearest(self, position: i64) -> Option<usize> {
        self.texel(position >> POSITION_BITS)
    }

    /// The two texels whose centres lie on either side of the position.
    pub(super) fn around(self, position: i64) -> Pair {
        let (first, fraction) = between_centres(position);
        Pair { texels: [self.texel(first), self.texel(first + 1)], fraction }
    }

    /// The same for a filter. Past the centre of a clamped edge texel, it takes that texel alone.
    pub(super) fn to_blend(self, position: i64) -> Pair {
        let (first, _) = between_centres(position);
        if self.address == Address::Clamp && !(0..self.length as i64 - 1).contains(&first) {
            return Pair::only(self.texel(first));
        }
        self.around(position)
    }

    #[inline]
    fn texel(self, index: i64) -> Option<usize> {
        let length = self.length as i64;
        let inside = match self.address {
            _ if (0..length).contains(&index) => index,
            Address::Clamp => index.clamp(0, length - 1),
            Address::Wrap => index.rem_euclid(length),
            Address::Mirror => {
                let there_and_back = index.rem_euclid(2 * length);
                there_and_back.min(2 * length - 1 - there_and_back)
            }
            Address::Border => return None,
        };
        Some(inside as usize)
    }
}

/// The last texel centre at or before the position, and the distance from it in 256ths.
pub(super) fn between_centres(position: i64) -> (i64, u32) {
    // Centres lie half a texel in. The 1 rounds 512ths to the nearest 256th.
    let from_first_centre = (position - 256 + 1) >> 1;
    (from_first_centre >> 8, (from_first_centre & 255) as u32)
}
