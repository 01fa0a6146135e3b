//! Decodes an image file, and says what is wrong with one that does not decode.

use std::io::{Cursor, ErrorKind};
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;

use anyhow::{Context, Error, Result, anyhow, ensure};
use image::codecs::{bmp, gif, hdr, png, pnm, tga, tiff, webp};
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, Limits};

use crate::jpeg::Jpeg;
use crate::rare_tiff::RareTiff;
use crate::samples::Decoded;
use crate::survey::Survey;
use crate::{Notes, Picture, ensure_host_memory, input, one_line, tell, tiff_repair};

const MAX_MEGAPIXELS: u64 = 1000;
const CUT_OFF: &str = "the file is cut off";

type Admit<'a> = Box<dyn FnOnce([usize; 2]) -> Result<()> + 'a>;

impl Picture {
    /// Reads the image at `path`, or on standard input if that is `-`. The content decides the
    /// format. Prints a note for each thing that a `Picture` cannot keep.
    ///
    /// `admit` gets the upright size from the header, before any decoding, and may refuse it.
    ///
    /// # Errors
    /// One line that names the file and the cause: it is missing, not an image, cut off, damaged,
    /// over 1,000 megapixels, too large for the host's memory, or refused by `admit`.
    pub fn read(path: &Path, admit: impl FnOnce([usize; 2]) -> Result<()>) -> Result<Picture> {
        read_as(path, Box::new(admit), Decoded::into_picture)
    }
}

pub(crate) fn read_as<T>(
    path: &Path,
    admit: Admit,
    convert: fn(Decoded, &mut Notes) -> T,
) -> Result<T> {
    let (decoded, mut notes) =
        read(path, admit).with_context(|| format!("cannot read {}", one_line(path.display())))?;
    let converted = convert(decoded, &mut notes);
    tell(path, notes);
    Ok(converted)
}

fn read(path: &Path, admit: Admit) -> Result<(Decoded, Notes)> {
    let (format, file) = input::open(path)?;
    panic::catch_unwind(AssertUnwindSafe(|| read_file(format, file, admit)))
        .map_err(|_| anyhow!("the decoder failed on it: if it opens elsewhere, save it as a PNG"))?
}

fn read_file(format: ImageFormat, mut file: Vec<u8>, admit: Admit) -> Result<(Decoded, Notes)> {
    let survey = Survey::of(format, &file);
    ensure!(
        !survey.is_preview,
        "it starts with a preview, as a camera raw does, so convert the full picture to PNG"
    );
    survey.size.map(check_size).transpose()?;
    ensure!(!survey.cut_off, CUT_OFF);

    let palette = if format == ImageFormat::Tiff { tiff_repair::repair(&mut file)? } else { None };
    if matches!(file[..], [b'P', b'1'..=b'3', ..]) {
        // A text PNM may have comments anywhere, and `image` expects them only in the header.
        for line in file.split_mut(|byte| b"\r\n".contains(byte)) {
            line.iter_mut().skip_while(|byte| **byte != b'#').for_each(|byte| *byte = b' ');
        }
    }
    let mut source = Cursor::new(&file[..]);
    let decoded = decoder(format, &mut source, palette)
        .and_then(|decoder| decode(decoder, format, survey, admit));
    let ran_dry = source.position() >= file.len() as u64;
    decoded.map_err(|error| error.downcast().map_or_else(|e| e, |e| explain(e, format, ran_dry)))
}

