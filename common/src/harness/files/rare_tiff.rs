//! The TIFFs that `image` refuses or misreads, and that scanners and editors do write.

use std::io::Cursor;

use anyhow::{Context, Result};
use image::error::DecodingError;
use image::metadata::Orientation;
use image::{ColorType, ExtendedColorType, ImageDecoder, ImageError, ImageFormat, ImageResult};
use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::{ByteOrder, PhotometricInterpretation, Tag};

use super::input::{Input, Source};
use super::survey::tiff_chunks;
use crate::harness::ensure_host_memory;

/// Where the first page needs it, changes `input` to a copy that the `tiff` crate reads rightly:
/// bits come in the usual order, and a palette's indices pass for grey. Returns that palette.
pub(super) fn rewrite(input: &mut Input) -> Result<Option<Vec<u16>>> {
    let mut inspect = || {
        let mut decoder = Decoder::new(&mut input.source).ok()?;
        let mut has = |tag, value: u16| decoder.get_tag_unsigned(tag).ok() == Some(value);
        let is_reversed = has(Tag::FillOrder, 2);
        let has_palette =
            has(Tag::PhotometricInterpretation, PhotometricInterpretation::RGBPalette.to_u16());
        let palette = decoder.get_tag_u16_vec(Tag::ColorMap).ok().filter(|_| has_palette);
        let reversed = if is_reversed { tiff_chunks(&mut decoder).ok()? } else { Vec::new() };
        let place = (decoder.ifd_pointer()?.0 as usize, decoder.byte_order());
        (is_reversed || palette.is_some()).then_some((reversed, palette, place))
    };
    let found = inspect();
    input.source.rewind()?;
    let Some((reversed, palette, (directory, order))) = found else { return Ok(None) };

    ensure_host_memory(input.length.into())?;
    let mut bytes = Vec::new();
    input.source.read_to_end(&mut bytes)?;
    for chunk in reversed {
        let chunk = bytes.get_mut(chunk.start as usize..chunk.end as usize).unwrap_or_default();
        chunk.iter_mut().for_each(|byte| *byte = byte.reverse_bits());
    }
    if palette.is_some() {
        label_as_grey(&mut bytes, directory, order).context("the file is damaged")?;
    }
    input.source = Box::new(Cursor::new(bytes));
    Ok(palette)
}

/// A directory is a count and then entries, each with its tag first and its value last.
fn label_as_grey(file: &mut [u8], directory: usize, order: ByteOrder) -> Option<()> {
    let encode = if order == ByteOrder::BigEndian { u16::to_be_bytes } else { u16::to_le_bytes };
    let is_big_tiff = file[2..4] == encode(43);
    let (count_bytes, entry_bytes, value_at) = if is_big_tiff { (8, 20, 12) } else { (2, 12, 8) };
    let mut entries = file.get_mut(directory + count_bytes..)?.chunks_exact_mut(entry_bytes);
    let entry =
        entries.find(|entry| entry[..2] == encode(Tag::PhotometricInterpretation.to_u16()))?;
    entry[value_at..][..2]
        .copy_from_slice(&encode(PhotometricInterpretation::BlackIsZero.to_u16()));
    Some(())
}

enum Colour {
    Grey,
    /// All the reds, then the greens, then the blues. Writers widen a byte by 256 or by 257,
    /// and the high byte is right for both.
    Palette(Vec<u16>),
    YCbCr,
}

/// Decodes to 8-bit RGBA.
pub(super) struct RareTiff<'a> {
    decoder: Decoder<&'a mut dyn Source>,
    size: (u32, u32),
    colour: Colour,
    channels: usize,
    bits: u8,
}

