//! Quicker ways to the same bits, for the two commonest lookups. `None` leaves it to the full way.
//!
//! Floats that are not negative are in the order of their bits, and all others come after them.
//! So one comparison of bits checks a range that starts at 0, and there a cast rounds down.

use super::addressing::{BORDER, Offset};
use super::blending::{normal_float, sum_floats};
use super::coordinates::{FIXED_BITS, Fixed, HUGE, to_fixed};
use super::level::Level;
use super::texels::{self, Word};
use super::weights::share;
use crate::description::shape::{Shape, ShapeKind};
use crate::description::{Scalar, Texel};

impl Level<'_> {
    /// The pixel that a point is in, if it is returned as it is stored. `T` and `S` are the
    /// texture's own, so that this compiles down to a few instructions.
    #[inline(always)]
    pub(super) fn stored_pixel<T: Texel, S: Shape>(&self, point: [f32; 3]) -> Option<[Word; 4]> {
        let texel = match S::KIND {
            ShapeKind::D2 => self.along(0, point)? + self.along(1, point)?,
            ShapeKind::D3 => {
                self.along(0, point)? + self.along(1, point)? + self.along(2, point)?
            }
            _ => return None,
        };
        let start = texel * const { T::FORMAT.scalar.bytes() };
        Some(texels::whole(&self.bytes[start..][..size_of::<T>()], T::FORMAT.scalar))
    }

    #[inline(always)]
    fn along(&self, axis: usize, point: [f32; 3]) -> Option<Offset> {
        if point[axis].to_bits() < self.stored_size[axis].to_bits() {
            return Some(self.axes[axis].offset(point[axis] as i32 as usize));
        }
        if !self.is_stored {
            return None;
        }
        Some(self.axes[axis].nearest(to_fixed(point[axis]))).filter(|&offset| offset != BORDER)
    }

    /// A linear lookup in a picture of `f32`, away from its edges, whose result is a normal number
    /// or plain black.
    pub(super) fn bilinear_f32(&self, x: f32, y: f32) -> Option<Word> {
        if x.to_bits().max(y.to_bits()) >= HUGE.to_bits() {
            return None;
        }
        let fixed = |coordinate: f32| (coordinate * (1 << FIXED_BITS) as f32) as Fixed;
        let [across, down, _] = &self.axes;
        let (column, right) = across.between_centres(fixed(x));
        let (row, below) = down.between_centres(fixed(y));
        if !(across.contains(column) && across.contains(column + 1) && down.contains(row)) {
            return None;
        }
        // Under the last row, the bytes end.
        let pair = |start: usize| self.bytes.as_chunks().0.get(start..)?.first_chunk().copied();
        let top = down.offset(row as usize) + column as usize;
        let ([a, b], [c, d]) = (pair(top)?, pair(top + down.stride)?);
        let word = Word::from_ne_bytes;
        let words = [word(a), word(b), word(c), word(d)];
        let sum = sum_floats(words, share(256, [right, below]), Scalar::F32);
        normal_float(sum, Scalar::F32).or_else(|| (words == [0; 4]).then_some(0))
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;
    use half::f16;

    use super::*;
    use crate::description::shape::{D2, D3};
    use crate::description::{Address, Filter, Image, Result, Sampler};
    use crate::model::UntypedTexture;

    /// Any float, or one from -1 to 9 that is often on or beside a texel's centre or edge.
    fn coordinate(random: &mut Rng) -> f32 {
        match random.u8(..8) {
            0 => f32::from_bits(random.u32(..)),
            1..4 => random.i32(-2..18) as f32 / 2.0 + random.i32(-2..=2) as f32 / 512.0,
            _ => 10.0 * random.f32() - 1.0,
        }
    }

    #[test]
    fn bilinear_f32_equals_the_full_lookup() -> Result<()> {
        let (random, mut taken) = (&mut Rng::with_seed(1), 0);
        for _ in 0..400 {
            // Exponents that are close or far apart, from denormals to NaN, and black.
            let (least, spread) = (random.choice([0, 120, 250]).unwrap(), random.u32(1..40));
            let kept = random.choice([!0, !0, 0xFF80_0000, 1 << 31]).unwrap();
            let image = Image::<f32>::from_fn([8, 7], |_| {
                let exponent = (least + random.u32(..spread)).min(255);
                f32::from_bits((random.u32(..) & !(255 << 23) | exponent << 23) & kept)
            })?;
            let (sampler, scale) = match random.bool() {
                true => (Sampler::pixels().address(Address::Border), 1.0),
                false => (Sampler::normalized().address(Address::Wrap), 0.125),
            };
            let sampler = sampler.filter(Filter::Linear);
            let texture = UntypedTexture::new(image.layout(), image.bytes(), sampler)?;
            for _ in 0..100 {
                let [x, y] = [(); 2].map(|()| scale * coordinate(random));
                if let Some(word) = texture.finest_level().bilinear_f32(x, y) {
                    assert_eq!([word, 0, 0, 0], texture.any_lookup(x, y, 0.0, 0, 0.0), "{x} {y}");
                    taken += 1;
                }
            }
        }
        assert!(taken > 4000, "{taken}");
        Ok(())
    }

    fn check_stored_pixels<T: Texel, S: Shape>(size: S::Size, sampler: Sampler) -> Result<()> {
        let (random, mut taken) = (&mut Rng::with_seed(2), 0);
        let mut image = Image::<T, S>::zeros(size)?;
        random.fill(bytemuck::cast_slice_mut(image.texels_mut()));
        let texture = UntypedTexture::new(image.layout(), image.bytes(), sampler)?;
        for _ in 0..2000 {
            let point @ [x, y, z] = [(); 3].map(|()| coordinate(random));
            if let Some(words) = texture.finest_level().stored_pixel::<T, S>(point) {
                assert_eq!(words, texture.any_lookup(x, y, z, 0, 0.0), "{point:?}");
                taken += 1;
            }
        }
        assert!(taken > 200, "{taken}");
        Ok(())
    }

    #[test]
    fn a_stored_pixel_equals_the_full_lookup() -> Result<()> {
        check_stored_pixels::<[i8; 4], D2>([8, 7], Sampler::pixels())?;
        check_stored_pixels::<[f16; 2], D3>([8, 7, 6], Sampler::pixels().address(Address::Border))?;
        check_stored_pixels::<f32, D2>([7, 8], Sampler::normalized().address(Address::Mirror))
    }
}
