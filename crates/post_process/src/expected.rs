//! The right answer: the definition of the blur, tap by tap. It shares no arithmetic with the rest.

use std::collections::BTreeSet;

use common::harness::{Verdict, parallel_image};
use common::{Result, f16};
use rayon::prelude::*;

use crate::Rgba;
use crate::settings::{Settings, TexelType};

/// Past this many taps, only the corners and a sample of the pixels are checked.
const MOST_TAPS: usize = 1_000_000_000;
const SAMPLE_TAPS: usize = MOST_TAPS / 4;
const LARGEST_SAMPLE: usize = 100_000;

pub(crate) enum Expected {
    Whole(Rgba),
    Sample(Vec<([usize; 2], [u8; 4])>),
}

impl Expected {
    pub(crate) fn new(input: &Rgba, settings: Settings) -> Result<Self> {
        let definition = Definition::new(input, settings);
        let (size @ [width, height], taps) = (input.size(), definition.offsets.len());
        if width * height * taps <= MOST_TAPS {
            return parallel_image(size, |pixel| definition.blurred(pixel)).map(Self::Whole);
        }
        let (right, bottom) = (width - 1, height - 1);
        let mut pixels = BTreeSet::from([[0, 0], [right, 0], [0, bottom], [right, bottom]]);
        let mut random = fastrand::Rng::with_seed(3);
        while pixels.len() < LARGEST_SAMPLE.min(SAMPLE_TAPS / taps) {
            pixels.insert(size.map(|length| random.usize(..length)));
        }
        Ok(Self::Sample(pixels.into_par_iter().map(|at| (at, definition.blurred(at))).collect()))
    }

    pub(crate) fn check(&self, output: &Rgba) -> Verdict {
        match self {
            Self::Whole(expected) => Verdict::exact(expected, output),
            Self::Sample(expected) => Verdict::sampled(expected, output),
        }
    }
}

struct Definition<'a> {
    input: &'a Rgba,
    threshold: f32,
    highlight: f32,
    offsets: Vec<[isize; 2]>,
    /// What each byte reads back as, after its trip through the texel type.
    read_back: [u8; 256],
}

impl<'a> Definition<'a> {
    fn new(input: &'a Rgba, Settings { radius, threshold, highlight, texel }: Settings) -> Self {
        let r = radius as isize;
        let square = (-r..=r).flat_map(|dy| (-r..=r).map(move |dx| [dx, dy]));
        let offsets = square.filter(|[dx, dy]| dx * dx + dy * dy <= r * r).collect();
        let read_back = std::array::from_fn(|byte| match texel {
            TexelType::U8 => byte as u8,
            TexelType::F16 => (f16::from_f32(byte as f32 / 255.0).to_f32() * 255.0) as u8,
            TexelType::F32 => (byte as f32 / 255.0 * 255.0) as u8,
        });
        Self { input, threshold, highlight, offsets, read_back }
    }

    /// Colour is weighted by alpha. Where that is 255 throughout, it cancels.
    fn blurred(&self, [x, y]: [usize; 2]) -> [u8; 4] {
        let ([width, height], pixels) = (self.input.size(), self.input.texels());
        let (mut colour_sums, mut alpha_sum) = ([0_u64; 3], 0_u64);
        for &[dx, dy] in &self.offsets {
            let column = x.saturating_add_signed(dx).min(width - 1);
            let row = y.saturating_add_signed(dy).min(height - 1);
            let pixel = pixels[row * width + column];
            let [red, green, blue, alpha] = pixel.map(|byte| self.read_back[usize::from(byte)]);
            let colour = [red, green, blue].map(f32::from);
            let is_bright = (colour[0] + colour[1] + colour[2]) / 765.0 > self.threshold;
            for (sum, channel) in colour_sums.iter_mut().zip(colour) {
                // The cast rounds down.
                let value = if is_bright { channel * self.highlight + 0.5 } else { channel } as u32;
                *sum += u64::from(value * u32::from(alpha));
            }
            alpha_sum += u64::from(alpha);
        }
        let [red, green, blue] = colour_sums.map(|sum| sum.checked_div(alpha_sum).unwrap_or(0));
        [red, green, blue, alpha_sum / self.offsets.len() as u64].map(|mean| mean.min(255) as u8)
    }
}
