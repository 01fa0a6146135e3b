//! The three texel types of `--texel`, to and from bytes.

use common::harness::parallel_image;
use common::{Image, Result, f16};
use display::Color;

use crate::Rgba;
use crate::settings::to_floats;

pub(super) trait Pixel: Color {
    fn from_bytes(image: &Rgba) -> Result<Image<Self>>;

    /// What the blur takes this texel for.
    fn bytes(self) -> [u8; 4];

    fn to_bytes(image: &Image<Self>) -> Result<Rgba> {
        let [width, _] = image.size();
        parallel_image(image.size(), |[x, y]| image.texels()[y * width + x].bytes())
    }
}

impl Pixel for [u8; 4] {
    fn from_bytes(image: &Rgba) -> Result<Rgba> {
        Ok(image.clone())
    }

    fn bytes(self) -> [u8; 4] {
        self
    }
}

impl Pixel for [f16; 4] {
    fn from_bytes(image: &Rgba) -> Result<Image<Self>> {
        to_floats(image, f16::from_f32)
    }

    fn bytes(self) -> [u8; 4] {
        self.map(f16::to_f32).bytes()
    }
}

impl Pixel for [f32; 4] {
    fn from_bytes(image: &Rgba) -> Result<Image<Self>> {
        to_floats(image, |channel| channel)
    }

    fn bytes(self) -> [u8; 4] {
        self.map(|channel| (channel * 255.0) as u8)
    }
}
