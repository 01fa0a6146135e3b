//! Opens a file or a pipe, and tells its format from its first bytes.

use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, Read, Seek};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use image::ImageFormat;

use crate::harness::ensure_host_memory;

/// What decoders read from.
pub(super) trait Source: BufRead + Seek {}

impl<T: BufRead + Seek> Source for T {}

/// An open image, positioned at its start.
pub(super) struct Input {
    pub(super) source: Box<dyn Source>,
    pub(super) format: ImageFormat,
    pub(super) length: u64,
}

impl Input {
    pub(super) fn open(path: &Path) -> Result<Input> {
        // Asked first because Windows reports a folder as "access denied".
        ensure!(!path.is_dir(), "it is a folder");
        let mut file = File::open(path)?;

        // The signature comes before the rest, so that an endless device is refused at once.
        let mut start = Vec::new();
        file.by_ref().take(16).read_to_end(&mut start)?;
        ensure!(!start.is_empty(), "the file is empty");
        let format = recognise(&start)
            .context("it is not a PNG, JPEG, BMP, GIF, TIFF, WebP, PNM or HDR image")?;

        let metadata = file.metadata()?;
        if metadata.is_file() {
            file.rewind()?;
            Ok(Input { source: Box::new(BufReader::new(file)), format, length: metadata.len() })
        } else {
            let bytes = drain(file, start)?;
            Ok(Input { length: bytes.len() as u64, source: Box::new(Cursor::new(bytes)), format })
        }
    }
}

fn recognise(start: &[u8]) -> Option<ImageFormat> {
    // `image` decodes BigTIFF but does not know its signature.
    if start.starts_with(b"II+\0") || start.starts_with(b"MM\0+") {
        return Some(ImageFormat::Tiff);
    }
    image::guess_format(start).ok().filter(ImageFormat::reading_enabled)
}

/// Appends the rest of a pipe to `bytes`: decoders seek, and a pipe cannot.
fn drain(mut pipe: File, mut bytes: Vec<u8>) -> Result<Vec<u8>> {
    const STEP: u64 = 64 << 20;
    loop {
        // Growing the buffer may copy it.
        ensure_host_memory(bytes.len() as u128 + u128::from(STEP))?;
        if pipe.by_ref().take(STEP).read_to_end(&mut bytes)? == 0 {
            return Ok(bytes);
        }
    }
}
