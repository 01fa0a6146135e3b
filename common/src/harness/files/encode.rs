//! Turns a [`Picture`] into the bytes of an image file.

use std::borrow::Cow;
use std::io::{Seek, Write};

use anyhow::{Result, anyhow, ensure};
use image::codecs::bmp::BmpEncoder;
use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::PngEncoder;
use image::codecs::pnm::{PnmEncoder, PnmSubtype, SampleEncoding};
use image::codecs::webp::WebPEncoder;
use image::{ExtendedColorType, ImageEncoder, ImageResult};
use tiff::TiffResult;
use tiff::encoder::{TiffEncoder, colortype};
use tiff::tags::{ExtraSamples, Tag};

use super::format::Format;
use super::{Notes, Picture, one_line};
use crate::harness::ensure_host_memory;

const JPEG_QUALITY: u8 = 95;

pub(super) fn encode(
    picture: &Picture,
    format: Format,
    mut file: impl Write + Seek,
) -> Result<Notes> {
    format.check_size(picture.size)?;
    let ([width, height], count) = (picture.size, picture.pixels.len());
    ensure!(
        width.checked_mul(height) == Some(count),
        "{count} pixels do not make {width}x{height}"
    );

    // An RGB copy of the pixels, and what the encoder gathers before it writes.
    let bytes_per_pixel = match format {
        Format::WebP => 12,
        Format::Png => 8,
        _ => 3,
    };
    ensure_host_memory(count as u128 * bytes_per_pixel)?;

    let (raster, notes) = Raster::fit(picture, format);
    let p6 = PnmSubtype::Pixmap(SampleEncoding::Binary);
    match format {
        Format::Png => raster.write(PngEncoder::new(file)).map_err(one_line),
        Format::Jpeg => {
            raster.write(JpegEncoder::new_with_quality(file, JPEG_QUALITY)).map_err(one_line)
        }
        Format::Bmp => raster.write(BmpEncoder::new(&mut file)).map_err(one_line),
        Format::Tiff => raster.write_tiff(file).map_err(one_line),
        Format::WebP => raster.write(WebPEncoder::new_lossless(file)).map_err(one_line),
        Format::Ppm => raster.write(PnmEncoder::new(file).with_subtype(p6)).map_err(one_line),
    }
    .map_err(|cause| anyhow!(cause))?;
    Ok(notes)
}

/// A picture cut down to what one format holds.
struct Raster<'a> {
    size: [u32; 2],
    color: ExtendedColorType,
    samples: Cow<'a, [u8]>,
    icc_profile: Option<&'a [u8]>,
}

impl<'a> Raster<'a> {
    fn fit(picture: &'a Picture, format: Format) -> (Self, Notes) {
        let mut notes = Notes::new();
        let transparent = picture.pixels.iter().any(|&[.., alpha]| alpha < 255);
        let (color, samples) = if transparent && format.holds_alpha() {
            (ExtendedColorType::Rgba8, picture.pixels.as_flattened().into())
        } else {
            if transparent {
                notes.push(format!("{format} has no transparency, so the picture is put on white"));
            }
            let rgb: Vec<_> = picture.pixels.iter().copied().map(on_white).collect();
            (ExtendedColorType::Rgb8, rgb.into_flattened().into())
        };
        let mut icc_profile = picture.icc_profile.as_deref();
        if icc_profile.take_if(|profile| !format.holds_profile(profile)).is_some() {
            notes.push(format!("the ICC profile is dropped, as this {format} cannot hold it"));
        }
        (Raster { size: picture.size.map(|side| side as u32), color, samples, icc_profile }, notes)
    }

    fn write(&self, mut encoder: impl ImageEncoder) -> ImageResult<()> {
        if let Some(profile) = self.icc_profile {
            encoder.set_icc_profile(profile.to_vec()).map_err(image::ImageError::Unsupported)?;
        }
        encoder.write_image(&self.samples, self.size[0], self.size[1], self.color)
    }

    /// `image` does not label the fourth sample as alpha, which leaves other programs guessing.
    fn write_tiff(&self, file: impl Write + Seek) -> TiffResult<()> {
        let mut encoder = TiffEncoder::new(file)?;
        let mut page = encoder.new_image::<colortype::RGB8>(self.size[0], self.size[1])?;
        if self.color == ExtendedColorType::Rgba8 {
            page.extra_samples(&[ExtraSamples::UnassociatedAlpha])?;
        }
        if let Some(profile) = self.icc_profile {
            page.encoder().write_tag(Tag::IccProfile, profile)?;
        }
        page.write_data(&self.samples)
    }
}

fn on_white([colour @ .., alpha]: [u8; 4]) -> [u8; 3] {
    // Alpha scales how far each channel lies below white.
    colour.map(|channel| 255 - ((u16::from(255 - channel) * u16::from(alpha) + 127) / 255) as u8)
}

#[cfg(test)]
mod tests {
    use super::Format::{Bmp, Jpeg, Png, Ppm, Tiff, WebP};
    use super::*;

    fn notes(format: Format, alpha: u8, icc_profile: Option<Vec<u8>>) -> Notes {
        let picture = Picture { size: [1, 1], pixels: vec![[1, 2, 3, alpha]], icc_profile };
        encode(&picture, format, std::io::Cursor::new(Vec::new())).unwrap()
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
