//! A kernel's `printf`. As with a real driver, the host's C library formats each value.

use std::ffi::c_char;
use std::ptr;

use crate::error::Result;
use crate::machine::Warp;
use crate::program::Source;

/// The text, and the number of arguments that it took from the list at `next`.
pub(super) fn format(
    warp: &Warp,
    lane: usize,
    format: u64,
    mut next: u64,
) -> Result<(Vec<u8>, u64)> {
    if format == 0 {
        return Ok((Vec::new(), u64::MAX));
    }
    let format = string(warp, lane, format, usize::MAX)?;
    let (mut text, mut count) = (Vec::new(), 0);
    let mut argument = |bytes: usize| {
        let address = next.next_multiple_of(bytes as u64);
        (next, count) = (address + bytes as u64, count + 1);
        load(warp, lane, address, bytes)
    };
    let mut rest = format.iter().copied();
    while let Some(byte) = rest.next() {
        if byte != b'%' {
            text.push(byte);
            continue;
        }
        let (mut pattern, mut has_star_precision) = (String::from("%"), false);
        let conversion = loop {
            match rest.next().map(char::from) {
                Some('*') => {
                    has_star_precision |= pattern.ends_with('.');
                    pattern += &(argument(4)? as i32).to_string();
                }
                Some(c) if "-+ #.0123456789hlzjt".contains(c) => pattern.push(c),
                other => break other,
            }
        };
        pattern.extend(conversion);
        if pattern.contains(['z', 'j', 't']) || pattern.contains("hh") || has_star_precision {
            warp.warn(lane, "a GPU's printf does not know z, j, t, hh or .*, and prints nonsense");
        }
        let is_long = pattern.contains(['l', 'z', 'j', 't']);
        let c_pattern = format!("{pattern}\0");
        // The variadic call needs each argument in its own type.
        macro_rules! print {
            ($value:expr) => {{
                let (pattern, value) = (c_pattern.as_ptr().cast::<c_char>(), $value);
                // SAFETY: the pattern has one conversion, which suits `value`. The first call
                // measures the result, and the second has room for it and its NUL.
                unsafe {
                    let length = libc::snprintf(ptr::null_mut(), 0, pattern, value).max(0) as usize;
                    let mut piece = vec![0_u8; length + 1];
                    libc::snprintf(piece.as_mut_ptr().cast(), piece.len(), pattern, value);
                    text.extend(&piece[..length]);
                }
            }};
        }
        match conversion {
            Some('%') => text.push(b'%'),
            Some('d' | 'i' | 'u' | 'o' | 'x' | 'X') if is_long => print!(argument(8)?),
            Some('d' | 'i' | 'u' | 'o' | 'x' | 'X' | 'c') => print!(argument(4)? as u32),
            Some('f' | 'F' | 'e' | 'E' | 'g' | 'G' | 'a' | 'A') => {
                print!(f64::from_bits(argument(8)?))
            }
            Some('p') => print!(argument(8)?),
            Some('s') if !is_long => {
                let precision = pattern.trim_end_matches('s').split_once('.');
                let most = precision.map_or(usize::MAX, |(_, digits)| digits.parse().unwrap_or(0));
                let mut bytes = match argument(8)? {
                    0 => b"(null)".to_vec(),
                    address => string(warp, lane, address, most)?,
                };
                bytes.push(0);
                print!(bytes.as_ptr());
            }
            _ => text.extend(pattern.bytes()),
        }
    }
    Ok((text, count))
}

/// The bytes up to a NUL, but no more than `most`.
pub(super) fn string(warp: &Warp, lane: usize, address: u64, most: usize) -> Result<Vec<u8>> {
    let bytes = (address..).take(most).map(|at| Ok(load(warp, lane, at, 1)? as u8));
    bytes.take_while(|byte| !matches!(byte, Ok(0))).collect()
}

fn load(warp: &Warp, lane: usize, address: u64, bytes: usize) -> Result<u64> {
    let (buffer, at) = warp.access(lane, None, Source::constant(address), bytes, "read")?;
    Ok(buffer.load(at, bytes))
}
