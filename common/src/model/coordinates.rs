//! Step 1: floats become fixed-point numbers. No float is used to find a texel after this.

use crate::description::shape::ShapeKind;
use crate::description::{Extent, Filter, Sampler};

/// A position along an axis has this many bits after the point, so it counts 512ths of a texel.
pub(super) const POSITION_BITS: u32 = 9;

/// `floor(x * 2^bits)`. NaN and denormals are 0.
#[inline]
pub(super) fn to_fixed(x: f32, bits: u32) -> i64 {
    if x.is_nan() || x.is_subnormal() {
        return 0;
    }
    // From here on every float is an even number far outside the texture, so all act alike.
    const HUGE: f32 = 16_777_216.0;
    let scaled = f64::from(x.clamp(-HUGE, HUGE)) * f64::from(1 << bits);
    let truncated = scaled as i64;
    truncated - i64::from(truncated as f64 > scaled)
}

/// How many bits after the point a normalized coordinate keeps, on each axis.
pub(super) fn fraction_bits(shape: ShapeKind, extent: Extent) -> [u32; 3] {
    let _ = shape;
    extent.map(|length| if length <= 8192 { 21 } else { 22 })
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
    let [finest, coarsest] = sampler.lod_range(levels).map(|limit| to_fixed(limit, 8));
    let lod = to_fixed(lod, 8) + to_fixed(sampler.lod_bias, 8);
    let lod = lod.clamp(finest, coarsest).min(256 * (levels as i64 - 1));
    match sampler.mip_filter {
        Filter::Point => ((lod as usize + 128) / 256, 0),
        Filter::Linear => (lod as usize / 256, lod as u32 % 256),
    }
}

/// The hardware takes a layer as unsigned, so one below 0 reads the last, like one past the end.
pub(super) fn layer_index(layer: i32, layers: usize) -> usize {
    (layer as u32 as usize).min(layers - 1)
}
