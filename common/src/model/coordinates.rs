//! Step 1: floats become fixed-point numbers. No float is used to find a texel after this.

use crate::description::shape::ShapeKind;
use crate::description::{Extent, Filter, Layout, Placement, Sampler};

/// A position along an axis has this many bits after the point, so it counts 512ths of a texel.
pub(super) const POSITION_BITS: u32 = 9;

/// `floor(x * 2^bits)`, for up to 23 bits. NaN and denormals are 0.
#[inline]
pub(super) fn to_fixed(x: f32, bits: u32) -> i64 {
    if x.is_nan() || x.abs() < f32::MIN_POSITIVE {
        return 0;
    }
    // From here on every float is an even number far outside the texture, so all act alike.
    const HUGE: f32 = 16_777_216.0;
    let magnitude = x.abs().to_bits().min(HUGE.to_bits());
    let (exponent, significand) = (magnitude >> 23, i64::from(magnitude & 0x7F_FFFF | 1 << 23));
    let signed = if x < 0.0 { -significand } else { significand };
    // x is `signed * 2^(exponent - 150)`. Going up first leaves one shift down, which floors.
    (signed << 24) >> (150 + 24 - exponent - bits).min(63)
}

/// How many bits after the point a normalized coordinate keeps, on each axis of one mip level.
///
/// Longer textures keep more. Width and height always keep the same, and no fewer than depth.
pub(super) fn fraction_bits(layout: &Layout, [width, height, depth]: Extent) -> [u32; 3] {
    let is_plain = matches!(layout.shape, ShapeKind::D1 | ShapeKind::D2)
        && matches!(layout.placement, Placement::Pitched | Placement::Array);
    let bits =
        |length, steps: [usize; 2]| 21 + steps.iter().filter(|&&s| length > s).count() as u32;
    let z = if layout.shape == ShapeKind::D3 { bits(depth, [2300, 16_384]) } else { 21 };
    let xy = bits(width.max(height), [8192, if is_plain { 65_536 } else { 16_384 }]).max(z);
    [xy, xy, z]
}

/// The position of a normalized coordinate along an axis of `length` texels.
///
/// The coordinate is cut to `bits` before it is scaled. That is why `k / n` falls just short of
/// texel `k`, unless `n` is a power of two.
#[inline]
pub(super) fn scale(coordinate: f32, length: usize, bits: u32) -> i64 {
    let fixed = to_fixed(coordinate, bits);
    let (repeats, fraction) = (fixed >> bits, fixed & ((1 << bits) - 1));
    let length = length as i64;
    ((repeats * length) << POSITION_BITS) + ((fraction * length) >> (bits - POSITION_BITS))
}

/// The finer of the two mip levels that a lookup reads, and the coarser one's weight in 256ths.
pub(super) fn mip_level(lod: f32, sampler: &Sampler, levels: usize) -> (usize, u32) {
    // Unlike coordinates, these are cut toward zero.
    let in_256ths = |lod: f32| to_fixed(lod.abs(), 8) * if lod < 0.0 { -1 } else { 1 };
    let [finest, coarsest] = sampler.lod_range(levels).map(in_256ths);
    let lod = in_256ths(lod) + in_256ths(sampler.lod_bias);
    let lod = lod.clamp(finest, coarsest).min(256 * (levels as i64 - 1));
    match sampler.mip_filter {
        Filter::Point => ((lod as usize + 128) / 256, 0),
        Filter::Linear => (lod as usize / 256, lod as u32 % 256),
    }
}

/// The hardware takes a layer as unsigned, so one below 0 reads the last, like one past the end.
#[inline]
pub(super) fn layer_index(layer: i32, layers: usize) -> usize {
    (layer as u32 as usize).min(layers - 1)
}
