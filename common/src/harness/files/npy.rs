//! Serialises an array in NumPy's `.npy` format.

use std::io::Write;

use anyhow::{Result, ensure};

use crate::description::{Scalar, Texel};

/// Texels of several channels get one more axis.
pub(super) fn encode<T: Texel>(shape: &[usize], texels: &[T], mut file: impl Write) -> Result<()> {
    let count = shape.iter().try_fold(1_usize, |count, &side| count.checked_mul(side));
    ensure!(count == Some(texels.len()), "{} values do not make the shape {shape:?}", texels.len());

    let (scalar, channels) = (T::FORMAT.scalar, T::FORMAT.channels);
    let axes = shape.iter().copied().chain((channels > 1).then_some(channels));
    let shape: String = axes.map(|side| format!("{side}, ")).collect();
    let kind = match scalar {
        Scalar::U8 | Scalar::U16 | Scalar::U32 => 'u',
        Scalar::I8 | Scalar::I16 | Scalar::I32 => 'i',
        Scalar::F16 | Scalar::F32 => 'f',
    };
    // Every platform that CUDA runs on is little-endian.
    let order = if scalar.bytes() == 1 { '|' } else { '<' };
    let dtype = format!("{order}{kind}{}", scalar.bytes());
    let header = format!("{{'descr': '{dtype}', 'fortran_order': False, 'shape': ({shape}), }}");
    // Spaces and a newline pad it, so that the values start at a multiple of 64 bytes.
    let length = (10 + header.len() + 1).next_multiple_of(64) - 10;
    file.write_all(b"\x93NUMPY\x01\0")?;
    file.write_all(&u16::try_from(length)?.to_le_bytes())?;
    writeln!(file, "{header:0$}", length - 1)?;
    Ok(file.write_all(bytemuck::cast_slice(texels))?)
}
