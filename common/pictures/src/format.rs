//! The picture formats that can be written, and what each can hold.

use std::fmt::{self, Display};

use anyhow::{Result, ensure};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Png,
    Jpeg,
    Bmp,
    Tiff,
    WebP,
    Ppm,
    Pgm,
}

impl Format {
    /// `extension` is in lower case.
    pub(crate) fn from_extension(extension: &str) -> Option<Format> {
        match extension {
            "png" => Some(Format::Png),
            "jpg" | "jpeg" => Some(Format::Jpeg),
            "bmp" => Some(Format::Bmp),
            "tif" | "tiff" => Some(Format::Tiff),
            "webp" => Some(Format::WebP),
            "ppm" => Some(Format::Ppm),
            "pgm" => Some(Format::Pgm),
            _ => None,
        }
    }

    pub(crate) fn holds_alpha(self) -> bool {
        !matches!(self, Format::Jpeg | Format::Ppm | Format::Pgm)
    }

    pub(crate) fn holds_profile(self, profile: &[u8]) -> bool {
        match self {
            Format::Png | Format::Tiff | Format::WebP => true,
            // JPEG splits a profile over at most 255 segments.
            Format::Jpeg => profile.len() <= 255 * 65519,
            Format::Bmp | Format::Ppm | Format::Pgm => false,
        }
    }

    pub(crate) fn check_size(self, [width, height]: [usize; 2]) -> Result<()> {
        ensure!(width > 0 && height > 0, "the picture is {width}x{height}, so it has no pixels");
        let max_side = match self {
            Format::WebP => 16383,
            Format::Jpeg => u16::MAX as usize,
            Format::Png | Format::Bmp => i32::MAX as usize,
            Format::Tiff | Format::Ppm | Format::Pgm => u32::MAX as usize,
        };
        ensure!(
            width.max(height) <= max_side,
            "the picture is {width}x{height}, and {self} holds at most {max_side} pixels a side"
        );
        // Their offsets have 32 bits. This allows 4 bytes a pixel and leaves room for headers.
        const MEGAPIXELS_IN_4_GIB: u64 = 1070;
        ensure!(
            !matches!(self, Format::Bmp | Format::Tiff)
                || width as u64 * height as u64 <= MEGAPIXELS_IN_4_GIB * 1_000_000,
            "the picture is {width}x{height}, and {self} holds at most 4 GiB \
             ({MEGAPIXELS_IN_4_GIB} megapixels)"
        );
        Ok(())
    }
}

impl Display for Format {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Format::Png => "PNG",
            Format::Jpeg => "JPEG",
            Format::Bmp => "BMP",
            Format::Tiff => "TIFF",
            Format::WebP => "WebP",
            Format::Ppm => "PPM",
            Format::Pgm => "PGM",
        })
    }
}
