//! A whole lookup, for any format and shape: the steps in order.

use arrayvec::ArrayVec;

use super::addressing::{Axis, Pair};
use super::blending::{self, Values};
use super::coordinates::{POSITION_BITS, fraction_bits, layer_index, mip_level, scale, to_fixed};
use super::cube;
use super::texels::{self, Word};
use super::weights::{Footprint, Quad, Tap, corners, part, share};
use crate::description::shape::ShapeKind;
use crate::description::{
    Address, Error, Extent, Filter, Format, Layout, Placement, Read, Result, Sampler,
};

/// The longest axis that the measured cards allow. The rules are unknown past it.
const LONGEST_AXIS: usize = 131_072;

/// A [`Texture`](super::Texture) whose format and shape are run-time values.
///
/// Lookups return the bits of the four 32-bit registers that the hardware fills.
#[derive(Clone, Debug)]
pub struct UntypedTexture<'a> {
    layout: Layout,
    sampler: Sampler,
    address: [Address; 3],
    border: [Word; 4],
    levels: Vec<Level<'a>>,
}

#[derive(Clone, Copy, Debug)]
struct Level<'a> {
    extent: Extent,
    fraction_bits: [u32; 3],
    bytes: &'a [u8],
}

impl Level<'_> {
    #[inline]
    fn index(&self, x: Option<usize>, y: Option<usize>, slice: Option<usize>) -> Option<usize> {
        Some((slice? * self.extent[1] + y?) * self.extent[0] + x?)
    }
}

impl<'a> UntypedTexture<'a> {
    /// A texture over `bytes`: tightly packed texels, one mip level after another.
    pub fn new(layout: Layout, bytes: &'a [u8], sampler: Sampler) -> Result<Self> {
        Self::from_levels(layout, &layout.split_levels(bytes)?, sampler)
    }

