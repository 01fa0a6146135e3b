//! Finding the texels that a lookup reads in one mip level.

use super::addressing::{Axis, Offset, corners, texel_at};
use super::coordinates::{Fixed, Scale, fraction_bits, layer_index, to_fixed};
use super::cube;
use super::weights::{Footprint, Quad, part};
use crate::description::shape::ShapeKind;
use crate::description::{Layout, Read, Result, Sampler};

/// Where a lookup is, in every level.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    coordinates: [Fixed; 3],
    /// The layer or face. A volume's slice is left to its z coordinate.
    slice: usize,
}

impl Place {
    #[inline(always)]
    pub(super) fn new(layout: &Layout, [x, y, z]: [f32; 3], layer: i32) -> Self {
        let slices = layout.extent[2];
        let (coordinates, slice) = match layout.shape {
            // `tex1D` is a 2D lookup at y = 0.
            ShapeKind::D1 | ShapeKind::Layered1D => {
                ([to_fixed(x), 0, 0], layer_index(layer, slices))
            }
            ShapeKind::D2 | ShapeKind::Layered2D => {
                ([to_fixed(x), to_fixed(y), 0], layer_index(layer, slices))
            }
            ShapeKind::D3 => ([to_fixed(x), to_fixed(y), to_fixed(z)], 0),
            ShapeKind::Cube | ShapeKind::LayeredCube => {
                let (face, [u, v]) = cube::face_and_coordinates([x, y, z]);
                ([u, v, 0], 6 * layer_index(layer, slices / 6) + face)
            }
        };
        Self { coordinates, slice }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Level<'a> {
    pub(super) axes: [Axis; 3],
    pub(super) bytes: &'a [u8],
    /// Whether a lookup returns a texel of this level as it is stored.
    pub(super) is_stored: bool,
    /// The size, if so and if coordinates count pixels. Otherwise zeros.
    pub(super) stored_size: [f32; 3],
}

impl<'a> Level<'a> {
    pub(super) fn new(
        layout: &Layout,
        sampler: &Sampler,
        index: usize,
        bytes: &'a [u8],
    ) -> Result<Self> {
        let extent @ [width, height, _] = layout.level(index)?.extent;
        let (bits, address) = (fraction_bits(layout, extent), sampler.address_modes(layout.shape));
        let axis = |i: usize, texels_apart: usize| Axis {
            length: extent[i],
            scale: if sampler.normalized {
                Scale::normalized(extent[i], bits[i])
            } else {
                Scale::PIXELS
            },
            stride: texels_apart * layout.format.channels,
            address: address[i],
        };
        let is_stored = !sampler.blends() && sampler.read == Read::Element && layout.levels() == 1;
        let in_pixels = is_stored && !sampler.normalized;
        let stored_size = if in_pixels { extent.map(|length| length as f32) } else { [0.0; 3] };
        let axes = [axis(0, 1), axis(1, width), axis(2, width * height)];
        Ok(Self { axes, bytes, is_stored, stored_size })
    }

    /// The texel of a point lookup.
    #[inline(always)]
    pub(super) fn nearest(&self, shape: ShapeKind, place: &Place) -> Offset {
        let ([x, y, z], [across, down, through]) = (place.coordinates, &self.axes);
        let slice =
            if shape == ShapeKind::D3 { through.nearest(z) } else { through.offset(place.slice) };
        texel_at(across.nearest(x), down.nearest(y), slice)
    }

    /// The texels of a gather, in its order.
    #[inline(always)]
    pub(super) fn gathered(&self, place: &Place) -> [Offset; 4] {
        let ([u, v, _], [across, down, through]) = (place.coordinates, &self.axes);
        let [top_left, top_right, bottom_left, bottom_right] =
            corners(across.around(u), down.around(v), through.offset(place.slice));
        [bottom_left, bottom_right, top_right, top_left]
    }

    /// What a linear lookup reads, with weights that add up to `total`.
    #[inline(always)]
    pub(super) fn footprint(
        &self,
        shape: ShapeKind,
        sampler: &Sampler,
        place: &Place,
        total: u32,
    ) -> Footprint<'a> {
        let ([u, v, w], [across, down, through]) = (place.coordinates, &self.axes);
        let flat = |quad| Footprint { bytes: self.bytes, quad, behind: None };
        let (x, y) = (across.for_filter(u), down.for_filter(v));
        // A seamless cubemap's axes clamp, so a lookup that has both fractions is within its face.
        if sampler.seamless && (x.fraction == 0 || y.fraction == 0) {
            return flat(cube::seamless_quad(&self.axes, [u, v], place.slice, total));
        }
        if shape != ShapeKind::D3 {
            return flat(Quad::between(x, y, through.offset(place.slice), total));
        }
        let z = through.for_filter(w);
        let near = part(total, 256 - z.fraction);
        // A slice with no weight is not read.
        if near == 0 || near == total {
            return flat(Quad::between(x, y, z.texels[usize::from(near == 0)], total));
        }
        let behind = Some(Quad::between(x, y, z.texels[1], total - near));
        Footprint { behind, ..flat(Quad::between(x, y, z.texels[0], near)) }
    }
}
