//! Serialises an array in NumPy's `.npy` format.

use std::io::{self, Write};

use anyhow::{Result, ensure};
use npyz::{AutoSerialize, TypeWrite, WriteOptions, WriterBuilder};

pub(super) fn encode<T: AutoSerialize>(
    shape: &[usize],
    values: &[T],
    mut file: impl Write,
) -> Result<()> {
    let count = shape.iter().try_fold(1_usize, |count, &side| count.checked_mul(side));
    ensure!(count == Some(values.len()), "{} values do not make the shape {shape:?}", values.len());

    let shape: Vec<u64> = shape.iter().map(|&side| side as u64).collect();
    let dtype = T::default_dtype();
    let serialiser = T::writer(&dtype)?;
    WriteOptions::new_header_only()
        .dtype(dtype)
        .shape(&shape)
        .writer(&mut file)
        .write_header_only()?;

    // Filling the slots of a block spares the file a write for each of billions of values.
    const BLOCK_VALUES: usize = 1 << 18;
    let mut block = vec![0; BLOCK_VALUES * size_of::<T>()];
    for values in values.chunks(BLOCK_VALUES) {
        let block = &mut block[..size_of_val(values)];
        for (slot, value) in block.chunks_exact_mut(size_of::<T>()).zip(values) {
            serialiser.write_one(Slot(slot), value)?;
        }
        file.write_all(block)?;
    }
    Ok(())
}

/// The place for one value. Unlike a bare `&mut [u8]`, it optimises to a store in debug builds too.
struct Slot<'a>(&'a mut [u8]);

impl Write for Slot<'_> {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        if bytes.len() != self.0.len() {
            return Err(io::ErrorKind::InvalidInput.into());
        }
        for (place, byte) in self.0.iter_mut().zip(bytes) {
            *place = *byte;
        }
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
