//! Rust values as C++ source.

/// What [`Program::define`](super::Program::define) takes. A number keeps its kind: `2.0_f32`
/// becomes `2.0f`, where `Display` would make an integer of it. Text is passed on as it is.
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

/// 1 or 0, which `#if` and C++ both take.
impl Constant for bool {
    fn to_source(&self) -> String {
        u8::from(*self).to_string()
    }
}

impl Constant for f32 {
    fn to_source(&self) -> String {
        match self.is_finite() {
            true => format!("{self:?}f"),
            false => format!("__uint_as_float({:#x})", self.to_bits()),
        }
    }
}

impl Constant for f64 {
    fn to_source(&self) -> String {
        match self.is_finite() {
            true => format!("{self:?}"),
            false => format!("__longlong_as_double({:#x})", self.to_bits()),
        }
    }
}
