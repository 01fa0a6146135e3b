//! Walks a file's structure to its end without decoding a pixel.
//!
//! Decoders stop after the first frame, and the JPEG one paints missing data grey, so they cannot
//! tell that a file is cut off. The walk can, and it collects what they overlook on the way.

use std::io::{self, ErrorKind, Read, SeekFrom};
use std::ops::Range;

use image::ImageFormat;
use tiff::decoder::{ChunkType, Decoder};
use tiff::tags::{ExtraSamples, Tag};
use tiff::{TiffError, TiffResult};

use super::input::{Input, Source};

/// What the walk found.
#[derive(Default)]
pub(super) struct Survey {
    /// The file ends before its structure does.
    pub(super) cut_off: bool,
    /// The size in a PNG header, which the decoder does not reveal if it is enormous.
    pub(super) size: Option<[u32; 2]>,
    /// Frames or pages; 0 where the format does not count them.
    pub(super) frames: u32,
    pub(super) exif: Option<Vec<u8>>,
    pub(super) icc_profile: Option<Vec<u8>>,
    /// The colours are stored multiplied by alpha.
    pub(super) premultiplied: bool,
}

impl Survey {
    /// Walks `input` and rewinds it. Damage other than an early end is left to the decoder.
    pub(super) fn of(input: &mut Input) -> io::Result<Survey> {
        let mut survey = Survey::default();
        let source = input.source.as_mut();
        let walked = match input.format {
            ImageFormat::Bmp => survey.walk_bmp(source),
            ImageFormat::Gif => survey.walk_gif(source),
            ImageFormat::Jpeg => walk_jpeg(source, &mut survey.frames),
            ImageFormat::Png => survey.walk_png(source),
            ImageFormat::Tiff => survey.walk_tiff(source, input.length),
            ImageFormat::WebP => survey.walk_webp(source, input.length),
            _ => Ok(()),
        };
        survey.cut_off = walked.is_err_and(|error| error.kind() == ErrorKind::UnexpectedEof);
        source.rewind()?;
        Ok(survey)
    }

    /// Only the profile can follow the pixels, and the decoder notices if those end early.
    fn walk_bmp(&mut self, source: &mut dyn Source) -> io::Result<()> {
        const V5_HEADER_LENGTH: u32 = 124;
        const PROFILE_EMBEDDED: u32 = u32::from_be_bytes(*b"MBED");
        // Offsets count from the end of the 14-byte file header.
        let at = |offset: u32| SeekFrom::Start(14 + u64::from(offset));
        let mut field = |offset| {
            source.seek(at(offset))?;
            read_array(source).map(u32::from_le_bytes)
        };
        if field(0)? == V5_HEADER_LENGTH && field(56)? == PROFILE_EMBEDDED {
            let (offset, length) = (field(112)?, field(116)?);
            source.seek(at(offset))?;
            self.icc_profile = Some(read_vec(source, length)?);
        }
        Ok(())
    }

    fn walk_gif(&mut self, source: &mut dyn Source) -> io::Result<()> {
        let to_io = |error| match error {
            gif::DecodingError::Io(error) => error,
            gif::DecodingError::UnexpectedEof => ErrorKind::UnexpectedEof.into(),
            other => io::Error::other(other),
        };
        let mut options = gif::DecodeOptions::new();
        options.skip_frame_decoding(true);
        let mut decoder = options.read_info(source).map_err(to_io)?;
        while decoder.next_frame_info().map_err(to_io)?.is_some() {
            self.frames += 1;
        }
        Ok(())
    }

    /// After the signature, each chunk is a length, a name, the data and a checksum.
    fn walk_png(&mut self, source: &mut dyn Source) -> io::Result<()> {
        let read_u32 = |source: &mut dyn Source| read_array(source).map(u32::from_be_bytes);
        let mut chunk = 8;
        loop {
            source.seek(SeekFrom::Start(chunk))?;
            let length = read_u32(source)?;
            match &read_array(source)? {
                b"IHDR" => self.size = Some([read_u32(source)?, read_u32(source)?]),
                b"fcTL" => self.frames += 1,
                // A still picture in front of an animation has no frame header of its own.
                b"IDAT" => self.frames = self.frames.max(1),
                // The decoder misses this chunk where it follows the pixels.
                b"eXIf" => self.exif = Some(read_vec(source, length)?),
                b"IEND" => return read_u32(source).map(drop),
                name if !name.is_ascii() => return Err(ErrorKind::InvalidData.into()),
                _ => {}
            }
            chunk += 12 + u64::from(length);
        }
    }

