//! NumPy's `.npy` format: a header, and then the values as they lie in memory.

use anyhow::{Context, Result, ensure};

/// The header for `count` values of `value_bytes` each. Values of several numbers get one more axis.
pub(crate) fn header(
    dtype: &str,
    shape: &[usize],
    count: usize,
    value_bytes: usize,
) -> Result<Vec<u8>> {
    let product = shape.iter().try_fold(1_usize, |product, &side| product.checked_mul(side));
    ensure!(product == Some(count), "{count} values do not make the shape {shape:?}");
    let channels = match dtype.as_bytes() {
        [b'<' | b'|', b'u' | b'i' | b'f', bytes @ (b'1' | b'2' | b'4' | b'8')] => {
            let bytes = usize::from(bytes - b'0');
            value_bytes.is_multiple_of(bytes).then_some(value_bytes / bytes)
        }
        _ => None,
    };
    let channels = channels.with_context(|| format!("the values are not of type {dtype:?}"))?;

    let axes = shape.iter().copied().chain((channels != 1).then_some(channels));
    let shape: String = axes.map(|side| format!("{side}, ")).collect();
    let fields = format!("{{'descr': '{dtype}', 'fortran_order': False, 'shape': ({shape}), }}");
    // Spaces and a newline pad it, so that the values start at a multiple of 64 bytes.
    let length = (10 + fields.len() + 1).next_multiple_of(64) - 10;
    let text = format!("{fields:0$}\n", length - 1);
    Ok([b"\x93NUMPY\x01\0", &u16::try_from(length)?.to_le_bytes()[..], text.as_bytes()].concat())
}
