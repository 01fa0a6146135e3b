//! The texel types that the texture unit can read.

use std::fmt;

use bytemuck::Pod;
use half::f16;

use super::sealed::Sealed;
use super::{Error, Result};

/// A scalar, or an array of two or four of them: `f32`, `[u8; 4]`, `[f16; 2]`.
///
/// The hardware has no three-channel texels, so pad RGB to four.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a texel",
    note = "a texel is u8, i8, u16, i16, u32, i32, f16 or f32, alone or in an array of 2 or 4"
)]
pub trait Texel: Sealed + Pod + PartialEq + fmt::Debug + Send + Sync {
    /// The same type as a run-time value.
    const FORMAT: Format;
}

macro_rules! texels {
    ($($rust:ty => $scalar:ident),*) => {$(
        texels!($rust, $scalar, 1);
        texels!([$rust; 2], $scalar, 2);
        texels!([$rust; 4], $scalar, 4);
    )*};
    ($rust:ty, $scalar:ident, $channels:literal) => {
        impl Sealed for $rust {}
        #[diagnostic::do_not_recommend]
        impl Texel for $rust {
            const FORMAT: Format = Format { scalar: Scalar::$scalar, channels: $channels };
        }
    };
}

texels!(u8 => U8, i8 => I8, u16 => U16, i16 => I16, u32 => U32, i32 => I32, f16 => F16, f32 => F32);

/// The type of one channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Scalar {
    /// `u8`
    U8,
    /// `i8`
    I8,
    /// `u16`
    U16,
    /// `i16`
    I16,
    /// `u32`
    U32,
    /// `i32`
    I32,
    /// [`f16`](struct@f16)
    F16,
    /// `f32`
    F32,
}

impl Scalar {
    /// Its size in bytes.
    pub const fn bytes(self) -> usize {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 | Self::F16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
        }
    }

    /// Whether it is `f16` or `f32`.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32)
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// A [`Texel`] type as a run-time value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Format {
    pub(crate) scalar: Scalar,
    pub(crate) channels: usize,
}

impl Format {
    /// The format of `channels` values of `scalar`. Fails unless there are 1, 2 or 4.
    pub fn new(scalar: Scalar, channels: usize) -> Result<Self> {
        match channels {
            1 | 2 | 4 => Ok(Self { scalar, channels }),
            _ => Err(Error::ChannelCount { channels }),
        }
    }

    /// The type of each channel.
    pub const fn scalar(self) -> Scalar {
        self.scalar
    }

    /// The number of channels.
    pub const fn channels(self) -> usize {
        self.channels
    }

    /// The size of one texel in bytes.
    pub const fn bytes(self) -> usize {
        self.scalar.bytes() * self.channels
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.channels {
            1 => write!(f, "{}", self.scalar),
            channels => write!(f, "[{}; {channels}]", self.scalar),
        }
    }
}
