//! Every format and colour type is read with the right values.

use std::io::Cursor;

use image::{ImageBuffer, ImageFormat, Luma, Rgb, Rgb32FImage, RgbImage};
use png::{BitDepth, ColorType};
use tiff::encoder::{TiffEncoder, colortype};
use tiff::tags::ExtraSamples;

use crate::support::*;

fn pixels(bytes: &[u8]) -> Vec<[u8; 4]> {
    read_bytes(bytes).unwrap().pixels
}

#[test]
fn lossless_formats_are_exact() {
    use ImageFormat::{Bmp, Gif, Png, Pnm, Tga, Tiff, WebP};
    for format in [Bmp, Gif, Png, Pnm, Tga, Tiff, WebP] {
        assert_eq!(read_bytes(&encoded(noise(), format)).unwrap(), picture(&noise()), "{format:?}");
    }
}

#[test]
fn png_of_every_colour_type_and_depth() {
    use BitDepth::{Eight, Four, One, Sixteen, Two};
    use ColorType::{Grayscale, GrayscaleAlpha, Indexed, Rgb, Rgba};
    let cases: [(_, _, &[u8], _); 15] = [
        (Grayscale, One, &[0x80], [255; 4]),
        (Grayscale, Two, &[0x40], [85, 85, 85, 255]),
        (Grayscale, Four, &[0x30], [51, 51, 51, 255]),
        (Grayscale, Eight, &[7], [7, 7, 7, 255]),
        (Grayscale, Sixteen, &[7, 7], [7, 7, 7, 255]),
        (GrayscaleAlpha, Eight, &[7, 9], [7, 7, 7, 9]),
        (GrayscaleAlpha, Sixteen, &[7, 7, 9, 9], [7, 7, 7, 9]),
        (Rgb, Eight, &[1, 2, 3], [1, 2, 3, 255]),
        (Rgb, Sixteen, &[1, 1, 2, 2, 3, 3], [1, 2, 3, 255]),
        (Rgba, Eight, &[1, 2, 3, 0], [1, 2, 3, 0]),
        (Rgba, Sixteen, &[1, 1, 2, 2, 3, 3, 4, 4], [1, 2, 3, 4]),
        (Indexed, One, &[0x80], [4, 5, 6, 99]),
        (Indexed, Two, &[0x40], [4, 5, 6, 99]),
        (Indexed, Four, &[0x10], [4, 5, 6, 99]),
        (Indexed, Eight, &[1], [4, 5, 6, 99]),
    ];
    for (color, depth, data, expected) in cases {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, 1, 1);
        encoder.set_color(color);
        encoder.set_depth(depth);
        if color == Indexed {
            encoder.set_palette(vec![1, 2, 3, 4, 5, 6]);
            encoder.set_trns(vec![255, 99]);
        }
        encoder.write_header().unwrap().write_image_data(data).unwrap();
        assert_eq!(pixels(&bytes), [expected], "{color:?} {depth:?}");
    }
}

#[test]
fn every_16_bit_value_is_rounded() {
    let value = |x, y| (y * 256 + x) as u16;
    let grey = ImageBuffer::from_fn(256, 256, |x, y| Luma([value(x, y)]));
    let colour = ImageBuffer::from_fn(256, 256, |x, y| Rgb([value(x, y); 3]));
    let scaled = (0..=65535).map(|value| (f64::from(value) / 257.0).round() as u8);
    let expected: Vec<_> = scaled.map(|value| [value, value, value, 255]).collect();
    assert!(pixels(&encoded(grey, ImageFormat::Png)) == expected);
    assert!(pixels(&encoded(colour, ImageFormat::Tiff)) == expected);
}

#[test]
fn floats_are_clamped_and_rounded() {
    let image = Rgb32FImage::from_raw(2, 1, vec![0.25, 0.5, 1.0, -1.0, 0.003, 9.0]).unwrap();
    assert_eq!(pixels(&encoded(image, ImageFormat::Tiff)), [[64, 128, 255, 255], [0, 1, 255, 255]]);
}

#[test]
fn hdr_is_linear_light_under_either_signature() {
    for signature in ["#?RADIANCE", "#?RGBE"] {
        let header = format!("{signature}\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 2\n");
        // 0.18, 0.125 and 0, then 2, 0.5 and 0.25.
        let bytes = [header.as_bytes(), &[184, 128, 0, 126, 128, 32, 16, 130]].concat();
        assert_eq!(pixels(&bytes), [[118, 99, 0, 255], [255, 188, 137, 255]]);
    }
}

