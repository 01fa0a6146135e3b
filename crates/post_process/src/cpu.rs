//! The blur on the CPU, with texels read through the model.
//!
//! It has two of the tuned kernel's ideas. A disc is a stack of spans, and with running sums along
//! each row, a span is one subtraction. And channels share a 64-bit sum.

use std::array::from_fn;
use std::ops::Range;

use anyhow::Result;
use common::harness::Progress;
use common::{Image, Sampler, Texel, f16, model};
use rayon::prelude::*;

use crate::Rgba;
use crate::settings::{Settings, TexelType, is_opaque, to_floats};

/// A strip is blurred in tiles whose running sums take about this much, and so stay in the cache.
const WINDOW_BYTES: usize = 512 << 10;

/// In a narrower tile, the margins of a large disc would be most of the work.
const LEAST_TILE_WIDTH: usize = 512;

/// A zero, and then the running sums along a row, in `WORDS` words each. They may wrap around: the
/// difference of two is still right.
type RunningSums<const WORDS: usize> = Vec<[u64; WORDS]>;

pub(crate) fn blur(input: &Rgba, settings: Settings) -> Result<Rgba> {
    let opaque = is_opaque(input);
    let narrow = Blur::<1>::new(settings, opaque);
    // One word is faster, unless it has to be emptied all the time.
    if opaque && narrow.pairs_at_once >= 4 {
        narrow.run(input, settings.texel)
    } else {
        Blur::<2>::new(settings, opaque).run(input, settings.texel)
    }
}

/// One word holds red, green and blue in 21 bits each. Two hold all four channels in 32.
struct Blur<const WORDS: usize> {
    radius: usize,
    reaches: Vec<usize>,
    /// `sum * inverse_area >> 48` is exactly `sum / area` for any sum under 2^30, and much faster.
    inverse_area: u64,
    opaque: bool,
    least_bright_sum: u32,
    /// What a channel counts as in a plain pixel, and in a bright one.
    values: [[u32; 256]; 2],
    /// How many pairs of spans a channel's bits are sure to hold.
    pairs_at_once: usize,
}

impl<const WORDS: usize> Blur<WORDS> {
    const BITS: usize = if WORDS == 1 { 21 } else { 32 };

    fn new(settings: Settings, opaque: bool) -> Self {
        let largest_weight = if opaque { 1 } else { 255 };
        let largest_span = (2 * settings.radius + 1) * settings.largest_value() * largest_weight;
        Self {
            radius: settings.radius,
            reaches: settings.reaches().collect(),
            inverse_area: (1 << 48) / settings.area() as u64 + 1,
            opaque,
            least_bright_sum: settings.least_bright_sum(),
            values: [
                from_fn(|channel| channel as u32),
                from_fn(|channel| settings.brighten(channel as u8)),
            ],
            pairs_at_once: ((1 << Self::BITS) - 1) / (2 * largest_span),
        }
    }

