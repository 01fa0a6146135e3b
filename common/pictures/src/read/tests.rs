use std::io::Cursor;

use ::{gif, png};
use ::tiff::encoder::{TiffEncoder, colortype};
use image::codecs::png::PngEncoder;
use image::{ColorType, ImageEncoder};

use super::*;

/// Reads a one-pixel file, and returns that pixel and the notes.
fn read_pixel(bytes: &[u8]) -> ([u8; 4], Notes) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let (decoded, mut notes) = read(file.path(), Box::new(|_| Ok(()))).unwrap();
    let picture = decoded.into_picture(&mut notes);
    assert_eq!(picture.icc_profile, None);
    (picture.pixels[0], notes)
}

fn blank(color: ColorType, format: ImageFormat) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    DynamicImage::new(1, 1, color).write_to(&mut file, format).unwrap();
    file.into_inner()
}

fn assert_first_of_two(bytes: &[u8]) {
    let note = "only the first frame or page is used".to_owned();
    assert_eq!(read_pixel(bytes), ([10, 10, 10, 255], vec![note]));
}

#[test]
fn a_plain_picture_gets_no_note() {
    use ImageFormat::{Bmp, Gif, Png, Pnm, Tga, Tiff, WebP};
    for format in [Bmp, Gif, Png, Pnm, Tga, Tiff, WebP] {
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
    assert_first_of_two(&encoder.into_inner().unwrap());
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
        assert_first_of_two(&bytes);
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
    assert_first_of_two(&chunk(b"RIFF", &body));
}

#[test]
fn an_alpha_channel_that_was_never_filled_is_opaque_with_one_note() {
    for format in [ImageFormat::Bmp, ImageFormat::Tga] {
        let note = "every alpha is 0, so the picture is taken as opaque".to_owned();
        assert_eq!(read_pixel(&blank(ColorType::Rgba8, format)), ([0, 0, 0, 255], vec![note]));
    }
    assert_eq!(read_pixel(&blank(ColorType::Rgba8, ImageFormat::Png)), ([0; 4], vec![]));
}

#[test]
fn further_tiff_pages_get_one_note() {
    let mut file = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut file).unwrap();
    for grey in [10, 20] {
        encoder.write_image::<colortype::Gray8>(1, 1, &[grey]).unwrap();
    }
    assert_first_of_two(file.get_ref());
}