fn decoder<'a>(
    format: ImageFormat,
    source: &'a mut Cursor<&[u8]>,
    palette: Option<Vec<u16>>,
) -> Result<Box<dyn ImageDecoder + 'a>> {
    Ok(match format {
        ImageFormat::Bmp => Box::new(bmp::BmpDecoder::new(source)?),
        ImageFormat::Gif => Box::new(gif::GifDecoder::new(source)?),
        // The strict one knows only one of the format's two signatures.
        ImageFormat::Hdr => Box::new(hdr::HdrDecoder::new_nonstrict(source)?),
        ImageFormat::Jpeg => Box::new(Jpeg::new(source.get_ref())?),
        ImageFormat::Png => Box::new(png::PngDecoder::with_limits(source, Limits::default())?),
        ImageFormat::Pnm => Box::new(pnm::PnmDecoder::new(source)?),
        ImageFormat::Tga => Box::new(tga::TgaDecoder::new(source)?),
        ImageFormat::WebP => Box::new(webp::WebPDecoder::new(source)?),
        ImageFormat::Tiff => match (palette.is_some(), RareTiff::new(source.get_ref(), palette)) {
            (_, Some(rare)) => Box::new(rare),
            (true, None) => return Err(anyhow!(unsupported("palette"))),
            (false, None) => Box::new(tiff::TiffDecoder::new(Cursor::new(*source.get_ref()))?),
        },
        other => return Err(anyhow!(unsupported(format_args!("{other:?}")))),
    })
}

fn decode(
    mut decoder: Box<dyn ImageDecoder + '_>,
    format: ImageFormat,
    survey: Survey,
    admit: Admit,
) -> Result<(Decoded, Notes)> {
    let (width, height) = decoder.dimensions();
    check_size([width, height])?;
    // Unreadable EXIF data counts as none, as it does in image viewers.
    let orientation = match survey.exif.or_else(|| decoder.exif_metadata().ok()?) {
        // Some programs copy JPEG's prefix into formats that have none.
        Some(exif) => Orientation::from_exif_chunk(exif.strip_prefix(b"Exif\0\0").unwrap_or(&exif)),
        None => decoder.orientation().ok(),
    };
    let orientation = orientation.map_or(1, Orientation::to_exif);
    let size = if orientation > 4 { [height, width] } else { [width, height] };
    let size = size.map(|side| side as usize);
    admit(size)?;

    // The decoded pixels, a decoder's own copy, and then the larger of the RGBA result and a
    // progressive JPEG's coefficients.
    let peak = 2 * decoder.total_bytes() + 6 * u64::from(width) * u64::from(height);
    ensure_host_memory(peak.into())?;
    // The default allowance stays, on top, for buffers that do not scale with the picture.
    let mut limits = Limits::default();
    limits.max_alloc = limits.max_alloc.map(|allowance| allowance + peak);
    decoder.set_limits(limits)?;

    let icc_profile = survey.icc_profile.or_else(|| decoder.icc_profile().ok()?);
    let (image, premultiplied) = (DynamicImage::from_decoder(decoder)?, survey.premultiplied);
    let note = survey.has_more_frames.then(|| "only the first frame or page is used".to_owned());
    let decoded = Decoded { image, format, size, orientation, premultiplied, icc_profile };
    Ok((decoded, Vec::from_iter(note)))
}

fn check_size([width, height]: [u32; 2]) -> Result<()> {
    let pixels = u64::from(width) * u64::from(height);
    ensure!(pixels > 0, "it is {width}x{height}, so it has no pixels");
    ensure!(
        pixels <= MAX_MEGAPIXELS * 1_000_000,
        "it is {width}x{height} ({} megapixels), and the limit is {MAX_MEGAPIXELS} megapixels",
        pixels.div_ceil(1_000_000),
    );
    Ok(())
}

fn unsupported(detail: impl std::fmt::Display) -> String {
    format!("this kind of image is not supported, so save it as a PNG: {}", one_line(detail))
}

/// Puts a decoder's complaint on one line, and blames an early end where that is the cause.
fn explain(error: ImageError, format: ImageFormat, ran_dry: bool) -> Error {
    use ImageFormat::{Bmp, Hdr, Jpeg, Pnm, Tga};
    match error {
        // These formats have no end marker: the sign of a cut is a decoder that ran out of bytes.
        _ if ran_dry && matches!(format, Bmp | Hdr | Pnm | Tga) => anyhow!(CUT_OFF),
        ImageError::IoError(e) if format == Jpeg && e.kind() == ErrorKind::UnexpectedEof => {
            anyhow!(CUT_OFF)
        }
        ImageError::Unsupported(_) => anyhow!(unsupported(error)),
        _ => anyhow!("the file is damaged: {}", one_line(error)),
    }
}

#[cfg(test)]
mod tests;
