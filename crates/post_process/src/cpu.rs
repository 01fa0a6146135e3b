//! The blur on the CPU, with texels read through the model.
//!
//! It has the tuned kernel's first idea: a disc is a stack of spans, and with running sums along
//! each row, a span is one subtraction.

use std::collections::VecDeque;
use std::ops::Range;

use anyhow::Result;
use common::harness::Progress;
use common::{Image, Sampler, Texel, f16, model};
use rayon::prelude::*;

use crate::Rgba;
use crate::settings::{Settings, TexelType, is_opaque, to_floats};

/// A strip is blurred this many columns at a time, so that its running sums stay in the cache.
const TILE_WIDTH: usize = 1024;

/// For each channel, a zero and then the running sums along a row. They may wrap around: the
/// difference of two is still right.
type RunningSums = [Vec<u32>; 4];

pub(crate) fn blur(input: &Rgba, settings: Settings) -> Result<Rgba> {
    let blur = Blur::new(settings, is_opaque(input));
    let to_bytes = |texel: [f32; 4]| texel.map(|channel| (channel * 255.0) as u8);
    match settings.texel {
        TexelType::U8 => blur.image(input, |bytes| bytes),
        TexelType::F16 => blur.image(&to_floats(input, f16::from_f32)?, to_bytes),
        TexelType::F32 => blur.image(&to_floats(input, |float| float)?, to_bytes),
    }
}

struct Blur {
    radius: usize,
    reaches: Vec<usize>,
    area: u64,
    opaque: bool,
    least_bright_sum: u32,
    brightened: [u32; 256],
    /// How many spans a `u32` is sure to hold. Adding in 32 bits is twice as fast as in 64.
    spans_at_once: usize,
}

impl Blur {
    fn new(settings: Settings, opaque: bool) -> Self {
        let largest_weight = if opaque { 1 } else { 255 };
        let largest_span = (2 * settings.radius + 1) * settings.largest_value() * largest_weight;
        Self {
            radius: settings.radius,
            reaches: settings.reaches().collect(),
            area: settings.area() as u64,
            opaque,
            least_bright_sum: settings.least_bright_sum(),
            brightened: std::array::from_fn(|channel| settings.brighten(channel as u8)),
            spans_at_once: u32::MAX as usize / largest_span,
        }
    }

    /// `R` is what a lookup in the texture returns.
    fn image<T: Texel, R: Texel>(
        &self,
        texels: &Image<T>,
        to_bytes: impl Fn(R) -> [u8; 4] + Sync,
    ) -> Result<Rgba> {
        // Off the image, the texture clamps.
        let texture = model::Texture::new(texels, Sampler::pixels())?;
        let margin = self.radius as f32 - 0.5;
        let read =
            |x: usize, y: usize| to_bytes(texture.sample([x as f32 - margin, y as f32 - margin]));

        let size @ [width, height] = texels.size();
        let mut output = Rgba::zeros(size)?;
        let progress = Progress::within_stage(width * height);
        let strip_height = height.div_ceil(2 * rayon::current_num_threads()).max(self.radius);
        let strips = output.texels_mut().par_chunks_mut(strip_height * width);
        strips.enumerate().for_each(|(index, strip)| {
            for left in (0..width).step_by(TILE_WIDTH) {
                let columns = left..width.min(left + TILE_WIDTH);
                let rows = strip.chunks_mut(width).map(|row| &mut row[columns.clone()]);
                let rows = rows.inspect(|row| progress.advance(row.len()));
                self.tile(read, columns.clone(), index * strip_height, rows);
            }
        });
        Ok(output)
    }

    /// Slides a window of running sums down the tile. `read` counts from the corner of the margin.
    fn tile<'a>(
        &self,
        read: impl Fn(usize, usize) -> [u8; 4],
        columns: Range<usize>,
        top: usize,
        outputs: impl Iterator<Item = &'a mut [[u8; 4]]>,
    ) {
        let diameter = 2 * self.radius;
        let load =
            |y| self.running_sums((columns.start..columns.end + diameter).map(|x| read(x, y)));
        let mut window: VecDeque<RunningSums> = (top..top + diameter).map(load).collect();
        for (y, output) in (top..).zip(outputs) {
            window.push_back(load(y + diameter));
            self.row(&window, output);
            window.pop_front();
        }
    }

    fn running_sums(&self, pixels: impl ExactSizeIterator<Item = [u8; 4]>) -> RunningSums {
        let mut sums: RunningSums = std::array::from_fn(|_| vec![0; pixels.len() + 1]);
        let mut totals = [0_u32; 4];
        for (x, pixel) in pixels.enumerate() {
            let mut values = pixel.map(u32::from);
            let is_bright = values[0] + values[1] + values[2] >= self.least_bright_sum;
            let weight = if self.opaque { 1 } else { values[3] };
            for (value, channel) in values[..3].iter_mut().zip(pixel) {
                *value =
                    weight * if is_bright { self.brightened[usize::from(channel)] } else { *value };
            }
            for channel in 0..4 {
                totals[channel] = totals[channel].wrapping_add(values[channel]);
                sums[channel][x + 1] = totals[channel];
            }
        }
        sums
    }

    fn row(&self, window: &VecDeque<RunningSums>, output: &mut [[u8; 4]]) {
        let width = output.len();
        let colours = [0, 1, 2].map(|channel| self.disc_sums(window, channel, width));
        let alphas = (!self.opaque).then(|| self.disc_sums(window, 3, width));
        for (x, pixel) in output.iter_mut().enumerate() {
            let (weight, alpha) = match &alphas {
                Some(alphas) => (alphas[x], (alphas[x] / self.area) as u8),
                None => (self.area, 255),
            };
            let mean = |channel: usize| colours[channel][x].checked_div(weight).unwrap_or(0);
            let [red, green, blue] = [0, 1, 2].map(|channel| mean(channel).min(255) as u8);
            *pixel = [red, green, blue, alpha];
        }
    }

    fn disc_sums(&self, window: &VecDeque<RunningSums>, channel: usize, width: usize) -> Vec<u64> {
        let mut totals = vec![0; width];
        for first in (0..window.len()).step_by(self.spans_at_once) {
            let mut part = vec![0_u32; width];
            for (row, reach) in
                window.iter().zip(&self.reaches).skip(first).take(self.spans_at_once)
            {
                let sums = &row[channel];
                let (before, last) =
                    (&sums[self.radius - reach..], &sums[self.radius + reach + 1..]);
                for ((sum, before), last) in part.iter_mut().zip(before).zip(last) {
                    *sum = sum.wrapping_add(last.wrapping_sub(*before));
                }
            }
            totals.iter_mut().zip(part).for_each(|(total, part)| *total += u64::from(part));
        }
        totals
    }
}
