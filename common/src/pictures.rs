//! Image files, with or without the harness. `docs/images.md` lists the formats.
//!
//! ```no_run
//! use common::{Image, pictures};
//!
//! let image: Image<f32> = pictures::load("teapot.pgm")?;
//! pictures::save("copy.pgm", &image)?;
//! # anyhow::Ok(())
//! ```

use std::path::Path;

pub use ::pictures::{Picture, Pixel};
use anyhow::Result;

use crate::description::{Image, Scalar, Texel};

/// Reads an image of any format. Errors and notes are those of [`Picture::read`].
pub fn load<T: Pixel + Texel>(path: impl AsRef<Path>) -> Result<Image<T>> {
    let (size, pixels) = ::pictures::load(path)?;
    Ok(Image::new(size, pixels)?)
}

/// Writes `image` in the format that the extension names. `.npy` holds its exact values.
pub fn save<T: Pixel + Texel>(path: impl AsRef<Path>, image: &Image<T>) -> Result<()> {
    ::pictures::save(path, image.size(), image.texels())
}

/// The `pictures` crate's [`Output`](::pictures::Output), for texels of any type.
#[derive(Clone, Debug)]
pub struct Output(::pictures::Output);

impl Output {
    /// Checks `path` before the work starts, and leaves nothing behind.
    pub fn new(path: &Path) -> Result<Output> {
        ::pictures::Output::new(path).map(Output)
    }

    /// Whether the file takes [`write_npy`](Self::write_npy), and not a picture.
    pub fn is_npy(&self) -> bool {
        self.0.is_npy()
    }

    /// Refuses a width and height that the picture format cannot hold. `.npy` holds any.
    pub fn check_size(&self, size: [usize; 2]) -> Result<()> {
        self.0.check_size(size)
    }

    /// Writes `values` as an array of `shape`, whose last axis varies fastest.
    /// Texels of several channels get one more axis.
    pub fn write_npy<T: Texel>(&self, shape: &[usize], values: &[T]) -> Result<()> {
        let kind = match T::FORMAT.scalar {
            Scalar::U8 | Scalar::U16 | Scalar::U32 => 'u',
            Scalar::I8 | Scalar::I16 | Scalar::I32 => 'i',
            Scalar::F16 | Scalar::F32 => 'f',
        };
        // Every platform that CUDA runs on is little-endian.
        let bytes = T::FORMAT.scalar.bytes();
        let order = if bytes == 1 { '|' } else { '<' };
        self.0.write_npy(&format!("{order}{kind}{bytes}"), shape, values)
    }

    /// Writes `picture`, and prints a note for each thing that the format cannot hold.
    pub fn write_picture(&self, picture: &Picture) -> Result<()> {
        self.0.write_picture(picture)
    }
}
