//! Serialises an array in NumPy's `.npy` format.

use std::io::Write;

use anyhow::{Result, ensure};
use npyz::{DType, WriteOptions, WriterBuilder};

use crate::description::{Scalar, Texel};

/// Texels of several channels get one more axis.
pub(super) fn encode<T: Texel>(shape: &[usize], texels: &[T], mut file: impl Write) -> Result<()> {
    let count = shape.iter().try_fold(1_usize, |count, &side| count.checked_mul(side));
    ensure!(count == Some(texels.len()), "{} values do not make the shape {shape:?}", texels.len());

    let (scalar, channels) = (T::FORMAT.scalar, T::FORMAT.channels);
    let axes = shape.iter().copied().chain((channels > 1).then_some(channels));
    let shape: Vec<u64> = axes.map(|side| side as u64).collect();
    let kind = match scalar {
        Scalar::U8 | Scalar::U16 | Scalar::U32 => 'u',
        Scalar::I8 | Scalar::I16 | Scalar::I32 => 'i',
        Scalar::F16 | Scalar::F32 => 'f',
    };
    // Every platform that CUDA runs on is little-endian.
    let order = if scalar.bytes() == 1 { '|' } else { '<' };
    let dtype = DType::Plain(format!("{order}{kind}{}", scalar.bytes()).parse()?);
    let options = WriteOptions::new_header_only().dtype(dtype).shape(&shape);
    options.writer(&mut file).write_header_only()?;
    Ok(file.write_all(bytemuck::cast_slice(texels))?)
}
