use std::io::Cursor;

use image::codecs::png::PngEncoder;
use image::{ColorType, ImageEncoder};
use tiff::encoder::{TiffEncoder, colortype};

use super::*;

/// Reads a one-pixel file, and returns that pixel and the notes.
fn read_pixel(bytes: &[u8]) -> ([u8; 4], Notes) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let (picture, notes) = read(file.path(), |_| Ok(())).unwrap();
    assert_eq!(picture.icc_profile, None);
    (picture.pixels[0], notes)
}

fn blank(color: ColorType, format: ImageFormat) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    DynamicImage::new(1, 1, color).write_to(&mut file, format).unwrap();
    file.into_inner()
}

fn assert_first_of_two(bytes: &[u8], unit: &str) {
    let note = format!("only the first of 2 {unit} is used");
    assert_eq!(read_pixel(bytes), ([10, 10, 10, 255], vec![note]));
}

#[test]
fn a_plain_picture_gets_no_note() {
    use ImageFormat::{Bmp, Gif, Jpeg, Png, Pnm, Tiff, WebP};
    for format in [Bmp, Gif, Jpeg, Png, Pnm, Tiff, WebP] {
        assert_eq!(read_pixel(&blank(ColorType::Rgb8, format)).1, [""; 0], "{format:?}");
    }
}

#[test]
fn dropped_depth_gets_one_note() {
    let (_, notes) = read_pixel(&blank(ColorType::La16, ImageFormat::Png));
    assert_eq!(notes, ["16-bit channels are scaled to 8 bits"]);
    let (_, notes) = read_pixel(&blank(ColorType::Rgb32F, ImageFormat::Tiff));
    assert_eq!(notes, ["floating-point channels are clamped to 0..1 and scaled to 8 bits"]);
}

#[test]
fn a_profile_that_is_not_rgb_is_dropped_with_one_note() {
    for (space, kind) in [(b"GRAY", "grey"), (b"CMYK", "CMYK"), (b"????", "unrecognised")] {
        let mut bytes = Vec::new();
        let mut encoder = PngEncoder::new(&mut bytes);
        encoder.set_icc_profile([&[0; 16][..], space, &[0; 112]].concat()).unwrap();
        encoder.write_image(&[0], 1, 1, ColorType::L8.into()).unwrap();
        let note = format!("the {kind} ICC profile is dropped, as the picture is read as RGB");
        assert_eq!(read_pixel(&bytes).1, [note]);
    }
}

#[test]
fn further_gif_frames_get_one_note() {
    let mut encoder = gif::Encoder::new(Vec::new(), 1, 1, &[]).unwrap();
    for grey in [10, 20] {
        encoder.write_frame(&gif::Frame::from_rgb(1, 1, &[grey; 3])).unwrap();
    }
    assert_first_of_two(&encoder.into_inner().unwrap(), "frames");
}

#[test]
fn further_png_frames_get_one_note() {
    for still_in_front in [false, true] {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, 1, 1);
        encoder.set_animated(if still_in_front { 1 } else { 2 }, 0).unwrap();
        encoder.set_sep_def_img(still_in_front).unwrap();
        let mut writer = encoder.write_header().unwrap();
        for grey in [10, 20] {
            writer.write_image_data(&[grey]).unwrap();
        }
        writer.finish().unwrap();
        assert_first_of_two(&bytes, "frames");
    }
}

#[test]
fn further_webp_frames_get_one_note() {
    let chunk =
        |name: &[u8], data: &[u8]| [name, &(data.len() as u32).to_le_bytes(), data].concat();
    let animated = 2;
    let mut body = b"WEBP".to_vec();
    body.extend(chunk(b"VP8X", &[animated, 0, 0, 0, 0, 0, 0, 0, 0, 0]));
    body.extend(chunk(b"ANIM", &[0; 6]));
    for grey in [10, 20] {
        let mut still = Cursor::new(Vec::new());
        let image = image::RgbImage::from_pixel(1, 1, [grey; 3].into());
        image.write_to(&mut still, ImageFormat::WebP).unwrap();
        let no_blending = 2;
        let frame = [&[0; 15][..], &[no_blending], &still.get_ref()[12..]].concat();
        body.extend(chunk(b"ANMF", &frame));
    }
    assert_first_of_two(&chunk(b"RIFF", &body), "frames");
}

#[test]
fn further_pictures_of_an_mpo_get_one_note() {
    let index = b"MPF\0II*\0\x08\0\0\0\x01\0\x01\xB0\x04\0\x01\0\0\0\x02\0\0\0";
    let jpeg = blank(ColorType::Rgb8, ImageFormat::Jpeg);
    let segment = [&[0xFF, 0xE2, 0, 2 + index.len() as u8], &index[..]].concat();
    let (_, notes) = read_pixel(&[&jpeg[..2], &segment, &jpeg[2..], &jpeg].concat());
    assert_eq!(notes, ["only the first of 2 frames is used"]);
}

#[test]
fn further_pnm_frames_get_one_note() {
    let (pixel, notes) = read_pixel(b"P5 1 1 255 \x0aP5 1 1 255 \x14");
    assert_eq!(pixel, [10, 10, 10, 255]);
    assert_eq!(notes, ["only the first of several frames is used"]);
}

#[test]
fn further_tiff_pages_get_one_note() {
    let mut file = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut file).unwrap();
    for grey in [10, 20] {
        encoder.write_image::<colortype::Gray8>(1, 1, &[grey]).unwrap();
    }
    assert_first_of_two(file.get_ref(), "pages");
}
