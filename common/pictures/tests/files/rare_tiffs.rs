//! TIFFs that the `image` crate alone refuses or misreads.

use crate::support::{assert_refused, read_bytes};

const BITS: u16 = 258;
const COMPRESSION: u16 = 259;
const COLOUR: u16 = 262;
const FILL_ORDER: u16 = 266;
const ORIENTATION: u16 = 274;
const SAMPLES: u16 = 277;
const PLANAR: u16 = 284;
const COLOUR_MAP: u16 = 320;
const EXTRA_SAMPLES: u16 = 338;
const SAMPLE_FORMAT: u16 = 339;
const SUBSAMPLING: u16 = 530;

/// A file whose `data` starts at offset 8, and whose tags all hold 16-bit numbers.
fn file(encode: fn(u16) -> [u8; 2], data: &[u8], tags: &[(u16, &[u16])]) -> Vec<u8> {
    let is_little = encode(1) == [1, 0];
    let long =
        |n: usize| if is_little { (n as u32).to_le_bytes() } else { (n as u32).to_be_bytes() };
    let mut tags = tags.to_vec();
    tags.sort();
    let (mut body, mut directory) = (data.to_vec(), encode(tags.len() as u16).to_vec());
    for (tag, values) in tags {
        let mut bytes: Vec<u8> = values.iter().copied().flat_map(encode).collect();
        if bytes.len() > 4 {
            let offset = long(8 + body.len());
            body.append(&mut bytes);
            bytes.extend(offset);
        }
        bytes.resize(4, 0);
        directory.extend([&encode(tag)[..], &encode(3), &long(values.len()), &bytes].concat());
    }
    let order: &[u8] = if is_little { b"II" } else { b"MM" };
    [order, &encode(42), &long(8 + body.len()), &body, &directory, &[0; 4]].concat()
}

/// Reads one strip, from a file of each byte order.
fn pixels([width, height]: [u16; 2], data: &[u8], tags: &[(u16, &[u16])]) -> Vec<[u8; 4]> {
    let strip: [(u16, &[u16]); 4] =
        [(256, &[width]), (257, &[height]), (273, &[8]), (279, &[data.len() as u16])];
    let [little, big] = [u16::to_le_bytes, u16::to_be_bytes]
        .map(|encode| read_bytes(&file(encode, data, &[&strip, tags].concat())).unwrap());
    assert_eq!(little, big);
    little.pixels
}

fn greys(levels: &[u8]) -> Vec<[u8; 4]> {
    levels.iter().map(|&level| [level, level, level, 255]).collect()
}

#[test]
fn bits_in_the_order_of_a_fax() {
    let tags = |compression| [(FILL_ORDER, &[2][..]), (COLOUR, &[1]), (COMPRESSION, compression)];
    assert_eq!(pixels([3, 1], &[0b011], &tags(&[1])), greys(&[255, 255, 0]));
    // PackBits: a count of -1, which repeats the next byte for both rows.
    assert_eq!(pixels([2, 2], &[0xFF, 0b01], &tags(&[32_773])), greys(&[255, 0, 255, 0]));
}

#[test]
fn a_palette() {
    let map = [[0, 65_535, 0, 0], [0, 0, 65_535, 0], [0, 0, 0, 257 * 7]].concat();
    let tags = [(COLOUR, &[3][..]), (BITS, &[2]), (COLOUR_MAP, &map)];
    let [red, green, blue] = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 7, 255]];
    let rows = [0b01_10_11_00, 0b11_11_01_00];
    assert_eq!(pixels([3, 2], &rows, &tags), [red, green, blue, blue, blue, red]);
}

#[test]
fn grey_of_four_bits_of_floats_and_with_alpha() {
    let upside_down = [(COLOUR, &[1][..]), (BITS, &[4]), (ORIENTATION, &[3])];
    assert_eq!(pixels([3, 1], &[0x01, 0xF0], &upside_down), greys(&[255, 17, 0]));

    // 0.747 in either byte order.
    let floats = [(COLOUR, &[1][..]), (BITS, &[32]), (SAMPLE_FORMAT, &[3])];
    assert_eq!(pixels([1, 1], &[0x3F; 4], &floats), greys(&[191]));

    let alpha = |bits| [(COLOUR, &[1][..]), (SAMPLES, &[2]), (EXTRA_SAMPLES, &[2]), (BITS, bits)];
    assert_eq!(pixels([1, 1], &[9, 80], &alpha(&[8, 8])), [[9, 9, 9, 80]]);
    assert_eq!(pixels([1, 1], &[9, 9, 80, 80], &alpha(&[16, 16])), [[9, 9, 9, 80]]);
}

