//! Which Rust types stand for which of C++'s numbers and vectors.

use std::any::{TypeId, type_name};
use std::fmt;
use std::sync::LazyLock;

use half::f16;

/// A Rust type as a run-time value.
#[derive(Clone, Copy, Debug)]
pub struct RustType {
    id: TypeId,
    name: fn() -> &'static str,
    pub(super) bytes: usize,
}

impl RustType {
    pub(super) fn of<T: 'static>() -> Self {
        Self { id: TypeId::of::<T>(), name: type_name::<T>, bytes: size_of::<T>() }
    }

    /// Whether it is a number, or an array of up to four. Any other type counts as a struct.
    pub(super) fn is_numeric(&self) -> bool {
        NUMBERS.iter().any(|number| number.rust.iter().flatten().any(|known| known == self))
    }
}

impl PartialEq for RustType {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl fmt::Display for RustType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&(self.name)().replace("half::binary16::", ""))
    }
}

struct Number {
    /// How a symbol spells it.
    mangled: &'static str,
    name: &'static str,
    /// How the names of its vectors start, as `uint` does `uint3`.
    vector: Option<&'static str>,
    /// Each Rust type that stands for it: alone, and then in arrays of 1 to 4.
    rust: Vec<[RustType; 5]>,
}

fn forms<T: 'static>() -> [RustType; 5] {
    [
        RustType::of::<T>(),
        RustType::of::<[T; 1]>(),
        RustType::of::<[T; 2]>(),
        RustType::of::<[T; 3]>(),
        RustType::of::<[T; 4]>(),
    ]
}

static NUMBERS: LazyLock<[Number; 15]> = LazyLock::new(|| {
    let number = |mangled, name, vector, rust| Number { mangled, name, vector, rust };
    // `size_t` is `unsigned long` on Linux, and `unsigned long long` on Windows.
    let (long, unsigned_long, long_long, unsigned_long_long) = match cfg!(windows) {
        false => (
            vec![forms::<i64>(), forms::<isize>()],
            vec![forms::<usize>(), forms::<u64>()],
            vec![forms::<i64>()],
            vec![forms::<u64>()],
        ),
        true => (
            vec![forms::<i32>()],
            vec![forms::<u32>()],
            vec![forms::<i64>(), forms::<isize>()],
            vec![forms::<u64>(), forms::<usize>()],
        ),
    };
    [
        number("b", "bool", None, vec![forms::<bool>()]),
        number("c", "char", None, vec![forms::<i8>(), forms::<u8>()]),
        number("a", "signed char", Some("char"), vec![forms::<i8>()]),
        number("h", "unsigned char", Some("uchar"), vec![forms::<u8>()]),
        number("s", "short", Some("short"), vec![forms::<i16>()]),
        number("t", "unsigned short", Some("ushort"), vec![forms::<u16>()]),
        number("i", "int", Some("int"), vec![forms::<i32>()]),
        number("j", "unsigned", Some("uint"), vec![forms::<u32>()]),
        number("l", "long", Some("long"), long),
        number("m", "unsigned long", Some("ulong"), unsigned_long),
        number("x", "long long", Some("longlong"), long_long),
        number("y", "unsigned long long", Some("ulonglong"), unsigned_long_long),
        number("6__half", "__half", Some("__half"), vec![forms::<f16>(), forms::<u16>()]),
        number("f", "float", Some("float"), vec![forms::<f32>()]),
        number("d", "double", Some("double"), vec![forms::<f64>()]),
    ]
});

/// The name of the C++ number that `mangled` starts with, and the Rust types that stand for it.
pub(super) fn number(mangled: &str) -> Option<(&'static str, Vec<RustType>)> {
    let number = NUMBERS.iter().find(|number| mangled.starts_with(number.mangled))?;
    Some((number.name, number.rust.iter().map(|forms| forms[0]).collect()))
}

/// The Rust types that stand for the C++ type `name`, if it is one of CUDA's vectors.
pub(super) fn vector(name: &str) -> Option<Vec<RustType>> {
    // CUDA 13 names the alignment of its widest vectors.
    let name = name.trim_end_matches("_16a").trim_end_matches("_32a");
    let name = if name == "dim3" { "uint3" } else { name };
    let (start, length) = name.split_at_checked(name.len().checked_sub(1)?)?;
    let length = length.parse::<usize>().ok().filter(|length| (1..=4).contains(length))?;
    let number = NUMBERS.iter().find(|number| number.vector == Some(start))?;
    Some(number.rust.iter().map(|forms| forms[length]).collect())
}

/// The Rust integers of this size, which stand for a C++ enum.
pub(super) fn integers(bytes: usize) -> Vec<RustType> {
    let is_integer = |rust: &RustType| rust.bytes == bytes && (rust.name)().starts_with(['i', 'u']);
    let mut found: Vec<RustType> = Vec::new();
    for rust in NUMBERS.iter().flat_map(|number| &number.rust).map(|forms| forms[0]) {
        if is_integer(&rust) && !found.contains(&rust) {
            found.push(rust);
        }
    }
    found
}
