//! Decodes an image file into an upright 8-bit RGBA [`Picture`].

use std::path::Path;

use anyhow::{Context, Error, Result, anyhow, ensure};
use image::metadata::Orientation;
use image::{
    DynamicImage, ExtendedColorType, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits,
};

use super::input::Input;
use super::rare_tiff::{self, RareTiff};
use super::survey::Survey;
use super::{Notes, Picture, one_line, panics};
use crate::harness::{ensure_host_memory, note};

const MAX_MEGAPIXELS: u64 = 1000;
const UNSUPPORTED_TIFF: &str = "this kind of TIFF is not supported, so save it as a PNG";
const CUT_OFF: &str = "the file is cut off";

impl Picture {
    /// Reads the image at `path`, whose content decides the format, and prints a note for each
    /// thing that a `Picture` cannot keep.
    ///
    /// `admit` gets the upright size from the header, before any decoding, and may refuse it.
    ///
    /// # Errors
    /// One line that names the file and the cause: it is missing, not an image, cut off, damaged,
    /// over 1,000 megapixels, too large for the host's memory, or refused by `admit`.
    pub fn read(path: &Path, admit: impl FnOnce([usize; 2]) -> Result<()>) -> Result<Picture> {
        let name = one_line(path.display());
        let (picture, notes) = read(path, admit).with_context(|| format!("cannot read {name}"))?;
        for dropped in notes {
            note(format_args!("{name}: {dropped}"));
        }
        Ok(picture)
    }
}

fn read(path: &Path, admit: impl FnOnce([usize; 2]) -> Result<()>) -> Result<(Picture, Notes)> {
    let mut input = Input::open(path)?;
    let survey = Survey::of(&mut input)?;
    if let Some(size) = survey.size {
        check_size(size)?;
    }
    decode(&mut input, &survey, admit).map_err(|error| match error.downcast() {
        Ok(error) => explain(error, &mut input, &survey),
        Err(other) => other,
    })
}

fn decode(
    input: &mut Input,
    survey: &Survey,
    admit: impl FnOnce([usize; 2]) -> Result<()>,
) -> Result<(Picture, Notes)> {
    let format = input.format;
    let mut decoder = decoder(input)?;
    let (width, height) = decoder.dimensions();
    check_size([width, height])?;
    ensure!(!survey.cut_off, CUT_OFF);

    let orientation = orientation(&mut decoder, survey);
    let size = if swaps_axes(orientation) { [height, width] } else { [width, height] };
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

    let mut notes = Notes::new();
    notes.extend(depth_note(decoder.original_color_type()));
    if survey.frames > 1 {
        let unit = if format == ImageFormat::Tiff { "pages" } else { "frames" };
        notes.push(format!("only the first of {} {unit} is used", survey.frames));
    }
    let profile = survey.icc_profile.clone().or_else(|| decoder.icc_profile().ok().flatten());
    let icc_profile = profile.and_then(|profile| keep_rgb_profile(profile, &mut notes));

    let image = panics::quietly(|| DynamicImage::from_decoder(decoder))
        .context("the decoder failed on it: if it opens elsewhere, save it as a PNG")??;
    // PNM files may simply follow one another.
    let rest = input.source.fill_buf().unwrap_or_default().trim_ascii_start();
    if format == ImageFormat::Pnm && matches!(rest, [b'P', b'1'..=b'7', ..]) {
        notes.push("only the first of several frames is used".to_owned());
    }
    // Rotating copies, so it comes after the conversion has freed any deeper pixels.
    let mut image = DynamicImage::from(image.into_rgba8());
    image.apply_orientation(orientation);
    let mut pixels: Vec<[u8; 4]> = bytemuck::try_cast_vec(image.into_bytes())
        .unwrap_or_else(|(_, bytes)| bytes.as_chunks().0.to_vec());
    if survey.premultiplied {
        pixels.iter_mut().for_each(straighten_alpha);
    }
    Ok((Picture { size, pixels, icc_profile }, notes))
}

