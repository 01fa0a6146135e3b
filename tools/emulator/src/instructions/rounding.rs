//! Floats of every width, and their rounding modes.
//!
//! All arithmetic is done in `f64`, to nearest. Where that is not enough, the operation also says
//! which way it erred, and that decides the last bit in any mode and any width.

use std::cmp::Ordering;

use half::f16;

use crate::program::Decoder;
use crate::ptx::{Kind, Type};

/// The bit that makes a NaN of `f64` a quiet one.
pub(super) const QUIET: u64 = 1 << 51;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Rounding {
    Nearest,
    TowardZero,
    Down,
    Up,
}

impl Rounding {
    pub(super) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "rn" => Self::Nearest,
            "rz" => Self::TowardZero,
            "rm" => Self::Down,
            "rp" => Self::Up,
            _ => return None,
        })
    }

    pub(super) fn to_integer(self, x: f64) -> f64 {
        match self {
            Self::Nearest => x.round_ties_even(),
            Self::TowardZero => x.trunc(),
            Self::Down => x.floor(),
            Self::Up => x.ceil(),
        }
    }

    /// The side on which a result never lies of the true value.
    fn never(self, x: f64) -> Option<Ordering> {
        match self {
            Self::Nearest => None,
            Self::Up => Some(Ordering::Less),
            Self::TowardZero if x.is_sign_negative() => Some(Ordering::Less),
            _ => Some(Ordering::Greater),
        }
    }
}

/// How an instruction reads and writes its floats.
#[derive(Clone, Copy, Debug)]
pub(super) struct Float {
    pub(super) bits: u32,
    pub(super) rounding: Rounding,
    /// `.ftz`: denormals count as zero.
    pub(super) flushes: bool,
    /// `.sat`: the result is clamped to [0, 1].
    pub(super) saturates: bool,
}

impl Float {
    pub(super) fn plain(ty: Type) -> Self {
        let bits = if ty.kind == Kind::Halves { 16 } else { ty.bits };
        Self { bits, rounding: Rounding::Nearest, flushes: false, saturates: false }
    }

    pub(super) fn of(d: &mut Decoder, ty: Type) -> Self {
        let rounding = d.take(Rounding::named).unwrap_or(Rounding::Nearest);
        Self { rounding, flushes: d.flag("ftz"), saturates: d.flag("sat"), ..Self::plain(ty) }
    }

    /// The number of bits after the point, and the exponent of the least normal number.
    fn format(self) -> (i32, i32) {
        match self.bits {
            16 => (10, -14),
            32 => (23, -126),
            _ => (52, -1022),
        }
    }

    pub(super) fn least_normal(self) -> f64 {
        power_of_two(self.format().1)
    }

    #[inline]
    fn flush(self, x: f64) -> f64 {
        if self.flushes && x.abs() < self.least_normal() { 0_f64.copysign(x) } else { x }
    }

    #[inline]
    pub(super) fn read(self, bits: u64) -> f64 {
        self.flush(match self.bits {
            32 => f32::from_bits(bits as u32).into(),
            64 => f64::from_bits(bits),
            _ => f16::from_bits(bits as u16).to_f64(),
        })
    }

    /// Rounds `x`. Only a double keeps the bits of a NaN.
    #[inline]
    pub(super) fn write(self, x: f64) -> u64 {
        let x = if !self.saturates {
            x
        } else if x > 0.0 {
            x.min(1.0)
        } else {
            0.0
        };
        match self.bits {
            64 => self.flush(x).to_bits(),
            bits if x.is_nan() => (1 << (bits - 1)) - 1,
            32 if self.rounding == Rounding::Nearest && !self.flushes => {
                (x as f32).to_bits().into()
            }
            32 => (self.narrow(x) as f32).to_bits().into(),
            _ => f16::from_f64(self.narrow(x)).to_bits().into(),
        }
    }

    /// The quiet NaN with the sign of `nan`, and as many of its bits as fit.
    pub(super) fn write_nan(self, nan: f64) -> u64 {
        let (bits, fraction_bits) = (nan.to_bits() | QUIET, self.format().0);
        let magnitude = bits >> (52 - fraction_bits) & u64::MAX >> (65 - self.bits);
        bits >> 63 << (self.bits - 1) | magnitude
    }

    /// Rounds a result that is `x` to nearest in `f64`, and lies on `side` of the true one.
    pub(super) fn write_inexact(self, x: f64, side: Ordering) -> u64 {
        let is_wrong_neighbour = match self.bits {
            64 => self.rounding.never(x) == Some(side),
            // Of two neighbours, the odd one rounds to a narrower type just as the true value does.
            _ => side.is_ne() && x.to_bits() & 1 == 0,
        };
        let other = if side.is_gt() { x.next_down() } else { x.next_up() };
        self.write(if is_wrong_neighbour { other } else { x })
    }

    fn narrow(self, x: f64) -> f64 {
        if !x.is_finite() {
            return x;
        }
        let (fraction_bits, least) = self.format();
        let exponent = (x.abs().to_bits() >> 52) as i32 - 1023;
        // Flushing looks at the result as it would be with no denormals.
        let unit = power_of_two(exponent.max(least - i32::from(self.flushes)) - fraction_bits);
        let rounded = self.rounding.to_integer(x / unit) * unit;
        let largest = power_of_two(2 - least) - power_of_two(1 - least - fraction_bits);
        let may_overflow = self.rounding.never(x) != x.partial_cmp(&0.0);
        self.flush(if may_overflow { rounded } else { rounded.clamp(-largest, largest) })
    }
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// Compares `x` with `a * b + c`, exactly. An infinite `x` must have come from an overflow.
pub(super) fn side_of(x: f64, [a, b, c]: [f64; 3]) -> Ordering {
    if x.is_nan() || ![a, b, c].iter().all(|operand| operand.is_finite()) {
        return Ordering::Equal;
    }
    if x.is_infinite() {
        return x.total_cmp(&0.0);
    }
    let [x, a, b, c] = [x, -a, b, -c].map(|float| {
        let (field, fraction) = (float.abs().to_bits() >> 52, float.to_bits() & ((1 << 52) - 1));
        let significand = i128::from(fraction | u64::from(field != 0) << 52);
        (field.max(1) as i32 - 1075, if float < 0.0 { -significand } else { significand })
    });
    let mut terms = [x, (a.0 + b.0, a.1 * b.1), c];
    terms.sort_unstable();
    // Add from the finest term up. What a shift drops is positive, and less than one unit.
    let (mut sum, mut scale, mut dropped) = (0_i128, terms[0].0, false);
    for (exponent, significand) in terms {
        let shift = (exponent - scale).min(126);
        dropped |= sum & ((1 << shift) - 1) != 0;
        (sum, scale) = ((sum >> shift) + significand, exponent);
    }
    (sum, dropped).cmp(&(0, false))
}
