//! Reads JPEG without `image`, which hides that a file ended early, and paints the rest grey.

use std::io::ErrorKind;

use image::error::{DecodingError, ImageFormatHint};
use image::{ColorType, ImageDecoder, ImageError, ImageFormat, ImageResult};
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::options::DecoderOptions;

const END_MARKER: &[u8] = b"\xFF\xD9";

pub(crate) struct Jpeg<'a> {
    file: &'a [u8],
    decoder: zune_jpeg::JpegDecoder<ZCursor<&'a [u8]>>,
}

impl<'a> Jpeg<'a> {
    pub(crate) fn new(file: &'a [u8]) -> ImageResult<Self> {
        let options = DecoderOptions::default().set_max_width(1 << 16).set_max_height(1 << 16);
        // Strict mode would refuse harmless faults, such as stray bytes between segments.
        let options = options.set_strict_mode(false);
        let mut decoder = zune_jpeg::JpegDecoder::new_with_options(ZCursor::new(file), options);
        decoder.decode_headers().map_err(to_image_error)?;
        Ok(Self { file, decoder })
    }

    /// Some phones leave out the end marker. With one added, strict mode finds any missing block,
    /// but only in a file of one scan.
    fn decode_unterminated(&self, output: &mut [u8]) -> Option<()> {
        let terminated = [self.file, END_MARKER].concat();
        let mut decoder = Jpeg::new(&terminated).ok()?.decoder;
        decoder.set_options(decoder.options().set_strict_mode(true));
        (!decoder.buffers_all_coefficients()?).then(|| decoder.decode_into(output).ok())?
    }
}

impl ImageDecoder for Jpeg<'_> {
    fn dimensions(&self) -> (u32, u32) {
        self.decoder.info().map_or((0, 0), |info| (info.width.into(), info.height.into()))
    }

    fn color_type(&self) -> ColorType {
        ColorType::Rgb8
    }

    fn icc_profile(&mut self) -> ImageResult<Option<Vec<u8>>> {
        Ok(self.decoder.icc_profile())
    }

    fn exif_metadata(&mut self) -> ImageResult<Option<Vec<u8>>> {
        Ok(self.decoder.exif().cloned())
    }

    fn read_image(mut self, output: &mut [u8]) -> ImageResult<()> {
        // The headers have been read. They may hold a thumbnail, with an end marker of its own.
        let headers = self.decoder.inner_reader().position().map_err(|_| cut_off())?;
        if !self.file[headers as usize..].windows(2).rev().any(|bytes| bytes == END_MARKER) {
            return self.decode_unterminated(output).ok_or_else(cut_off);
        }
        self.decoder.decode_into(output).map_err(to_image_error)
    }

    fn read_image_boxed(self: Box<Self>, output: &mut [u8]) -> ImageResult<()> {
        (*self).read_image(output)
    }
}

fn cut_off() -> ImageError {
    ImageError::IoError(ErrorKind::UnexpectedEof.into())
}

fn to_image_error(error: DecodeErrors) -> ImageError {
    match error {
        _ if error.is_recoverable_eof() => cut_off(),
        DecodeErrors::Unsupported(_) => {
            ImageError::Unsupported(ImageFormatHint::from(ImageFormat::Jpeg).into())
        }
        _ => ImageError::Decoding(DecodingError::new(ImageFormat::Jpeg.into(), error)),
    }
}
