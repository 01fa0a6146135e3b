//! Rewrites a TIFF in memory, where the `tiff` crate would refuse or misread its first page.

use std::io::Cursor;
use std::ops::Range;

use anyhow::{Context, Result, ensure};
use tiff::decoder::Decoder;
use tiff::tags::{CompressionMethod, PhotometricInterpretation, Tag};
use weezl::BitOrder;
use weezl::decode::Configuration;

use crate::ensure_host_memory;
use crate::survey::{Tiff, chunk_tags, first_value, tiff_chunks};

const DAMAGED: &str = "the file is damaged";

/// Puts bits in the usual order, unpacks LZW, and makes a palette's indices pass for grey.
/// Returns that palette. What cannot be parsed is left for the decoder to explain.
pub(crate) fn repair(file: &mut Vec<u8>) -> Result<Option<Vec<u16>>> {
    let Ok(mut tiff) = Decoder::new(Cursor::new(&file[..])) else { return Ok(None) };
    let Ok(chunks) = tiff_chunks(&mut tiff) else { return Ok(None) };
    let mut has = |tag, value| first_value(&mut tiff, tag) == Some(value);
    let is_reversed = has(Tag::FillOrder, 2);
    let is_lzw = has(Tag::Compression, CompressionMethod::LZW.to_u16());
    let has_palette =
        has(Tag::PhotometricInterpretation, PhotometricInterpretation::RGBPalette.to_u16());
    let palette = tiff.get_tag_u16_vec(Tag::ColorMap).ok().filter(|_| has_palette);
    let lengths = if is_lzw { unpacked_lengths(&mut tiff, chunks.len())? } else { Vec::new() };
    let ([offsets, counts], directory) = (chunk_tags(&tiff), tiff.ifd_pointer().context(DAMAGED)?);
    let set = |file: &mut _, tag, values: &[usize]| {
        set_tag(file, directory.0 as usize, tag, values).context(DAMAGED)
    };

    for chunk in chunks.iter().filter(|_| is_reversed) {
        let bytes = file.get_mut(chunk.clone()).unwrap_or_default();
        bytes.iter_mut().for_each(|byte| *byte = byte.reverse_bits());
    }
    if palette.is_some() {
        let grey = PhotometricInterpretation::BlackIsZero.to_u16();
        set(file, Tag::PhotometricInterpretation, &[grey.into()])?;
    }
    // `tiff` 0.11 stops early in LZW data that it reads a row at a time, as it does for tiles.
    if is_lzw {
        set(file, Tag::Compression, &[CompressionMethod::None.to_u16().into()])?;
        set(file, counts, &lengths)?;
        let mut end = file.len() + 8 * lengths.len();
        ensure_host_memory(end as u128 + lengths.iter().map(|&n| n as u128).sum::<u128>())?;
        let place = |&length| (end, end += length).0;
        let starts: Vec<usize> = lengths.iter().map(place).collect();
        set(file, offsets, &starts)?;
        file.reserve_exact(end - file.len());
        file.resize(end, 0);
        for ((chunk, start), length) in chunks.into_iter().zip(starts).zip(lengths) {
            let (packed, unpacked) = file.split_at_mut(start);
            unpack(packed, chunk, &mut unpacked[..length])?;
        }
    }
    Ok(palette)
}

/// The bytes in each strip or tile, down to the picture's last row.
fn unpacked_lengths(tiff: &mut Tiff, count: usize) -> Result<Vec<usize>> {
    let [(width, height), (columns, rows)] =
        [tiff.dimensions()?, tiff.chunk_dimensions()].map(|(x, y)| (x as usize, y as usize));
    let mut value = |tag| usize::from(first_value(tiff, tag).unwrap_or(1));
    let samples =
        if value(Tag::PlanarConfiguration) == 1 { value(Tag::SamplesPerPixel) } else { 1 };
    let row_bytes = (columns * samples * value(Tag::BitsPerSample)).div_ceil(8);
    let top = |index| index / width.div_ceil(columns) % height.div_ceil(rows) * rows;
    Ok((0..count).map(|index| row_bytes.saturating_mul(rows.min(height - top(index)))).collect())
}

fn unpack(file: &[u8], chunk: Range<usize>, mut output: &mut [u8]) -> Result<()> {
    let lzw =
        Configuration::with_tiff_size_switch(BitOrder::Msb, 8).with_yield_on_full_buffer(true);
    let (mut lzw, mut input) = (lzw.build(), file.get(chunk).context(DAMAGED)?);
    while !output.is_empty() {
        let step = lzw.decode_bytes(input, output);
        step.status.context(DAMAGED)?;
        ensure!(step.consumed_in + step.consumed_out > 0, "{DAMAGED}: its LZW data ends early");
        (input, output) = (&input[step.consumed_in..], &mut output[step.consumed_out..]);
    }
    Ok(())
}

/// Changes a tag to 64-bit `values`, which go at the end of the file. A directory is a count and
/// then entries: a tag, a type, the number of values, and their offset or the one that fits.
fn set_tag(file: &mut Vec<u8>, directory: usize, tag: Tag, values: &[usize]) -> Option<()> {
    const LONG8: usize = 16;
    let is_little_endian = file[0] == b'I';
    let encode = |value: usize, length: usize| match is_little_endian {
        true => (value as u64).to_le_bytes()[..length].to_vec(),
        false => (value as u64).to_be_bytes()[8 - length..].to_vec(),
    };
    let is_big_tiff = file[2..4] == encode(43, 2);
    let (count_bytes, word) = if is_big_tiff { (8, 8) } else { (2, 4) };
    let last = if is_big_tiff && values.len() == 1 { values[0] } else { file.len() };
    let mut entries = file.get_mut(directory + count_bytes..)?.chunks_exact_mut(4 + 2 * word);
    let entry = entries.find(|entry| entry[..2] == encode(tag.to_u16().into(), 2))?;
    let fields = [encode(LONG8, 2), encode(values.len(), word), encode(last, word)];
    entry[2..].copy_from_slice(&fields.concat());
    file.reserve_exact(8 * values.len());
    file.extend(values.iter().flat_map(|&value| encode(value, 8)));
    Some(())
}