impl<'a> RareTiff<'a> {
    /// `None` for a kind that `image` reads, or that neither does.
    pub(super) fn new(source: &'a mut dyn Source, palette: Option<Vec<u16>>) -> Option<Self> {
        use tiff::ColorType::{Gray, Multiband, YCbCr};
        // The caller has checked the memory.
        let mut decoder = Decoder::new(source).ok()?.with_limits(Limits::unlimited());
        let (colour, channels, bits) = match (decoder.colortype().ok()?, palette) {
            (Gray(bits @ (1 | 2 | 4 | 8)), Some(palette)) if palette.len() == 3 << bits => {
                (Colour::Palette(palette), 1, bits)
            }
            (Multiband { bit_depth: 8, num_samples: 2 }, Some(palette)) if palette.len() == 768 => {
                (Colour::Palette(palette), 2, 8)
            }
            (Gray(bits @ (2 | 4 | 32)), None) => (Colour::Grey, 1, bits),
            (Multiband { bit_depth: bits @ (8 | 16), num_samples: 2 }, None) => {
                (Colour::Grey, 2, bits)
            }
            (YCbCr(8), None) => (Colour::YCbCr, 3, 8),
            _ => return None,
        };
        // 1 is unsigned and 3 is float. 1 also means that a pixel's samples lie together.
        let mut first = |tag| decoder.get_tag_u16_vec(tag).map_or(Some(1), |v| v.first().copied());
        let is_plain = first(Tag::SampleFormat)? == if bits == 32 { 3 } else { 1 }
            && (channels == 1 || first(Tag::PlanarConfiguration)? == 1);
        let size = decoder.dimensions().ok().filter(|_| is_plain)?;
        Some(Self { decoder, size, colour, channels, bits })
    }

    /// Sample `index` of a row: scaled to a byte, unless it is a palette's index.
    fn sample(&self, samples: &DecodingResult, row: usize, index: usize) -> u8 {
        let (row_length, bits) = (self.size.0 as usize * self.channels, usize::from(self.bits));
        match samples {
            DecodingResult::U8(bytes) => {
                let byte = bytes[row * (row_length * bits).div_ceil(8) + index * bits / 8];
                let value = byte << (index * bits % 8) >> (8 - bits);
                let is_index = matches!(self.colour, Colour::Palette(_));
                if is_index { value } else { value * (255 / (255 >> (8 - bits))) }
            }
            DecodingResult::U16(words) => {
                ((u32::from(words[row * row_length + index]) + 128) / 257) as u8
            }
            DecodingResult::F32(floats) => (floats[row * row_length + index] * 255.0).round() as u8,
            _ => unreachable!("`new` admits no other samples"),
        }
    }

    fn pixel(&self, sample: impl Fn(usize) -> u8) -> [u8; 4] {
        let [red, green, blue] = match &self.colour {
            Colour::Grey => [sample(0); 3],
            Colour::Palette(map) => {
                [0, 1, 2].map(|c| (map[(c << self.bits) + usize::from(sample(0))] >> 8) as u8)
            }
            // Full-range BT.601, as in JPEG.
            Colour::YCbCr => {
                let [y, cb, cr] = [0, 1, 2].map(|c| f32::from(sample(c)));
                let (cb, cr) = (cb - 128.0, cr - 128.0);
                [1.402 * cr, -0.344_136 * cb - 0.714_136 * cr, 1.772 * cb]
                    .map(|c| (y + c).round() as u8)
            }
        };
        [red, green, blue, if self.channels == 2 { sample(1) } else { 255 }]
    }
}

impl ImageDecoder for RareTiff<'_> {
    fn dimensions(&self) -> (u32, u32) {
        self.size
    }

    fn color_type(&self) -> ColorType {
        ColorType::Rgba8
    }

    /// Only its depth is looked at.
    fn original_color_type(&self) -> ExtendedColorType {
        match self.bits {
            32 => ExtendedColorType::Rgba32F,
            16 => ExtendedColorType::Rgba16,
            _ => ExtendedColorType::Rgba8,
        }
    }

    fn orientation(&mut self) -> ImageResult<Orientation> {
        let tag = self.decoder.get_tag_unsigned(Tag::Orientation).ok();
        Ok(tag.and_then(Orientation::from_exif).unwrap_or(Orientation::NoTransforms))
    }

    fn read_image(mut self, output: &mut [u8]) -> ImageResult<()> {
        let samples = self.decoder.read_image().map_err(|error| match error {
            tiff::TiffError::UnsupportedError(_) => ImageError::Unsupported(
                image::error::ImageFormatHint::from(ImageFormat::Tiff).into(),
            ),
            _ => ImageError::Decoding(DecodingError::new(ImageFormat::Tiff.into(), error)),
        })?;
        for (y, row) in output.as_chunks_mut().0.chunks_mut(self.size.0 as usize).enumerate() {
            for (x, pixel) in row.iter_mut().enumerate() {
                *pixel =
                    self.pixel(|channel| self.sample(&samples, y, x * self.channels + channel));
            }
        }
        Ok(())
    }

    fn read_image_boxed(self: Box<Self>, output: &mut [u8]) -> ImageResult<()> {
        (*self).read_image(output)
    }
}
