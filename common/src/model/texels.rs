//! Reading one channel of one texel, and the border colour as if it were a texel too.

use half::f16;

use crate::description::{Format, Sampler, Scalar};

/// One channel, widened to 32 bits: an integer with its sign, or the bits of an `f32`.
pub(super) type Word = u32;

/// Channel number `index` of tightly packed `bytes`.
#[inline]
pub(super) fn read(bytes: &[u8], scalar: Scalar, index: usize) -> Word {
    let two = || bytes.as_chunks().0[index];
    match scalar {
        Scalar::U8 => bytes[index].into(),
        Scalar::I8 => bytes[index] as i8 as Word,
        Scalar::U16 => u16::from_ne_bytes(two()).into(),
        Scalar::I16 => i16::from_ne_bytes(two()) as Word,
        Scalar::F16 => widen(f16::from_ne_bytes(two())),
        Scalar::U32 | Scalar::I32 | Scalar::F32 => u32::from_ne_bytes(bytes.as_chunks().0[index]),
    }
}

/// Unlike `to_f32`, the hardware leaves a signalling NaN as it is.
fn widen(half: f16) -> Word {
    let is_signalling = half.is_nan() && half.to_bits() & 0x0200 == 0;
    half.to_f32().to_bits() & !(Word::from(is_signalling) << 22)
}

/// The value of a normalized integer type that stands for 1.
pub(super) fn unit(scalar: Scalar) -> i32 {
    match scalar {
        Scalar::U8 => 255,
        Scalar::I8 => 127,
        Scalar::U16 => 65_535,
        _ => 32_767,
    }
}

/// The border colour, converted to the texture's own type.
pub(super) fn border(sampler: &Sampler, format: Format) -> [Word; 4] {
    let scalar = format.scalar;
    std::array::from_fn(|channel| {
        let bits = sampler.border_bits()[channel];
        let color = f32::from_bits(bits);
        match scalar {
            _ if sampler.returns_integers(scalar) => bits,
            _ if sampler.decodes_srgb(format, channel) => srgb_code(color),
            Scalar::F32 => bits,
            Scalar::F16 => widen(half_toward_zero(color)),
            _ => normalized_integer(color, scalar) as Word,
        }
    })
}

/// The driver encodes in `f32`, and its exponent is not quite 1 / 2.4.
fn srgb_code(color: f32) -> Word {
    let encoded = match color.clamp(0.0, 1.0) {
        x if x <= 0.003_130_8 => 12.92 * x,
        x => 1.055 * f64::from(x).powf(0.416_66_f32.into()) as f32 - 0.055,
    };
    (255.0 * encoded).round_ties_even() as Word
}

fn half_toward_zero(x: f32) -> f16 {
    let nearest = f16::from_f32(x);
    if nearest.to_f32().abs() > x.abs() { f16::from_bits(nearest.to_bits() - 1) } else { nearest }
}

/// The colour is cut to four bits more than the type has, and then scaled and rounded.
/// The one tie, 0.5, goes toward zero.
fn normalized_integer(color: f32, scalar: Scalar) -> i64 {
    let unit = i64::from(unit(scalar));
    let least = if matches!(scalar, Scalar::I8 | Scalar::I16) { -1.0 } else { 0.0 };
    let bits = unit.ilog2() + 1 + 4;
    let fixed = (f64::from(color.clamp(least, 1.0)) * f64::from(1 << bits)) as i64;
    fixed.signum() * ((fixed.abs() * unit + (1 << (bits - 1)) - 1) >> bits)
}
