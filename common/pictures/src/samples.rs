//! Turns a decoder's samples into upright pixels.
//!
//! `image` has conversions too, but the dev profile leaves them unoptimised.

use image::{DynamicImage, ImageFormat};

use crate::{Notes, Picture};

const GREYED: &str = "colours are turned to grey";

pub(crate) struct Decoded {
    /// As stored.
    pub(crate) image: DynamicImage,
    pub(crate) format: ImageFormat,
    /// When upright.
    pub(crate) size: [usize; 2],
    /// As EXIF numbers it, from 1 to 8.
    pub(crate) orientation: u8,
    pub(crate) premultiplied: bool,
    pub(crate) icc_profile: Option<Vec<u8>>,
}

impl Decoded {
    pub(crate) fn into_picture(self, notes: &mut Notes) -> Picture {
        let Self { image, size, format, .. } = self;
        let mut pixels = if let Some(words) = image.as_flat_samples_u16() {
            notes.push("16-bit channels are scaled to 8 bits".into());
            rgba(&image, words.samples, |word| ((u32::from(word) + 128) / 257) as u8)
        } else if let Some(floats) = image.as_flat_samples_f32() {
            notes.push("floating-point channels are clamped to 0..1 and scaled to 8 bits".into());
            // HDR holds linear light, and a `Picture` holds what a screen is sent.
            let is_linear = format == ImageFormat::Hdr;
            rgba(&image, floats.samples, |x| to_byte(if is_linear { to_srgb(x) } else { x }))
        } else {
            rgba(&image, image.as_bytes(), |byte| byte)
        };
        drop(image);
        if self.premultiplied {
            pixels.iter_mut().for_each(straighten_alpha);
        }
        // Many writers of these formats declare an alpha channel and never fill it.
        if matches!(format, ImageFormat::Bmp | ImageFormat::Tga) && pixels.iter().all(|p| p[3] == 0)
        {
            notes.push("every alpha is 0, so the picture is taken as opaque".into());
            pixels.iter_mut().for_each(|pixel| pixel[3] = 255);
        }
        let icc_profile = self.icc_profile.and_then(|profile| keep_rgb_profile(profile, notes));
        Picture { size, pixels: upright(pixels, size, self.orientation), icc_profile }
    }

    /// Integers count from 0 to 1, and floats keep their value. Alpha is ignored.
    pub(crate) fn into_greys(self, notes: &mut Notes) -> ([usize; 2], Vec<f32>) {
        let image = &self.image;
        let greys = if let Some(words) = image.as_flat_samples_u16() {
            greys(image, words.samples, 65_535.0, notes)
        } else if let Some(floats) = image.as_flat_samples_f32() {
            greys(image, floats.samples, 1.0, notes)
        } else {
            greys(image, image.as_bytes(), 255.0, notes)
        };
        (self.size, upright(greys, self.size, self.orientation))
    }
}

fn rgba<S: Copy>(image: &DynamicImage, samples: &[S], byte: impl Fn(S) -> u8) -> Vec<[u8; 4]> {
    fn each<S: Copy, const N: usize>(all: &[S], f: impl Fn([S; N]) -> [u8; 4]) -> Vec<[u8; 4]> {
        all.as_chunks().0.iter().copied().map(f).collect()
    }
    match image.color().channel_count() {
        1 => each(samples, |[y]| [byte(y), byte(y), byte(y), 255]),
        2 => each(samples, |[y, a]| [byte(y), byte(y), byte(y), byte(a)]),
        3 => each(samples, |[r, g, b]| [byte(r), byte(g), byte(b), 255]),
        _ => each(samples, |[r, g, b, a]| [byte(r), byte(g), byte(b), byte(a)]),
    }
}

fn greys<S>(image: &DynamicImage, samples: &[S], white: f32, notes: &mut Notes) -> Vec<f32>
where
    S: Copy + PartialEq + Into<f32>,
{
    let mut has_colour = false;
    let grey = |pixel: &[S]| match *pixel {
        [red, green, blue, ..] if red != green || green != blue => {
            has_colour = true;
            luma([red, green, blue].map(Into::into)) / white
        }
        _ => pixel[0].into() / white,
    };
    let greys = samples.chunks(image.color().channel_count().into()).map(grey).collect();
    notes.extend(has_colour.then(|| GREYED.into()));
    greys
}

/// Alpha is ignored.
pub(crate) fn grey_bytes(pixels: &[[u8; 4]], notes: &mut Notes) -> Vec<u8> {
    notes.extend(pixels.iter().any(|[r, g, b, _]| r != g || g != b).then(|| GREYED.into()));
    pixels.iter().map(|&[r, g, b, _]| (luma([r, g, b].map(f32::from)) + 0.5) as u8).collect()
}

/// With the weights of BT.601, as in JPEG.
fn luma([red, green, blue]: [f32; 3]) -> f32 {
    0.299 * red + 0.587 * green + 0.114 * blue
}

/// Clamps to 0..1, and rounds.
pub(crate) fn to_byte(value: f32) -> u8 {
    (value * 255.0).round() as u8
}

fn to_srgb(light: f32) -> f32 {
    if light <= 0.003_130_8 { 12.92 * light } else { 1.055 * light.powf(1.0 / 2.4) - 0.055 }
}

/// `width` and `height` are those of the result.
fn upright<T: Copy>(mut pixels: Vec<T>, [width, height]: [usize; 2], orientation: u8) -> Vec<T> {
    let is_turned = orientation > 4;
    if matches!(orientation, 3 | 4 | 6 | 7) {
        pixels.reverse();
    }
    if orientation.is_multiple_of(2) {
        pixels.chunks_mut(if is_turned { height } else { width }).for_each(<[T]>::reverse);
    }
    if !is_turned {
        return pixels;
    }
    let mut turned = Vec::with_capacity(pixels.len());
    (0..height).for_each(|y| turned.extend(pixels[y..].iter().step_by(height)));
    turned
}

/// The pixels become RGB, so a profile for any other colour space no longer describes them.
fn keep_rgb_profile(profile: Vec<u8>, notes: &mut Notes) -> Option<Vec<u8>> {
    // The field of the ICC header that names the colour space.
    let kind = match profile.get(16..20) {
        Some(b"RGB ") => return Some(profile),
        Some(b"GRAY") => "grey",
        Some(b"CMYK") => "CMYK",
        _ => "unrecognised",
    };
    notes.push(format!("the {kind} ICC profile is dropped, as the picture is read as RGB"));
    None
}

fn straighten_alpha([colour @ .., alpha]: &mut [u8; 4]) {
    let alpha = u32::from(*alpha);
    for channel in colour {
        let straight = (u32::from(*channel) * 255 + alpha / 2).checked_div(alpha);
        *channel = straight.map_or(0, |value| value.min(255) as u8);
    }
}
