//! The TIFFs that `image` refuses, and that scanners and editors do write.

use std::io::Cursor;

use image::error::{DecodingError, ImageFormatHint};
use image::metadata::Orientation;
use image::{ColorType, ImageDecoder, ImageError, ImageFormat, ImageResult};
use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::Tag;

use crate::survey::{Tiff, first_value};

enum Colour {
    Grey,
    /// All the reds, then the greens, then the blues. Writers widen a byte by 256 or by 257,
    /// and the high byte is right for both.
    Palette(Vec<u16>),
    YCbCr,
}

/// Decodes to RGBA, at the file's own depth or else at 8 bits.
pub(crate) struct RareTiff<'a> {
    decoder: Tiff<'a>,
    size: (u32, u32),
    colour: Colour,
    channels: usize,
    has_alpha: bool,
    bits: u8,
}

impl<'a> RareTiff<'a> {
    /// `None` for a kind that `image` reads, or that neither does.
    pub(crate) fn new(file: &'a [u8], palette: Option<Vec<u16>>) -> Option<Self> {
        use tiff::ColorType::{Gray, Multiband, YCbCr};
        // The caller checks the memory.
        let mut decoder = Decoder::new(Cursor::new(file)).ok()?.with_limits(Limits::unlimited());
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
        let mut value = |tag| first_value(&mut decoder, tag);
        // An extra sample of kind 0 is anything but alpha.
        let has_alpha = channels == 2 && matches!(value(Tag::ExtraSamples), Some(1 | 2));
        // 1 is unsigned and 3 is float. 1 also means that a pixel's samples lie together.
        let is_plain = value(Tag::SampleFormat).unwrap_or(1) == if bits == 32 { 3 } else { 1 }
            && (channels == 1 || value(Tag::PlanarConfiguration).unwrap_or(1) == 1);
        let size = decoder.dimensions().ok().filter(|_| is_plain)?;
        Some(Self { decoder, size, colour, channels, has_alpha, bits })
    }

    /// Pixel `x` of a row with up to 8 bits a sample.
    fn pixel(&self, row: &[u8], x: usize) -> [u8; 4] {
        let bits = usize::from(self.bits);
        let sample = |channel| {
            let bit = (x * self.channels + channel) * bits;
            row[bit / 8] << (bit % 8) >> (8 - bits)
        };
        let [red, green, blue] = match &self.colour {
            Colour::Grey => [sample(0) * (255 / (255 >> (8 - bits))); 3],
            Colour::Palette(map) => {
                [0, 1, 2].map(|c| (map[(c << bits) + usize::from(sample(0))] >> 8) as u8)
            }
            // Full-range BT.601, as in JPEG.
            Colour::YCbCr => {
                let [y, cb, cr] = [0, 1, 2].map(|c| f32::from(sample(c)));
                let (cb, cr) = (cb - 128.0, cr - 128.0);
                [1.402 * cr, -0.344_136 * cb - 0.714_136 * cr, 1.772 * cb]
                    .map(|c| (y + c).round() as u8)
            }
        };
        [red, green, blue, if self.has_alpha { sample(1) } else { 255 }]
    }
}

impl ImageDecoder for RareTiff<'_> {
    fn dimensions(&self) -> (u32, u32) {
        self.size
    }

    fn color_type(&self) -> ColorType {
        match self.bits {
            32 => ColorType::Rgb32F,
            16 => ColorType::La16,
            _ => ColorType::Rgba8,
        }
    }

    fn orientation(&mut self) -> ImageResult<Orientation> {
        let tag = self.decoder.get_tag_unsigned(Tag::Orientation).ok();
        Ok(tag.and_then(Orientation::from_exif).unwrap_or(Orientation::NoTransforms))
    }

    fn read_image(mut self, output: &mut [u8]) -> ImageResult<()> {
        let samples = self.decoder.read_image().map_err(|error| match error {
            tiff::TiffError::UnsupportedError(_) => {
                ImageError::Unsupported(ImageFormatHint::from(ImageFormat::Tiff).into())
            }
            _ => ImageError::Decoding(DecodingError::new(ImageFormat::Tiff.into(), error)),
        })?;
        let width = self.size.0 as usize;
        match samples {
            DecodingResult::F32(greys) => fill(output, greys.iter().map(|&grey| [grey; 3])),
            DecodingResult::U16(words) => {
                let alpha = |extra| if self.has_alpha { extra } else { u16::MAX };
                fill(output, words.chunks(2).map(|pair| [pair[0], alpha(pair[1])]));
            }
            DecodingResult::U8(bytes) => {
                let rows = bytes.chunks((width * self.channels * self.bits as usize).div_ceil(8));
                let this = &self;
                fill(output, rows.flat_map(|row| (0..width).map(move |x| this.pixel(row, x))));
            }
            _ => unreachable!("`new` admits no other samples"),
        }
        Ok(())
    }

    fn read_image_boxed(self: Box<Self>, output: &mut [u8]) -> ImageResult<()> {
        (*self).read_image(output)
    }
}

fn fill<T: bytemuck::Pod>(output: &mut [u8], pixels: impl Iterator<Item = T>) {
    for (place, pixel) in output.chunks_mut(size_of::<T>()).zip(pixels) {
        place.copy_from_slice(bytemuck::bytes_of(&pixel));
    }
}