#[test]
fn baseline_progressive_and_restarting_jpeg() {
    let progressive = jpeg(|encoder| encoder.set_progressive(true));
    for bytes in [jpeg(|_| ()), progressive, jpeg(|encoder| encoder.set_restart_interval(1))] {
        assert_close(&read_bytes(&bytes).unwrap(), &picture(&noise()), 5);
    }
}

#[test]
fn grey_and_cmyk_jpeg() {
    use jpeg_encoder::ColorType::{Cmyk, CmykAsYcck, Luma};
    let ink = [255, 0, 127, 51];
    let cases: [(_, &[u8], _); 3] =
        [(Luma, &[90], [90; 3]), (Cmyk, &ink, [0, 204, 102]), (CmykAsYcck, &ink, [0, 204, 102])];
    for (color, pixel, expected) in cases {
        let mut bytes = Vec::new();
        jpeg_encoder::Encoder::new(&mut bytes, 100).encode(&pixel.repeat(64), 8, 8, color).unwrap();
        let expected = picture(&RgbImage::from_pixel(8, 8, expected.into()));
        assert_close(&read_bytes(&bytes).unwrap(), &expected, 2);
    }
}

#[test]
fn data_after_the_end_of_a_jpeg_is_ignored() {
    let whole = jpeg(|_| ());
    for trailer in [&b"\0\0\0\x18ftypmp42\xFF\xE1\xFF\xFF"[..], &whole[..whole.len() / 2]] {
        assert_eq!(pixels(&[&whole, trailer].concat()), pixels(&whole));
    }
}

#[test]
fn a_missing_end_marker_loses_no_pixel() {
    for (whole, marker) in [(jpeg(|_| ()), 2), (encoded(noise(), ImageFormat::Gif), 1)] {
        assert_eq!(pixels(&whole[..whole.len() - marker]), pixels(&whole));
    }
    let whole = jpeg(|_| ());
    let panorama = [&whole[..whole.len() - 2], b"\0\0\x01\x0A\x0E\0\0\0Image_UTC_DataSEFT"];
    assert_eq!(pixels(&panorama.concat()), pixels(&whole));
}

#[test]
fn stray_bytes_between_the_segments_of_a_jpeg_are_ignored() {
    let whole = jpeg(|_| ());
    assert_eq!(pixels(&[&whole[..20], &[1, 2, 3, 4, 5], &whole[20..]].concat()), pixels(&whole));
}

#[test]
fn text_and_binary_pnm() {
    assert_eq!(pixels(b"P1 2 1 1 0\n"), [[0, 0, 0, 255], [255; 4]]);
    assert_eq!(pixels(b"P2\n# a comment\n1 1 15 3\n"), [[51, 51, 51, 255]]);
    assert_eq!(pixels(b"P3 1 1 255 1 2 3"), [[1, 2, 3, 255]]);
    assert_eq!(pixels(b"P3 1 1\r\n255 # most\r\n1 2 # 9\r\n3"), [[1, 2, 3, 255]]);
    assert_eq!(pixels(b"P4 1 1 \x80"), [[0, 0, 0, 255]]);
    assert_eq!(pixels(b"P5 1 1 1023 \x03\xFF"), [[255; 4]]);
    assert_eq!(pixels(b"P6 1 1 255 abc"), [[97, 98, 99, 255]]);
}

#[test]
fn big_tiff() {
    let mut file = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new_big(&mut file).unwrap();
    encoder.write_image::<colortype::RGB8>(1, 1, &[1, 2, 3]).unwrap();
    assert_eq!(pixels(file.get_ref()), [[1, 2, 3, 255]]);
}

#[test]
fn premultiplied_tiff_comes_out_straight() {
    let mut file = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut file).unwrap();
    let mut page = encoder.new_image::<colortype::RGB8>(2, 1).unwrap();
    page.extra_samples(&[ExtraSamples::AssociatedAlpha]).unwrap();
    page.write_data(&[51, 20, 0, 51, 0, 0, 0, 0]).unwrap();
    assert_eq!(pixels(file.get_ref()), [[255, 100, 0, 51], [0; 4]]);
}
