//! The blur's settings, and what the GPU and the CPU both work out from them.

use std::fmt::Display;
use std::str::FromStr;

use clap::{Args, ValueEnum};
use common::harness::parallel_image;
use common::{Image, Texel};

use crate::Rgba;

pub(crate) const LARGEST_RADIUS: usize = 256;

#[derive(Args, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Settings {
    /// The radius of the disc in pixels, from 0 to 256
    #[arg(long, default_value = "8", value_parser = |text: &str| up_to(text, LARGEST_RADIUS))]
    pub(crate) radius: usize,

    /// A pixel is a highlight if the mean of its red, green and blue is over this, from 0 to 1
    #[arg(long, default_value = "0.8", value_parser = |text: &str| up_to(text, 1.0_f32))]
    pub(crate) threshold: f32,

    /// How many times over a highlight counts, from 0 to 16
    #[arg(long, default_value = "4", value_parser = |text: &str| up_to(text, 16.0_f32))]
    pub(crate) highlight: f32,

    /// The type of each channel in the texture
    #[arg(long, default_value = "u8")]
    pub(crate) texel: TexelType,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub(crate) enum TexelType {
    U8,
    F16,
    F32,
}

impl TexelType {
    pub(crate) fn bytes(self) -> usize {
        match self {
            Self::U8 => 4,
            Self::F16 => 8,
            Self::F32 => 16,
        }
    }
}

impl Settings {
    /// The least sum of red, green and blue that is bright, or 766 if none is.
    /// With it, the test for each pixel needs no division.
    pub(crate) fn least_bright_sum(self) -> u32 {
        (0..=765).find(|&sum| sum as f32 / 765.0 > self.threshold).unwrap_or(766)
    }

    /// What a channel of a bright pixel counts as.
    pub(crate) fn brighten(self, channel: u8) -> u32 {
        (f32::from(channel) * self.highlight + 0.5) as u32
    }

    /// The most that a channel of any pixel counts as.
    pub(crate) fn largest_value(self) -> usize {
        self.brighten(255).max(255) as usize
    }

    /// How far each row of the disc reaches to either side, from the top row down.
    pub(crate) fn reaches(self) -> impl Iterator<Item = usize> {
        let radius = self.radius;
        (0..=2 * radius).map(move |row| (radius.pow(2) - row.abs_diff(radius).pow(2)).isqrt())
    }

    /// The number of pixels in the disc.
    pub(crate) fn area(self) -> usize {
        self.reaches().map(|reach| 2 * reach + 1).sum()
    }
}

pub(crate) fn is_opaque(image: &Rgba) -> bool {
    image.texels().iter().fold(255, |all, pixel| all & pixel[3]) == 255
}

/// The image with each channel `c` as `c / 255`, in the float type that `convert` makes.
pub(crate) fn to_floats<F: Copy + Sync>(
    image: &Rgba,
    convert: fn(f32) -> F,
) -> common::Result<Image<[F; 4]>>
where
    [F; 4]: Texel,
{
    let table: [F; 256] = std::array::from_fn(|channel| convert(channel as f32 / 255.0));
    let [width, _] = image.size();
    parallel_image(image.size(), |[x, y]| {
        image.texels()[y * width + x].map(|channel| table[usize::from(channel)])
    })
}

fn up_to<N: FromStr + PartialOrd + Default + Display>(text: &str, most: N) -> Result<N, String> {
    let number = text.parse().ok().filter(|number| N::default() <= *number && *number <= most);
    let kind = if "0.5".parse::<N>().is_ok() { "number" } else { "whole number" };
    number.ok_or_else(|| format!("expected a {kind} from 0 to {most}"))
}