    pub(super) fn from_levels(
        layout: Layout,
        bytes: &[&'a [u8]],
        sampler: Sampler,
    ) -> Result<Self> {
        sampler.check(&layout)?;
        if sampler.anisotropy > 1 {
            return Err(Error::NotModelled { setting: "anisotropic filtering" });
        }
        Self::check_size(&layout)?;
        let level = |(index, &bytes)| {
            let extent = layout.level(index)?.extent;
            Ok(Level { extent, fraction_bits: fraction_bits(&layout, extent), bytes })
        };
        Ok(Self {
            layout,
            sampler,
            address: sampler.address_modes(layout.shape),
            border: texels::border(&sampler, layout.format),
            levels: bytes.iter().enumerate().map(level).collect::<Result<_>>()?,
        })
    }

    pub(crate) fn check_size(layout: &Layout) -> Result<()> {
        let longest = match layout.placement {
            Placement::Linear => i32::MAX as usize,
            _ => LONGEST_AXIS,
        };
        layout.check_limits([longest; 3], "the CPU model")
    }

    /// `tex1Dfetch`, for linear memory. An index out of range reads zeros.
    #[inline]
    pub fn fetch(&self, index: i32) -> [u32; 4] {
        match usize::try_from(index) {
            Ok(index) if index < self.layout.extent[0] => {
                self.unfiltered(self.layout.format, 0, Some(index))
            }
            _ => [0; 4],
        }
    }

    /// `tex2D` and its relatives. `point` is a position, or for a cubemap a direction.
    /// What the shape does not have, be it an axis, layers or levels, is not looked at.
    pub fn sample(&self, point: [f32; 3], layer: i32, lod: f32) -> [u32; 4] {
        self.sample_as(self.layout.format, self.layout.shape, point, layer, lod)
    }

    /// Takes the layout's own format and shape. The typed model passes them as constants, so that
    /// a point lookup compiles down to a few instructions.
    #[inline(always)]
    pub(super) fn sample_as(
        &self,
        format: Format,
        shape: ShapeKind,
        point: [f32; 3],
        layer: i32,
        lod: f32,
    ) -> [u32; 4] {
        let (point, slice) = self.locate(shape, point, layer);
        let (level, coarser_weight) = match self.levels.len() {
            1 => (0, 0),
            levels => mip_level(lod, &self.sampler, levels),
        };
        match self.sampler.blends() {
            true => self.blended(level, coarser_weight, point, slice),
            false => self.unfiltered(format, level, self.nearest(shape, level, point, slice)),
        }
    }

    /// `tex2Dgather`, for a gather array: one channel of the four texels that a linear lookup would
    /// blend, in the order (x0, y1), (x1, y1), (x1, y0), (x0, y0).
    pub fn gather(&self, point: [f32; 2], channel: usize) -> Result<[u32; 4]> {
        if self.layout.placement != Placement::GatherArray {
            return Err(self.layout.unsupported("gather", "make the texture with for_gather"));
        }
        if channel > 3 {
            let setting = "gather channel";
            return Err(Error::OutOfRange {
                setting,
                value: channel as f64,
                least: 0.0,
                most: 3.0,
            });
        }
        if channel >= self.layout.format.channels {
            return Ok([0; 4]);
        }
        let level = &self.levels[0];
        let [x, y] = [0, 1].map(|i| self.axis(level, i).around(self.position(level, i, point[i])));
        let texels = corners(x, y).map(|(x, y)| level.index(x, y, Some(0)));
        Ok([2, 3, 1, 0].map(|corner| {
            let value = self.read(self.layout.format, 0, texels[corner], channel);
            // All but raw integers pass through the filter, with all the weight on one tap.
            let is_raw = self.sampler.returns_integers(self.layout.format.scalar);
            if is_raw { value } else { self.filter_one(value, channel) }
        }))
    }
}

/// Finding the texels.
impl UntypedTexture<'_> {
    /// The coordinates within a slice, and that slice. A volume's is left to its z coordinate.
    #[inline(always)]
    fn locate(&self, shape: ShapeKind, [x, y, z]: [f32; 3], layer: i32) -> ([f32; 3], usize) {
        let slices = self.layout.extent[2];
        match shape {
            // `tex1D` is a 2D lookup at y = 0.
            ShapeKind::D1 | ShapeKind::Layered1D => ([x, 0.0, 0.0], layer_index(layer, slices)),
            ShapeKind::D2 | ShapeKind::Layered2D => ([x, y, 0.0], layer_index(layer, slices)),
            ShapeKind::D3 => ([x, y, z], 0),
            ShapeKind::Cube | ShapeKind::LayeredCube => {
                let (face, [u, v]) = cube::face_and_coordinates([x, y, z]);
                ([u, v, 0.0], 6 * layer_index(layer, slices / 6) + face)
            }
        }
    }

    #[inline]
    fn axis(&self, level: &Level, axis: usize) -> Axis {
        Axis { length: level.extent[axis], address: self.address[axis] }
    }

    #[inline(always)]
    fn position(&self, level: &Level, axis: usize, coordinate: f32) -> i64 {
        if self.sampler.normalized {
            scale(coordinate, level.extent[axis], level.fraction_bits[axis])
        } else {
            to_fixed(coordinate, POSITION_BITS)
        }
    }

    #[inline(always)]
    fn nearest_along(&self, level: &Level, axis: usize, point: [f32; 3]) -> Option<usize> {
        // A shortcut for the commonest lookup, which gives the same texel.
        if !self.sampler.normalized
            && (0.0..level.extent[axis] as i32 as f32).contains(&point[axis])
        {
            return Some(point[axis] as u32 as usize);
        }
        self.axis(level, axis).nearest(self.position(level, axis, point[axis]))
    }

    #[inline(always)]
    fn nearest(
        &self,
        shape: ShapeKind,
        level: usize,
        point: [f32; 3],
        slice: usize,
    ) -> Option<usize> {
        let level = &self.levels[level];
        let (x, y) = (self.nearest_along(level, 0, point), self.nearest_along(level, 1, point));
        let z =
            if shape == ShapeKind::D3 { self.nearest_along(level, 2, point) } else { Some(slice) };
        level.index(x, y, z)
    }

