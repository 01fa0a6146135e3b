//! Input that cannot be used gets one line that names the file and the cause.

use std::fs;
use std::io::Cursor;

use anyhow::{bail, ensure};
use image::{DynamicImage, ImageFormat};
use pictures::Picture;
use tiff::encoder::{TiffEncoder, colortype};

use crate::support::*;

fn one_of_each_kind() -> Vec<Vec<u8>> {
    use ImageFormat::{Bmp, Gif, Png, Pnm, Tga, Tiff, WebP};
    let mut files =
        Vec::from([Bmp, Gif, Png, Pnm, Tga, Tiff, WebP].map(|format| encoded(noise(), format)));
    files.push(jpeg(|_| ()));
    files.push(jpeg(|encoder| encoder.set_progressive(true)));
    let thumbnail = [&b"Exif\0\0"[..], &jpeg(|_| ())].concat();
    files.push(jpeg(|encoder| encoder.add_app_segment(1, thumbnail).unwrap()));
    files
}

/// Kept apart because each read of one prints a note.
fn animated_paged_and_float() -> [Vec<u8>; 3] {
    let mut animation = gif::Encoder::new(Vec::new(), 17, 11, &[]).unwrap();
    let mut pages = Cursor::new(Vec::new());
    let mut document = TiffEncoder::new(&mut pages).unwrap();
    for _ in 0..2 {
        animation.write_frame(&gif::Frame::from_rgb(17, 11, &noise())).unwrap();
        document.write_image::<colortype::RGB8>(17, 11, &noise()).unwrap();
    }
    let float = encoded(DynamicImage::from(noise()).into_rgb32f(), ImageFormat::Hdr);
    [animation.into_inner().unwrap(), pages.into_inner(), float]
}

#[test]
fn missing_folder_empty_and_non_image() {
    let folder = tempfile::tempdir().unwrap();
    assert_refused(read(&folder.path().join("absent.png")), &["absent.png", "os error 2"]);
    assert_refused(read(folder.path()), &[folder.path().to_str().unwrap(), "is a folder"]);
    assert_refused(read_bytes(b""), &["input", "is empty"]);
    assert_refused(read_bytes(b"Dear reader,"), &["input", "not a PNG, JPEG"]);
}

#[test]
fn a_format_that_is_not_read_is_named() {
    let cases: [(&[u8], _); 6] = [
        (b"\0\0\0\x10ftypheic\0\0\0\0", "HEIF"),
        (b"\0\0\0\x10ftypavif\0\0\0\0", "AVIF"),
        (b"\xFF\x0A and so on", "JXL"),
        (b"v/1\x01 and so on", "EXR"),
        (b"qoif and so on", "QOI"),
        (b"8BPS and so on", "PSD"),
    ];
    for (bytes, name) in cases {
        assert_refused(read_bytes(bytes), &["input", name, "convert it to PNG"]);
    }
}

#[test]
fn a_preview_is_not_taken_for_the_picture() {
    let mut file = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut file).unwrap();
    let mut page = encoder.new_image::<colortype::Gray8>(1, 1).unwrap();
    page.encoder().write_tag(tiff::tags::Tag::NewSubfileType, 1_u32).unwrap();
    page.write_data(&[0]).unwrap();
    assert_refused(read_bytes(file.get_ref()), &["input", "camera raw", "convert"]);
}

#[test]
fn a_line_break_in_the_name_stays_on_one_line() {
    assert_refused(read("two\nlines.png".as_ref()), &["two\\nlines.png"]);
}

#[test]
fn a_file_cut_anywhere_in_its_pixels_is_refused() {
    const LONGEST_SIGNATURE: usize = 17;
    let file = tempfile::NamedTempFile::new().unwrap();
    for (kind, whole) in one_of_each_kind().iter().chain(&animated_paged_and_float()).enumerate() {
        fs::write(&file, whole).unwrap();
        let picture = read(file.path()).unwrap();
        for length in (0..whole.len()).rev() {
            file.as_file().set_len(length as u64).unwrap();
            // JPEG and GIF may lack their end marker, and a GIF may then end after any frame.
            let may_load = match whole[0] {
                0xFF => length + 2 >= whole.len(),
                b'G' => length > 0 && whole[length - 1] == 0 && b"!,;".contains(&whole[length]),
                _ => false,
            };
            let outcome = read(file.path()).map(|cut| cut == picture).map_err(|e| format!("{e:#}"));
            let is_right = match &outcome {
                Ok(is_whole) => may_load && *is_whole,
                Err(message) => length < LONGEST_SIGNATURE || message.ends_with("is cut off"),
            };
            assert!(is_right, "kind {kind} at {length} of {}: {outcome:?}", whole.len());
        }
    }
}

#[test]
fn damaged_files_load_or_get_one_line() {
    let mut rng = fastrand::Rng::with_seed(3);
    let file = tempfile::NamedTempFile::new().unwrap();
    for whole in one_of_each_kind() {
        for _ in 0..200 {
            let mut bytes = whole.clone();
            for _ in 0..3 {
                bytes[rng.usize(..whole.len())] = rng.u8(..);
            }
            fs::write(&file, bytes).unwrap();
            let result = Picture::read(file.path(), |[width, height]| {
                ensure!(width * height < 1 << 16, "too large for a quick test");
                Ok(())
            });
            match result {
                Ok(Picture { size, pixels, .. }) => assert_eq!(pixels.len(), size[0] * size[1]),
                refused => assert_refused(refused, &["cannot read"]),
            }
        }
    }
}

#[test]
fn a_wrong_checksum_is_called_damage() {
    let mut bytes = encoded(noise(), ImageFormat::Png);
    bytes[100] ^= 1;
    assert_refused(read_bytes(&bytes), &["input", "is damaged"]);
}

#[test]
fn an_unsupported_tiff_says_what_to_do() {
    let mut file = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut file).unwrap();
    encoder.write_image::<colortype::GrayI16>(1, 1, &[-1]).unwrap();
    assert_refused(read_bytes(file.get_ref()), &["input", "not supported", "save it as a PNG"]);
}

#[test]
fn the_pixel_limit_is_judged_from_the_header() {
    let limit = "limit is 1000 megapixels";
    for side in [40_000, i32::MAX as u32] {
        let mut png = Vec::new();
        png::Encoder::new(&mut png, side, side).write_header().unwrap();
        assert_refused(read_bytes(&png), &["input", &format!("{side}x{side}"), limit]);
    }
    let mut jpeg = jpeg(|_| ());
    let frame = jpeg.windows(2).position(|marker| marker == [0xFF, 0xC0]).unwrap();
    jpeg[frame + 5..][..4].fill(0xFF);
    assert_refused(read_bytes(&jpeg), &["65535x65535", limit]);
    assert_refused(read_bytes(b"P6 1000000001 1 255 "), &["1000000001x1", limit]);
}

#[test]
fn admit_can_refuse_the_largest_picture_before_it_is_decoded() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "P6 40000 25000 255 ").unwrap();
    let result = Picture::read(file.path(), |size| bail!("no room for {size:?}"));
    assert_refused(result, &["no room for [40000, 25000]"]);
}