    fn run(&self, input: &Rgba, texel: TexelType) -> Result<Rgba> {
        let to_bytes = |texel: [f32; 4]| from_fn(|channel| (texel[channel] * 255.0) as u8);
        match texel {
            TexelType::U8 => self.image(input, |bytes| bytes),
            TexelType::F16 => self.image(&to_floats(input, f16::from_f32)?, to_bytes),
            TexelType::F32 => self.image(&to_floats(input, |float| float)?, to_bytes),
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
            |x: i32, y: i32| to_bytes(texture.sample([x as f32 - margin, y as f32 - margin]));

        let size @ [width, height] = texels.size();
        let mut output = Rgba::zeros(size)?;
        let column_bytes = (2 * self.radius + 1) * size_of::<[u64; WORDS]>();
        let tile_width = (WINDOW_BYTES / column_bytes).max(LEAST_TILE_WIDTH);
        let progress = Progress::within_stage(width * height);
        let strip_height = height.div_ceil(2 * rayon::current_num_threads()).max(self.radius);
        let strips = output.texels_mut().par_chunks_mut(strip_height * width);
        strips.enumerate().for_each(|(index, strip)| {
            for left in (0..width).step_by(tile_width) {
                let columns = left..width.min(left + tile_width);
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
        read: impl Fn(i32, i32) -> [u8; 4],
        columns: Range<usize>,
        top: usize,
        outputs: impl Iterator<Item = &'a mut [[u8; 4]]>,
    ) {
        let diameter = 2 * self.radius;
        let end = columns.end + diameter;
        let load =
            |y: usize| self.running_sums(columns.start as i32..end as i32, |x| read(x, y as i32));
        let mut window: Vec<_> = (top..top + diameter).map(load).collect();
        for (y, output) in (top..).zip(outputs) {
            window.push(load(y + diameter));
            self.row(&window, output);
            window.remove(0);
        }
    }

    fn running_sums(
        &self,
        columns: Range<i32>,
        read: impl Fn(i32) -> [u8; 4],
    ) -> RunningSums<WORDS> {
        let mut sums = vec![[0; WORDS]; columns.len() + 1];
        let mut total = [0_u64; WORDS];
        for (sum, x) in sums[1..].iter_mut().zip(columns) {
            for (total, word) in total.iter_mut().zip(self.pack(read(x))) {
                *total = total.wrapping_add(word);
            }
            *sum = total;
        }
        sums
    }

    /// What a pixel counts as.
    #[inline(always)]
    fn pack(&self, [red, green, blue, alpha]: [u8; 4]) -> [u64; WORDS] {
        let is_bright =
            u32::from(red) + u32::from(green) + u32::from(blue) >= self.least_bright_sum;
        let value =
            |channel: u8| u64::from(self.values[usize::from(is_bright)][usize::from(channel)]);
        let (red, green, blue, alpha) = (value(red), value(green), value(blue), u64::from(alpha));
        if WORDS == 1 {
            return [red | green << 21 | blue << 42; WORDS];
        }
        let weight = if self.opaque { 1 } else { alpha };
        let words = [(red | green << 32) * weight, (blue * weight) | alpha << 32];
        from_fn(|word| words[word])
    }

    /// Adds packed sums to wide ones.
    #[inline(always)]
    fn unpack(words: [u64; WORDS], [red, green, blue, alpha]: [u64; 4]) -> [u64; 4] {
        let per_word = 64 / Self::BITS;
        let field = |channel: usize| {
            let word = words.get(channel / per_word).unwrap_or(&0);
            word >> (channel % per_word * Self::BITS) & ((1 << Self::BITS) - 1)
        };
        [red + field(0), green + field(1), blue + field(2), alpha + field(3)]
    }

    fn row(&self, window: &[RunningSums<WORDS>], output: &mut [[u8; 4]]) {
        // The running sums just before each pixel's span in a row, and at the end of that span.
        let ends = |row: usize| {
            let (centre, reach) = (self.radius, self.reaches[row]);
            let from = |column: usize| window[row][column..][..output.len()].as_flattened();
            from(centre - reach).iter().zip(from(centre + reach + 1))
        };
        let span = |(before, last): (&u64, &u64)| last.wrapping_sub(*before);

        let mut packed: Vec<u64> = ends(self.radius).map(span).collect();
        // Only a large disc needs these, to empty the packed sums into before they overflow.
        let mut wide = Vec::new();
        for row in 0..self.radius {
            if (row + 1) % self.pairs_at_once == 0 {
                wide.resize(output.len(), [0; 4]);
                for (wide, words) in wide.iter_mut().zip(packed.as_chunks_mut().0) {
                    *wide = Self::unpack(std::mem::replace(words, [0; WORDS]), *wide);
                }
            }
            let pairs = ends(row).zip(ends(2 * self.radius - row));
            for (sum, (above, below)) in packed.iter_mut().zip(pairs) {
                *sum = span(above).wrapping_add(span(below)).wrapping_add(*sum);
            }
        }
        let pixels = output.iter_mut().zip(packed.as_chunks().0);
        if wide.is_empty() {
            pixels.for_each(|(pixel, &words)| *pixel = self.mean(Self::unpack(words, [0; 4])));
        } else {
            pixels
                .zip(wide)
                .for_each(|((pixel, &words), wide)| *pixel = self.mean(Self::unpack(words, wide)));
        }
    }

    #[inline(always)]
    fn mean(&self, [red, green, blue, alpha]: [u64; 4]) -> [u8; 4] {
        let over_area = |sum: u64| (sum.wrapping_mul(self.inverse_area) >> 48).min(255) as u8;
        if WORDS == 1 || self.opaque {
            return [over_area(red), over_area(green), over_area(blue), 255];
        }
        let over_alpha = |sum: u64| sum.checked_div(alpha).unwrap_or(0).min(255) as u8;
        [over_alpha(red), over_alpha(green), over_alpha(blue), over_area(alpha)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// White stays 255 only if no bit of its sum is lost.
    #[test]
    fn packed_sums_are_emptied_before_they_overflow() -> Result<()> {
        for (alpha, radius) in [(255, 51), (255, 52), (255, 256), (254, 145), (254, 146)] {
            let white = Rgba::from_fn([3, 2], |_| [255, 255, 255, alpha])?;
            let settings =
                Settings { radius, threshold: 0.8, highlight: 1.0, texel: TexelType::U8 };
            assert_eq!(blur(&white, settings)?, white, "{radius}");
        }
        Ok(())
    }
}