    /// Adds the quads of one mip level, whose weights add up to `total`.
    fn add_level(
        &self,
        to: &mut Footprint,
        index: usize,
        point: [f32; 3],
        slice: usize,
        total: u32,
    ) {
        if self.sampler.filter == Filter::Point {
            let tap =
                Tap { texel: self.nearest(self.layout.shape, index, point, slice), weight: total };
            return to.push(Quad::new(index, [tap; 4], [false; 2]));
        }
        let level = &self.levels[index];
        let position = |i: usize| self.position(level, i, point[i]);
        if self.sampler.seamless {
            let (width, face) = (level.extent[0], slice % 6);
            let (taps, is_read) = cube::seamless_taps(face, [0, 1].map(position), width, total);
            let cube_start = (slice - face) * width * width;
            let taps = taps.map(|tap| Tap { texel: tap.texel.map(|i| cube_start + i), ..tap });
            return to.push(Quad::new(index, taps, is_read));
        }
        let pair = |i: usize| self.axis(level, i).to_blend(position(i));
        let (x, y) = (pair(0), pair(1));
        let z = if self.layout.shape == ShapeKind::D3 { pair(2) } else { Pair::only(Some(slice)) };
        let near = part(total, 256 - z.fraction);
        let slices = [(z.texels[0], near), (z.texels[1], total - near)];
        for (slice, total) in slices.into_iter().filter(|&(_, total)| total != 0) {
            let fractions = [x.fraction, y.fraction];
            let (places, weights) = (corners(x, y), share(total, fractions));
            let tap = |k: usize| Tap {
                texel: level.index(places[k].0, places[k].1, slice),
                weight: weights[k],
            };
            to.push(Quad::new(index, [0, 1, 2, 3].map(tap), fractions.map(|f| f != 0)));
        }
    }
}

/// Turning them into a result.
impl UntypedTexture<'_> {
    #[inline(always)]
    fn read(&self, format: Format, level: usize, texel: Option<usize>, channel: usize) -> Word {
        let Some(texel) = texel else { return self.border[channel] };
        texels::read(self.levels[level].bytes, format.scalar, texel * format.channels + channel)
    }

    fn is_srgb(&self, channel: usize) -> bool {
        self.sampler.decodes_srgb(self.layout.format, channel)
    }

    /// Channels that the format lacks read as 0, and alpha is no exception.
    #[inline(always)]
    fn unfiltered(&self, format: Format, level: usize, texel: Option<usize>) -> [Word; 4] {
        let mut result = [0; 4];
        for (channel, value) in result[..format.channels].iter_mut().enumerate() {
            *value = self.read(format, level, texel, channel);
        }
        if self.sampler.read == Read::Element { result } else { self.normalized(result) }
    }

    fn normalized(&self, stored: [Word; 4]) -> [Word; 4] {
        self.each_channel(|channel| match stored[channel] {
            code if self.is_srgb(channel) => self.filter_one(code, channel),
            value => blending::normalize(value, self.layout.format.scalar),
        })
    }

    fn blended(
        &self,
        level: usize,
        coarser_weight: u32,
        point: [f32; 3],
        slice: usize,
    ) -> [Word; 4] {
        let mut footprint = Footprint::new();
        self.add_level(&mut footprint, level, point, slice, 256 - coarser_weight);
        if coarser_weight != 0 {
            self.add_level(&mut footprint, level + 1, point, slice, coarser_weight);
        }
        self.each_channel(|channel| self.blend(&footprint, channel))
    }

    fn each_channel(&self, value: impl Fn(usize) -> Word) -> [Word; 4] {
        std::array::from_fn(|c| if c < self.layout.format.channels { value(c) } else { 0 })
    }

    fn blend(&self, footprint: &Footprint, channel: usize) -> Word {
        let values = |quad: &Quad| {
            let value = |tap: &Tap| {
                (self.read(self.layout.format, quad.level, tap.texel, channel), tap.weight)
            };
            Values { level: quad.level, taps: quad.taps.iter().map(value).collect() }
        };
        self.filter(&footprint.iter().map(values).collect::<ArrayVec<Values, 4>>(), channel)
    }

    fn filter_one(&self, value: Word, channel: usize) -> Word {
        self.filter(&[Values { level: 0, taps: [(value, 256)].into_iter().collect() }], channel)
    }

    fn filter(&self, quads: &[Values], channel: usize) -> Word {
        match self.layout.format.scalar {
            _ if self.is_srgb(channel) => blending::srgb(quads),
            scalar if scalar.is_float() => blending::floats(quads, scalar),
            scalar => blending::integers(quads, scalar),
        }
    }
}
