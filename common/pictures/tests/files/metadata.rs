//! EXIF orientation and ICC profiles.

use std::io::Cursor;

use image::codecs::png::PngEncoder;
use image::codecs::webp::WebPEncoder;
use image::{ExtendedColorType, ImageEncoder, ImageFormat, RgbImage};
use pictures::Picture;
use tiff::encoder::{TiffEncoder, colortype};
use tiff::tags::Tag;

use crate::support::*;

fn exif(orientation: u8) -> Vec<u8> {
    [&b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0"[..], &[orientation], &[0; 7]].concat()
}

/// How a camera stores `upright`, from the EXIF table of where row 0 and column 0 lie.
fn stored(upright: &RgbImage, orientation: u8) -> RgbImage {
    let (width, height) = upright.dimensions();
    let (columns, rows) = if orientation < 5 { (width, height) } else { (height, width) };
    let (right, bottom) = (width - 1, height - 1);
    RgbImage::from_fn(columns, rows, |column, row| {
        upright[match orientation {
            1 => (column, row),
            2 => (right - column, row),
            3 => (right - column, bottom - row),
            4 => (column, bottom - row),
            5 => (row, column),
            6 => (right - row, column),
            7 => (right - row, bottom - column),
            _ => (row, bottom - column),
        }]
    })
}

fn write_with_exif(mut encoder: impl ImageEncoder, image: &RgbImage, exif: Vec<u8>) {
    encoder.set_exif_metadata(exif).unwrap();
    encoder.write_image(image, image.width(), image.height(), ExtendedColorType::Rgb8).unwrap();
}

/// `encode` gets an empty file, the stored image and its orientation.
fn assert_all_upright(tolerance: u8, encode: impl Fn(&mut Vec<u8>, &RgbImage, u8)) {
    let file = tempfile::NamedTempFile::new().unwrap();
    for orientation in 1..=8 {
        let mut bytes = Vec::new();
        encode(&mut bytes, &stored(&noise(), orientation), orientation);
        std::fs::write(&file, bytes).unwrap();
        let mut admitted = None;
        let actual = Picture::read(file.path(), |size| {
            admitted = Some(size);
            Ok(())
        });
        assert_close(&actual.unwrap(), &picture(&noise()), tolerance);
        assert_eq!(admitted, Some([17, 11]));
    }
}

#[test]
fn jpeg_comes_out_upright() {
    assert_all_upright(8, |file, image, orientation| {
        let mut encoder = jpeg_encoder::Encoder::new(file, 100);
        encoder.add_app_segment(1, [&b"Exif\0\0"[..], &exif(orientation)].concat()).unwrap();
        let [width, height] = [image.width(), image.height()].map(|side| side as u16);
        encoder.encode(image, width, height, jpeg_encoder::ColorType::Rgb).unwrap();
    });
}

#[test]
fn png_comes_out_upright_with_exif_before_or_after_the_pixels() {
    assert_all_upright(0, |file, image, orientation| {
        write_with_exif(PngEncoder::new(file), image, exif(orientation));
    });
    assert_all_upright(0, |file, image, orientation| {
        let mut encoder = png::Encoder::new(file, image.width(), image.height());
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header().unwrap();
        writer.write_image_data(image).unwrap();
        writer.write_chunk(png::chunk::eXIf, &exif(orientation)).unwrap();
    });
}

#[test]
fn webp_comes_out_upright_with_or_without_the_jpeg_prefix() {
    for prefix in [&b""[..], b"Exif\0\0"] {
        assert_all_upright(0, |file, image, orientation| {
            let exif = [prefix, &exif(orientation)].concat();
            write_with_exif(WebPEncoder::new_lossless(file), image, exif);
        });
    }
}

#[test]
fn tiff_comes_out_upright() {
    assert_all_upright(0, |file, image, orientation| {
        let mut encoder = TiffEncoder::new(Cursor::new(file)).unwrap();
        let mut page = encoder.new_image::<colortype::RGB8>(image.width(), image.height()).unwrap();
        page.encoder().write_tag(Tag::Orientation, u16::from(orientation)).unwrap();
        page.write_data(image).unwrap();
    });
}

#[test]
fn unreadable_exif_is_ignored() {
    for exif in [exif(9), b"nonsense".to_vec()] {
        let mut bytes = Vec::new();
        write_with_exif(PngEncoder::new(&mut bytes), &noise(), exif);
        assert_eq!(read_bytes(&bytes).unwrap(), picture(&noise()));
    }
}

/// Larger than the picture, and than one JPEG segment.
fn rgb_profile() -> Vec<u8> {
    let mut profile = vec![0; 70_000];
    fastrand::Rng::with_seed(2).fill(&mut profile);
    profile[16..20].copy_from_slice(b"RGB ");
    profile
}

#[test]
fn an_rgb_profile_is_carried_by_the_formats_that_hold_one() {
    let original = Picture { icc_profile: Some(rgb_profile()), ..picture(&noise()) };
    for extension in EXTENSIONS {
        let expected = (!matches!(extension, "bmp" | "ppm")).then(rgb_profile);
        let actual = read_bytes(&written(&original, extension)).unwrap().icc_profile;
        assert!(actual == expected, "{extension}");
    }
}

#[test]
fn a_profile_in_a_bmp_is_read() {
    // Grow the version 4 header of an RGBA file into version 5, and append the profile.
    let mut bytes = encoded(image::RgbaImage::new(1, 1), ImageFormat::Bmp);
    let v5_fields = [0, 124 + 4, rgb_profile().len() as u32, 0];
    bytes.splice(122..122, v5_fields.into_iter().flat_map(u32::to_le_bytes));
    (bytes[10], bytes[14]) = (14 + 124, 124);
    bytes[70..74].copy_from_slice(b"DEBM");
    bytes.extend(rgb_profile());
    assert!(read_bytes(&bytes).unwrap().icc_profile == Some(rgb_profile()));
}
