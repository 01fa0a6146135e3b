//! Turns a [`Picture`] into the bytes of an image file.

use std::borrow::Cow;
use std::io::Cursor;

use anyhow::{Result, ensure};
use image::codecs::bmp::BmpEncoder;
use image::codecs::png::PngEncoder;
use image::codecs::webp::WebPEncoder;
use image::{ExtendedColorType, ImageEncoder};
use tiff::encoder::TiffEncoder;
use tiff::encoder::colortype::{self, ColorType};
use tiff::tags::{ExtraSamples, Tag};

use crate::format::Format;
use crate::{Notes, Picture, ensure_host_memory, jpeg_bands, samples};

/// With `is_grey`, a format that can holds one channel.
pub(crate) fn encode(picture: &Picture, format: Format, is_grey: bool) -> Result<(Vec<u8>, Notes)> {
    format.check_size(picture.size)?;
    let ([width, height], count) = (picture.size, picture.pixels.len());
    ensure!(
        width.checked_mul(height) == Some(count),
        "{count} pixels do not make {width}x{height}"
    );
    // A copy or two of the pixels, the file, and what the encoder gathers before it writes.
    ensure_host_memory(count as u128 * if format == Format::WebP { 16 } else { 12 })?;

    let mut notes = Notes::new();
    let mut pixels = Cow::from(&picture.pixels);
    // With no early exit, the loop is vectorised.
    let mut has_alpha =
        pixels.iter().fold(255, |all, &pixel| all & u32::from_le_bytes(pixel) >> 24) < 255;
    if has_alpha && !format.holds_alpha() {
        notes.push(format!("{format} has no transparency, so the picture is put on white"));
        (pixels, has_alpha) = (pixels.iter().copied().map(on_white).collect(), false);
    }
    let mut icc_profile = picture.icc_profile.as_deref();
    if icc_profile.take_if(|profile| !format.holds_profile(profile)).is_some() {
        notes.push(format!("the ICC profile is dropped, as this {format} cannot hold it"));
    }
    let (color, samples) = if has_alpha || format == Format::Jpeg {
        (ExtendedColorType::Rgba8, pixels.as_flattened().into())
    } else if format == Format::Pgm || is_grey && format != Format::Ppm {
        (ExtendedColorType::L8, samples::grey_bytes(&pixels, &mut notes).into())
    } else {
        let rgb: Vec<_> = pixels.iter().map(|&[rgb @ .., _]| rgb).collect();
        (ExtendedColorType::Rgb8, rgb.into_flattened().into())
    };

    let raster = Raster { size: [width as u32, height as u32], color, samples, icc_profile };
    let mut file = Vec::new();
    match format {
        Format::Png => raster.write(PngEncoder::new(&mut file))?,
        Format::Jpeg => file = jpeg_bands::encode(&pixels, picture.size, icc_profile)?,
        Format::Bmp => raster.write(BmpEncoder::new(&mut file))?,
        Format::Tiff if is_grey => raster.write_tiff::<colortype::Gray8>(&mut file)?,
        Format::Tiff => raster.write_tiff::<colortype::RGB8>(&mut file)?,
        Format::WebP => raster.write(WebPEncoder::new_lossless(&mut file))?,
        Format::Ppm | Format::Pgm => {
            let kind = if format == Format::Pgm { "P5" } else { "P6" };
            let header = format!("{kind}\n{width} {height}\n255\n");
            file = [header.as_bytes(), &raster.samples].concat();
        }
    }
    Ok((file, notes))
}

/// A picture cut down to what one format holds.
struct Raster<'a> {
    size: [u32; 2],
    color: ExtendedColorType,
    samples: Cow<'a, [u8]>,
    icc_profile: Option<&'a [u8]>,
}

impl Raster<'_> {
    fn write(&self, mut encoder: impl ImageEncoder) -> Result<()> {
        self.icc_profile.map(|profile| encoder.set_icc_profile(profile.to_vec())).transpose()?;
        Ok(encoder.write_image(&self.samples, self.size[0], self.size[1], self.color)?)
    }

    /// `image` does not label the fourth sample as alpha, which leaves other programs guessing.
    fn write_tiff<C: ColorType<Inner = u8>>(&self, file: &mut Vec<u8>) -> Result<()> {
        let mut encoder = TiffEncoder::new(Cursor::new(file))?;
        let mut page = encoder.new_image::<C>(self.size[0], self.size[1])?;
        if self.color == ExtendedColorType::Rgba8 {
            page.extra_samples(&[ExtraSamples::UnassociatedAlpha])?;
        }
        if let Some(profile) = self.icc_profile {
            page.encoder().write_tag(Tag::IccProfile, profile)?;
        }
        Ok(page.write_data(&self.samples)?)
    }
}

fn on_white([red, green, blue, alpha]: [u8; 4]) -> [u8; 4] {
    // Alpha scales how far each channel lies below white.
    let blend =
        |channel: u8| 255 - ((u16::from(255 - channel) * u16::from(alpha) + 127) / 255) as u8;
    [blend(red), blend(green), blend(blue), 255]
}

#[cfg(test)]
mod tests {
    use super::Format::{Bmp, Jpeg, Png, Ppm, Tiff, WebP};
    use super::*;

    fn notes(format: Format, alpha: u8, icc_profile: Option<Vec<u8>>) -> Notes {
        let picture = Picture { size: [1, 1], pixels: vec![[1, 2, 3, alpha]], icc_profile };
        encode(&picture, format, false).unwrap().1
    }

    #[test]
    fn nothing_dropped_means_no_note() {
        for format in [Png, Jpeg, Bmp, Tiff, WebP, Ppm] {
            assert!(notes(format, 255, None).is_empty());
        }
        for format in [Png, Bmp, Tiff, WebP] {
            assert!(notes(format, 0, None).is_empty());
        }
        for format in [Png, Jpeg, Tiff, WebP] {
            assert!(notes(format, 255, Some(vec![0; 128])).is_empty());
        }
    }

    #[test]
    fn dropped_transparency_gets_one_note() {
        for format in [Jpeg, Ppm] {
            let note = format!("{format} has no transparency, so the picture is put on white");
            assert_eq!(notes(format, 254, None), [note]);
        }
    }

    #[test]
    fn a_dropped_profile_gets_one_note() {
        for (format, length) in [(Bmp, 128), (Ppm, 128), (Jpeg, 16 << 20)] {
            let note = format!("the ICC profile is dropped, as this {format} cannot hold it");
            assert_eq!(notes(format, 255, Some(vec![0; length])), [note]);
        }
    }
}
