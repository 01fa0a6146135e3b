//! Rust values as C++ source.

/// What [`Program::define`](super::Program::define) takes. A number keeps its kind: `2.0_f32`
/// becomes `2.0f`, where `Display` would make an integer of it. Text is passed on as it is.
///
/// Integers of every type are written with no suffix, so in C++ they are signed. See [`Unsigned`].
pub trait Constant {
    /// The value in C++.
    fn to_source(&self) -> String;
}

macro_rules! displayed_constants {
    ($($kind:ty),*) => {$(
        impl Constant for $kind {
            fn to_source(&self) -> String {
                self.to_string()
            }
        }
    )*};
}

displayed_constants!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, &str, String);

/// An integer that stays unsigned in C++: `Unsigned(8_u32)` becomes `8u`, and `Unsigned(8_u64)`
/// becomes `8ull`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unsigned<T>(pub T);

impl Constant for Unsigned<u32> {
    fn to_source(&self) -> String {
        format!("{}u", self.0)
    }
}

impl Constant for Unsigned<u64> {
    fn to_source(&self) -> String {
        format!("{}ull", self.0)
    }
}

/// 1 or 0, which `#if` and C++ both take.
impl Constant for bool {
    fn to_source(&self) -> String {
        u8::from(*self).to_string()
    }
}

impl Constant for f32 {
    fn to_source(&self) -> String {
        match self {
            _ if self.is_finite() => format!("{self:?}f"),
            // NVRTC has no name for infinity, and it takes these as constant expressions.
            _ if self.is_infinite() => format!("({:?}f / 0.0f)", self.signum()),
            _ => format!("__uint_as_float({:#x})", self.to_bits()),
        }
    }
}

impl Constant for f64 {
    fn to_source(&self) -> String {
        match self {
            _ if self.is_finite() => format!("{self:?}"),
            _ if self.is_infinite() => format!("({:?} / 0.0)", self.signum()),
            _ => format!("__longlong_as_double({:#x})", self.to_bits()),
        }
    }
}