#[test]
fn an_extra_sample_is_alpha_only_if_the_file_says_so() {
    let grey = |bits| [(COLOUR, &[1][..]), (SAMPLES, &[2]), (EXTRA_SAMPLES, &[0]), (BITS, bits)];
    assert_eq!(pixels([1, 1], &[40, 0], &grey(&[8, 8])), greys(&[40]));
    assert_eq!(pixels([1, 1], &[40, 40, 0, 0], &grey(&[16, 16])), greys(&[40]));
    let rgb = [(COLOUR, &[2][..]), (SAMPLES, &[4]), (EXTRA_SAMPLES, &[0]), (BITS, &[8; 4])];
    assert_eq!(pixels([1, 1], &[1, 2, 3, 0], &rgb), [[1, 2, 3, 255]]);
}

#[test]
fn lzw_tiles_of_every_size() {
    let mut random = fastrand::Rng::with_seed(4);
    for (side, tile) in (1..70).flat_map(|side| [(side, 16), (side, 32)]) {
        let (across, darkest) = (u16::div_ceil(side, tile), 255 - random.u8(..2));
        let (mut data, mut offsets, mut counts) = (Vec::new(), Vec::new(), Vec::new());
        let mut tiles = Vec::new();
        for _ in 0..across * across {
            let levels: Vec<u8> = (0..tile * tile).map(|_| random.u8(darkest..)).collect();
            let mut lzw = weezl::encode::Encoder::with_tiff_size_switch(weezl::BitOrder::Msb, 8);
            let packed = lzw.encode(&levels).unwrap();
            offsets.push(8 + data.len() as u16);
            counts.push(packed.len() as u16);
            data.extend(packed);
            tiles.push(greys(&levels));
        }
        let at = |x, y| {
            tiles[usize::from(y / tile * across + x / tile)]
                [usize::from(y % tile * tile + x % tile)]
        };
        let expected: Vec<_> = (0..side * side).map(|i| at(i % side, i / side)).collect();
        let size: [(u16, &[u16]); 4] =
            [(256, &[side]), (257, &[side]), (322, &[tile]), (323, &[tile])];
        let rest = [
            (324, &offsets[..]),
            (325, &counts),
            (COMPRESSION, &[5]),
            (COLOUR, &[1]),
            (BITS, &[8]),
        ];
        for encode in [u16::to_le_bytes, u16::to_be_bytes] {
            let bytes = file(encode, &data, &[&size[..], &rest].concat());
            assert!(read_bytes(&bytes).unwrap().pixels == expected, "{side} in tiles of {tile}");
        }
    }
}

#[test]
fn ycbcr() {
    let tags = [(COLOUR, &[6][..]), (SAMPLES, &[3]), (BITS, &[8; 3]), (SUBSAMPLING, &[1, 1])];
    let (grey, red) = ([90, 90, 90, 255], [254, 0, 0, 255]);
    assert_eq!(pixels([2, 1], &[90, 128, 128, 76, 85, 255], &tags), [grey, red]);
}

/// The `tiff` crate panics on planes whose last tile is short.
#[test]
fn a_decoder_that_panics_gives_one_line() {
    let size: [(u16, &[u16]); 4] = [(256, &[16]), (257, &[3]), (322, &[16]), (323, &[16])];
    let tiles: [(u16, &[u16]); 3] = [(324, &[8, 264, 520]), (325, &[256; 3]), (PLANAR, &[2])];
    let rgb: [(u16, &[u16]); 3] = [(COLOUR, &[2]), (SAMPLES, &[3]), (BITS, &[8; 3])];
    let bytes = file(u16::to_le_bytes, &[7; 768], &[&size[..], &tiles, &rgb].concat());
    assert_refused(read_bytes(&bytes), &["input", "the decoder failed", "save it as a PNG"]);
}