    fn walk_tiff(&mut self, source: &mut dyn Source, file_length: u64) -> io::Result<()> {
        let mut walk = || {
            let mut decoder = Decoder::new(&mut *source)?;
            let extra = decoder.find_tag_unsigned_vec(Tag::ExtraSamples)?.unwrap_or_default();
            self.premultiplied = extra.first() == Some(&ExtraSamples::AssociatedAlpha.to_u16());
            // `image` silently loses a profile that is large next to the picture.
            if let Some(profile) = decoder.find_tag(Tag::IccProfile)? {
                self.icc_profile = profile.into_u8_vec().ok();
            }
            self.frames = 1;
            loop {
                if tiff_chunks(&mut decoder)?.iter().any(|chunk| chunk.end > file_length) {
                    return Err(TiffError::IoError(ErrorKind::UnexpectedEof.into()));
                }
                if !decoder.more_images() {
                    return Ok(());
                }
                self.frames += 1;
                decoder.next_image()?;
            }
        };
        walk().map_err(|error| match error {
            TiffError::IoError(error) => error,
            other => io::Error::other(other),
        })
    }

    /// The header gives the file's length. Each chunk is a name, a length and even-padded data.
    fn walk_webp(&mut self, source: &mut dyn Source, file_length: u64) -> io::Result<()> {
        let read_header = |source: &mut dyn Source| {
            io::Result::Ok((read_array(source)?, u32::from_le_bytes(read_array(source)?)))
        };
        let end = 8 + u64::from(read_header(source)?.1);
        if end > file_length {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        let mut chunk = 12;
        while chunk + 8 <= end {
            source.seek(SeekFrom::Start(chunk))?;
            let (name, length) = read_header(source)?;
            match &name {
                b"ANMF" => self.frames += 1,
                b"EXIF" => self.exif = Some(read_vec(source, length)?),
                _ => {}
            }
            chunk += 8 + u64::from(length).next_multiple_of(2);
        }
        Ok(())
    }
}

/// Looks for the end marker. Segments are skipped whole, since a thumbnail inside one has an end
/// marker of its own. What follows the real one, such as a phone's video clip, does not matter.
fn walk_jpeg(source: &mut dyn Source, frames: &mut u32) -> io::Result<()> {
    const APPLICATION_2: u8 = 0xE2;
    const END_OF_IMAGE: u8 = 0xD9;
    loop {
        source.skip_until(0xFF)?;
        let mut marker = 0xFF;
        while marker == 0xFF {
            [marker] = read_array(source)?;
        }
        match marker {
            END_OF_IMAGE => return Ok(()),
            // An escaped 0xFF in the pixel data, and the markers that have no segment.
            0x00 | 0x01 | 0xD0..=0xD8 => {}
            _ => {
                // The length counts its own two bytes.
                let length = u16::from_be_bytes(read_array(source)?);
                let segment = read_vec(source, length.saturating_sub(2).into())?;
                if let (APPLICATION_2, Some(index)) = (marker, segment.strip_prefix(b"MPF\0")) {
                    *frames = pictures_in_mpo(index).unwrap_or(0);
                }
            }
        }
    }
}

/// The index of a multi-picture JPEG is a TIFF directory, where one tag holds the count.
fn pictures_in_mpo(index: &[u8]) -> Option<u32> {
    let number = |bytes: &[u8]| {
        let push = |number, &byte| number << 8 | u32::from(byte);
        if index.starts_with(b"MM") {
            bytes.iter().fold(0, push)
        } else {
            bytes.iter().rfold(0, push)
        }
    };
    let entries = index.get(number(index.get(4..8)?) as usize + 2..)?;
    let count = entries.chunks_exact(12).find(|entry| number(&entry[..2]) == 0xB001)?;
    Some(number(&count[8..]))
}

/// Where the current page's strips or tiles lie.
pub(super) fn tiff_chunks(decoder: &mut Decoder<impl Source>) -> TiffResult<Vec<Range<u64>>> {
    let (offsets, lengths) = match decoder.get_chunk_type() {
        ChunkType::Strip => (Tag::StripOffsets, Tag::StripByteCounts),
        ChunkType::Tile => (Tag::TileOffsets, Tag::TileByteCounts),
    };
    let chunks =
        std::iter::zip(decoder.get_tag_u64_vec(offsets)?, decoder.get_tag_u64_vec(lengths)?);
    Ok(chunks.map(|(offset, length)| offset..offset.saturating_add(length)).collect())
}

fn read_array<const N: usize>(source: &mut dyn Source) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    source.read_exact(&mut bytes)?;
    Ok(bytes)
}

/// Grows with the data that is really there, so a false `length` allocates nothing.
fn read_vec(source: &mut dyn Source, length: u32) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(length.into()).read_to_end(&mut bytes)?;
    if bytes.len() < length as usize { Err(ErrorKind::UnexpectedEof.into()) } else { Ok(bytes) }
}
