//! Makes pictures and files, and reads them back.

use std::fs;
use std::io::Cursor;
use std::path::Path;

use anyhow::Result;
use image::{DynamicImage, ImageFormat, RgbImage};
use pictures::{Output, Picture};

pub(crate) const EXTENSIONS: [&str; 8] =
    ["png", "jpg", "jpeg", "bmp", "tif", "tiff", "webp", "ppm"];

/// Seeded noise, few enough pixels for a GIF palette.
pub(crate) fn noise() -> RgbImage {
    let mut rng = fastrand::Rng::with_seed(1);
    RgbImage::from_fn(17, 11, |_, _| [rng.u8(..), rng.u8(..), rng.u8(..)].into())
}

pub(crate) fn picture(image: &RgbImage) -> Picture {
    Picture {
        size: [image.width() as usize, image.height() as usize],
        pixels: image.pixels().map(|&image::Rgb([r, g, b])| [r, g, b, 255]).collect(),
        icc_profile: None,
    }
}

pub(crate) fn encoded(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    image.into().write_to(&mut file, format).unwrap();
    file.into_inner()
}

/// A JPEG of [`noise`] from an encoder that shares no code with the decoder.
pub(crate) fn jpeg(configure: impl FnOnce(&mut jpeg_encoder::Encoder<&mut Vec<u8>>)) -> Vec<u8> {
    let (image, mut bytes) = (noise(), Vec::new());
    let mut encoder = jpeg_encoder::Encoder::new(&mut bytes, 100);
    configure(&mut encoder);
    encoder.encode(&image, 17, 11, jpeg_encoder::ColorType::Rgb).unwrap();
    bytes
}

pub(crate) fn read(path: &Path) -> Result<Picture> {
    Picture::read(path, |_| Ok(()))
}

/// Reads `bytes` from a file whose name, `input`, says nothing about the format.
pub(crate) fn read_bytes(bytes: &[u8]) -> Result<Picture> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("input");
    fs::write(&path, bytes).unwrap();
    read(&path)
}

pub(crate) fn write(path: &Path, picture: &Picture) -> Result<()> {
    Output::new(path)?.write_picture(picture)
}

pub(crate) fn written(picture: &Picture, extension: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("output").with_extension(extension);
    write(&path, picture).unwrap();
    fs::read(path).unwrap()
}

#[track_caller]
pub(crate) fn assert_close(actual: &Picture, expected: &Picture, tolerance: u8) {
    assert_eq!(actual.size, expected.size);
    assert_eq!(actual.pixels.len(), expected.pixels.len());
    let pairs = actual.pixels.as_flattened().iter().zip(expected.pixels.as_flattened());
    let worst = pairs.map(|(a, b)| a.abs_diff(*b)).max().unwrap();
    assert!(worst <= tolerance, "a channel is off by {worst}");
}

/// Asserts an error of one line that holds each of `parts`.
#[track_caller]
pub(crate) fn assert_refused<T>(result: Result<T>, parts: &[&str]) {
    let Err(error) = result else { panic!("expected an error with {parts:?}") };
    let message = format!("{error:#}");
    assert!(!message.contains(['\n', '\r']), "{message:?}");
    assert!(parts.iter().all(|part| message.contains(part)), "{message:?} lacks one of {parts:?}");
}
