//! Reads a file or a pipe into memory, and tells its format from its first bytes.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Result, bail, ensure};
use image::ImageFormat;

use crate::ensure_host_memory;

/// A path of `-` is standard input.
pub(crate) fn open(path: &Path) -> Result<(ImageFormat, Vec<u8>)> {
    if path == "-" {
        return read_all(&mut io::stdin(), 0);
    }
    // Asked first because Windows reports a folder as "access denied".
    ensure!(!path.is_dir(), "it is a folder");
    let mut file = File::open(path)?;
    let length = file.metadata()?.len();
    read_all(&mut file, length)
}

/// A pipe's `length` is 0.
fn read_all(source: &mut dyn Read, length: u64) -> Result<(ImageFormat, Vec<u8>)> {
    // The signature comes before the rest, so that an endless device is refused at once.
    let mut bytes = Vec::new();
    source.take(256).read_to_end(&mut bytes)?;
    let format = recognise(&bytes)?;
    loop {
        let step = length.max(bytes.len() as u64);
        // Asking takes longer than reading a small file.
        if step > 1 << 20 {
            ensure_host_memory(step.into())?;
        }
        bytes.reserve_exact(step as usize);
        if (source.take(step).read_to_end(&mut bytes)? as u64) < step {
            return Ok((format, bytes));
        }
    }
}

fn recognise(start: &[u8]) -> Result<ImageFormat> {
    let other = match (start, image::guess_format(start)) {
        ([], _) => bail!("the file is empty"),
        (_, Ok(format)) if format.reading_enabled() || format == ImageFormat::Jpeg => {
            return Ok(format);
        }
        // `image` decodes these three, but cannot tell them. TGA has only its image type and depth.
        ([b'I', b'I', b'+', 0, ..] | [b'M', b'M', 0, b'+', ..], _) => return Ok(ImageFormat::Tiff),
        _ if start.starts_with(b"#?RGBE") => return Ok(ImageFormat::Hdr),
        ([_, 1, 1 | 9, ..] | [_, 0 | 1, 2 | 3 | 10 | 11, ..], _)
            if matches!(start.get(16), Some(8 | 15 | 16 | 24 | 32)) =>
        {
            return Ok(ImageFormat::Tga);
        }
        (_, Ok(format)) => format.extensions_str().first().copied(),
        _ => infer::get(start).map(|kind| kind.extension()),
    };
    match other.map(str::to_uppercase) {
        Some(name) => bail!("its format is {name}, which is not supported, so convert it to PNG"),
        None => bail!("it is not a PNG, JPEG, BMP, GIF, TIFF, WebP, TGA, PNM or HDR image"),
    }
}