fn decoder(input: &mut Input) -> Result<Box<dyn ImageDecoder + '_>> {
    // The JPEG decoder holds the whole file from the start.
    if input.format == ImageFormat::Jpeg {
        ensure_host_memory(input.length.into())?;
    }
    if input.format == ImageFormat::Tiff {
        let palette = rare_tiff::rewrite(input)?;
        let is_rare = RareTiff::new(input.source.as_mut(), palette.clone()).is_some();
        input.source.rewind()?;
        if is_rare || palette.is_some() {
            let rare = RareTiff::new(input.source.as_mut(), palette).context(UNSUPPORTED_TIFF)?;
            return Ok(Box::new(rare));
        }
    }
    Ok(Box::new(ImageReader::with_format(&mut input.source, input.format).into_decoder()?))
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

/// Puts a decoder's complaint on one line, and blames an early end where that is the cause.
fn explain(error: ImageError, input: &mut Input, survey: &Survey) -> Error {
    // These formats have no end marker: the sign of a cut is a decoder that ran out of bytes.
    let ran_dry = matches!(input.format, ImageFormat::Bmp | ImageFormat::Hdr | ImageFormat::Pnm)
        && input.source.fill_buf().is_ok_and(|rest| rest.is_empty());
    let detail = one_line(&error);
    match error {
        _ if survey.cut_off || ran_dry => anyhow!(CUT_OFF),
        ImageError::Unsupported(_) if input.format == ImageFormat::Tiff => {
            anyhow!("{UNSUPPORTED_TIFF}: {detail}")
        }
        ImageError::Unsupported(_) => anyhow!("this kind of image is not supported: {detail}"),
        ImageError::IoError(error) if error.raw_os_error().is_some() => error.into(),
        _ => anyhow!("the file is damaged: {detail}"),
    }
}

/// Unreadable EXIF data counts as none, as it does in image viewers.
fn orientation(decoder: &mut impl ImageDecoder, survey: &Survey) -> Orientation {
    let found = match &survey.exif {
        // Some programs copy JPEG's prefix into formats that have none.
        Some(exif) => Orientation::from_exif_chunk(exif.strip_prefix(b"Exif\0\0").unwrap_or(exif)),
        None => decoder.orientation().ok(),
    };
    found.unwrap_or(Orientation::NoTransforms)
}

fn swaps_axes(orientation: Orientation) -> bool {
    use Orientation::{Rotate90, Rotate90FlipH, Rotate270, Rotate270FlipH};
    matches!(orientation, Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH)
}

fn depth_note(color: ExtendedColorType) -> Option<String> {
    match color.bits_per_pixel() / u16::from(color.channel_count()) {
        ..=8 => None,
        16 => Some("16-bit channels are scaled to 8 bits".into()),
        _ => Some("floating-point channels are clamped to 0..1 and scaled to 8 bits".into()),
    }
}

/// The pixels become RGB, so a profile for any other colour space no longer describes them.
fn keep_rgb_profile(profile: Vec<u8>, notes: &mut Notes) -> Option<Vec<u8>> {
    // The field of the ICC header that names the colour space.
    let kind = match profile.get(16..20) {
        Some(b"RGB ") => return Some(profile),
        Some(b"GRAY") => "grey",
        Some(b"CMYK") => "CMYK",
        _ => "unrecognised",
    };
    notes.push(format!("the {kind} ICC profile is dropped, as the picture is read as RGB"));
    None
}

fn straighten_alpha([colour @ .., alpha]: &mut [u8; 4]) {
    let alpha = u32::from(*alpha);
    for channel in colour {
        let straight = (u32::from(*channel) * 255 + alpha / 2).checked_div(alpha);
        *channel = straight.map_or(0, |value| value.min(255) as u8);
    }
}

#[cfg(test)]
mod tests;
