//! The file that `--output` names: checked before the work, written after it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::atomic::Replacement;
use super::format::Format;
use super::{Picture, encode, npy, one_line};
use crate::Texel;
use crate::harness::note;

/// A place for a result. Its extension, in any letter case, decides the format.
///
/// Writes are atomic: one that fails leaves an existing file as it was. Every error is one line
/// that names the file and the cause.
#[derive(Clone, Debug)]
pub struct Output {
    path: PathBuf,
    /// `None` for `.npy`.
    picture_format: Option<Format>,
}

impl Output {
    /// Checks `path` before the work starts, and leaves nothing behind.
    ///
    /// # Errors
    /// The extension is unknown, the folder is missing or unwritable, or `path` is a folder or a
    /// write-protected file.
    pub fn new(path: &Path) -> Result<Output> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let output =
            Output { path: path.into(), picture_format: Format::from_extension(&extension) };
        output.naming_the_file(|| {
            // Only trying tells whether a folder is writable.
            drop(Replacement::begin(path)?);
            ensure!(
                output.picture_format.is_some() || extension == "npy",
                "the extension must be .png, .jpg, .jpeg, .bmp, .tif, .tiff, .webp, .ppm or .npy"
            );
            Ok(())
        })?;
        Ok(output)
    }

    /// Whether the file takes [`write_npy`](Self::write_npy) and not
    /// [`write_picture`](Self::write_picture).
    pub fn is_npy(&self) -> bool {
        self.picture_format.is_none()
    }

    /// Refuses a width and height that the picture format cannot hold. `.npy` holds any.
    pub fn check_size(&self, size: [usize; 2]) -> Result<()> {
        self.naming_the_file(|| {
            self.picture_format.map_or(Ok(()), |format| format.check_size(size))
        })
    }

    /// Writes the numbers in `values` as an array of `shape`, whose last axis varies fastest.
    /// Texels of several channels get one more axis.
    pub fn write_npy<T: Texel>(&self, shape: &[usize], values: &[T]) -> Result<()> {
        self.naming_the_file(|| {
            ensure!(self.is_npy(), "an array needs the extension .npy");
            Replacement::begin(&self.path)?.write(|file| npy::encode(shape, values, file))
        })
    }

    /// Writes `picture`, and prints a note for each thing that the format cannot hold.
    pub fn write_picture(&self, picture: &Picture) -> Result<()> {
        let notes = self.naming_the_file(|| {
            let Some(format) = self.picture_format else {
                bail!("a picture needs an image extension");
            };
            Replacement::begin(&self.path)?.write(|file| encode::encode(picture, format, file))
        })?;
        for dropped in notes {
            note(format_args!("{}: {dropped}", one_line(self.path.display())));
        }
        Ok(())
    }

    fn naming_the_file<T>(&self, action: impl FnOnce() -> Result<T>) -> Result<T> {
        action().with_context(|| format!("cannot write {}", one_line(self.path.display())))
    }
}
