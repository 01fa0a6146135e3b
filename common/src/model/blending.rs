//! Step 4: values and weights become a result. All of it is integer arithmetic in the hardware.

use std::sync::LazyLock;

use arrayvec::ArrayVec;

use super::texels::{Word, unit};
use crate::description::Scalar;

/// One channel of each tap of a quad, with its weight.
pub(super) struct Values {
    pub(super) level: usize,
    pub(super) taps: ArrayVec<(Word, u32), 4>,
}

/// A sum, and the exponent that scales it.
type Scaled = (i64, i32);

/// A normalized read that is not filtered is a plain division.
pub(super) fn normalize(value: Word, scalar: Scalar) -> Word {
    (value as i32 as f32 / unit(scalar) as f32).max(-1.0).to_bits()
}

/// Normalized integers are blended into a 16-bit number, whatever their own width.
pub(super) fn integers(quads: &[Values], scalar: Scalar) -> Word {
    let sum: i32 = quads
        .iter()
        .flat_map(|quad| &quad.taps)
        .map(|&(value, weight)| value as i32 * weight as i32)
        .sum();
    let result = match scalar {
        // The shifts stand in for multiplying by 65535 / (255 * 256), and by 32767 / (127 * 256).
        Scalar::U8 => (sum + ((sum + 128) >> 8)) as f32 / 65_535.0,
        Scalar::I8 => (sum + (((sum >> 4) + (sum >> 12) + 4) >> 3)) as f32 / 32_767.0,
        _ => ((sum + 128) >> 8) as f32 / unit(scalar) as f32,
    };
    result.max(-1.0).to_bits()
}

/// Floats are lined up with the largest of their quad, and what that shifts out is lost.
/// The result is rounded back to the texture's own precision.
pub(super) fn floats(quads: &[Values], scalar: Scalar) -> Word {
    let is_half = scalar == Scalar::F16;
    let (precision, least_exponent) = if is_half { (11, -14) } else { (24, -126) };
    let all = || quads.iter().flat_map(|quad| &quad.taps).map(|&(value, _)| f32::from_bits(value));
    if !all().all(f32::is_finite) {
        let special: f32 = all().filter(|value| !value.is_finite()).sum();
        let nan = if is_half { 0x7FFF_E000 } else { 0x7FFF_FFFF };
        return if special.is_nan() { nan } else { special.to_bits() };
    }

    // Each quad's sum, in units of 2^(exponent - precision - 11): 3 guard bits, and 8 for weights.
    let sum_quad = |quad: &Values| {
        let taps = || {
            let weighted = quad.taps.iter().filter(|&&(_, weight)| weight != 0);
            weighted.map(|&(value, weight)| (f64::from(flush(f32::from_bits(value))), weight))
        };
        let exponent = taps().map(|(value, _)| exponent(value)).fold(least_exponent, i32::max);
        let lined_up = |value: f64| (value * power_of_two(precision + 3 - exponent)) as i64;
        (taps().map(|(value, weight)| lined_up(value) * i64::from(weight)).sum::<i64>(), exponent)
    };
    let (total, grid) = add_quads(quads, sum_quad);
    if total == 0 {
        let is_minus_zero = |value: f32| value.is_sign_negative() && flush(value) == 0.0;
        return if all().all(is_minus_zero) { (-0.0_f32).to_bits() } else { 0 };
    }

    let exact = total as f64 * power_of_two(grid - precision - 11);
    if is_half {
        return (round(exact, precision, exponent(exact).max(least_exponent)) as f32).to_bits();
    }
    let rounded = round(exact, precision, exponent(exact));
    let is_denormal = rounded.abs() < f64::from(f32::MIN_POSITIVE);
    (if is_denormal { 0.0_f64.copysign(rounded) } else { rounded } as f32).to_bits()
}

/// sRGB codes are decoded by a table of small floats, and blended to half precision.
pub(super) fn srgb(quads: &[Values]) -> Word {
    /// For each code, `(m, e)` standing for `m * 2^(e - 7)`. Eight codes in a row share an `e`.
    static TABLE: LazyLock<[(u32, i32); 256]> = LazyLock::new(|| {
        let linear = |code: usize| match code as f64 / 255.0 {
            x if x <= 0.04045 => x / 12.92,
            x => ((x + 0.055) / 1.055).powf(2.4),
        };
        std::array::from_fn(|code| {
            let shared = exponent(linear(code | 7)).max(-7);
            ((linear(code) * power_of_two(7 - shared)).round() as u32, shared)
        })
    });
    // As with floats, each quad is lined up with its own largest value.
    let sum_quad = |quad: &Values| {
        let weighted = quad.taps.iter().filter(|&&(_, weight)| weight != 0);
        let taps = weighted.map(|&(code, weight)| (TABLE[code as usize], weight));
        let largest = taps.clone().map(|((_, exponent), _)| exponent).fold(-7, i32::max);
        let sum: u32 =
            taps.map(|((m, exponent), weight)| (m >> (largest - exponent)) * weight).sum();
        (i64::from(sum), largest)
    };
    let (total, grid) = add_quads(quads, sum_quad);
    let exact = total as f64 * power_of_two(grid - 15);
    if exact == 0.0 { 0 } else { (round(exact, 11, exponent(exact)) as f32).to_bits() }
}

/// Adds the quads' sums to a total, one mip level at a time.
///
/// Each time, all are lined up with the largest exponent, rounded down until it is a multiple of 4
/// with its bias. Whatever is shifted out below that is lost.
fn add_quads(quads: &[Values], sum_quad: impl Fn(&Values) -> Scaled) -> Scaled {
    quads.chunk_by(|a, b| a.level == b.level).fold((0, -127), |total, slices| {
        let sums: ArrayVec<Scaled, 3> = slices.iter().map(&sum_quad).chain([total]).collect();
        let largest = sums.iter().map(|&(_, exponent)| exponent).fold(total.1, i32::max);
        let grid = ((largest - 1) & !3) + 1;
        let on_grid = |&(sum, exponent): &Scaled| match exponent - grid {
            up @ 0.. => sum << up,
            down => sum >> (-down).min(63),
        };
        (sums.iter().map(on_grid).sum(), grid)
    })
}

/// The filter takes an `f32` denormal as zero. A denormal half is a normal `f32` by now.
fn flush(x: f32) -> f32 {
    if x.is_subnormal() { 0.0 } else { x }
}

/// `floor(log2(|x|))`, and very low for zero.
fn exponent(x: f64) -> i32 {
    ((x.to_bits() >> 52) & 0x7FF) as i32 - 1023
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// Keeps `precision` bits from `exponent` down. A tie goes away from zero, not to even.
fn round(x: f64, precision: i32, exponent: i32) -> f64 {
    let step = power_of_two(exponent - precision + 1);
    (x / step).round() * step
}
