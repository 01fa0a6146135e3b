//! Cubemaps: from a direction to a place on a face, and from a face across its edges.

use std::ops::Neg;

use super::addressing::Axis;
use super::coordinates::{FIXED_BITS, Fixed, to_fixed};
use super::four;
use super::reciprocal::reciprocal;
use super::weights::{Quad, share};

/// The face that a direction points at, and the normalized coordinates on it.
#[inline(always)]
pub(super) fn face_and_coordinates([x, y, z]: [f32; 3]) -> (usize, [Fixed; 2]) {
    // The kernel itself divides by the longest component, before the texture unit sees anything.
    let scale = reciprocal(x.abs().max(y.abs()).max(z.abs()).max(0.0));
    let [x, y, z] = [x * scale, y * scale, z * scale];
    // NaN loses to any number.
    let length = |c: f32| if c.is_nan() { -1.0 } else { c.abs() };
    let (face, s, t) = project([x, y, z], [length(x), length(y), length(z)]);
    let finite = |c: f32| if c.is_infinite() { c.signum() } else { c };
    // (c + 1) / 2
    let to_unit = |c| (to_fixed(finite(c)) + (1 << FIXED_BITS)) >> 1;
    (face, [to_unit(s), to_unit(t)])
}

/// The face that a point lies on, and its two other components as that face orients them.
/// A tie goes to z, then y.
#[inline(always)]
fn project<N>([x, y, z]: [N; 3], [abs_x, abs_y, abs_z]: [N; 3]) -> (usize, N, N)
where
    N: Copy + Default + PartialOrd + Neg<Output = N>,
{
    let zero = N::default();
    if abs_z >= abs_x && abs_z >= abs_y {
        if z < zero { (5, -x, -y) } else { (4, x, -y) }
    } else if abs_y >= abs_x {
        if y < zero { (3, x, -z) } else { (2, x, z) }
    } else if x < zero {
        (1, z, -y)
    } else {
        (0, -z, -y)
    }
}

/// A linear lookup that may reach onto neighbouring faces. `slice` counts the faces of all layers.
pub(super) fn seamless_quad(
    axes: &[Axis; 3],
    [u, v]: [Fixed; 2],
    slice: usize,
    total: u32,
) -> Quad {
    let [across, down, through] = axes;
    let ((column, x), (row, y)) = (across.between_centres(u), down.between_centres(v));
    let square = |right, down| [(column, row), (right, row), (column, down), (right, down)];
    let mut places = square(column + 1, row + 1);
    let mut weights = share(total, [x, y]);

    // Only three texels meet at a corner of the cube. They share the weight of the missing fourth,
    // and all are read, even those that get no weight.
    let is_outside = |index| !across.contains(index);
    if let Some(missing) = places.iter().position(|&(i, j)| is_outside(i) && is_outside(j)) {
        let (beside, above, diagonal) = (missing ^ 1, missing ^ 2, missing ^ 3);
        let third = (weights[missing] + 1) / 3;
        weights[beside] += third;
        weights[above] += third;
        weights[diagonal] += weights[missing] - 2 * third;
        (places[missing], weights[missing]) = (places[diagonal], 0);
    } else {
        places = square(column + i64::from(x != 0), row + i64::from(y != 0));
    }
    let texel = |k: usize| {
        let face = slice % 6;
        let (onto, column, row) = fold(face, places[k], across.length);
        across.offset(column) + down.offset(row) + through.offset(slice - face + onto)
    };
    Quad { texels: four(texel), weights }
}

/// The face, column and row of a texel whose column or row may be a step over the edge of `face`.
fn fold(face: usize, (column, row): (i64, i64), width: usize) -> (usize, usize, usize) {
    // Place the texel's centre in space, on a cube that reaches to ±n, and project it again.
    let n = width as i64;
    let (s, t) = (2 * column + 1 - n, 2 * row + 1 - n);
    let point = [[n, -t, -s], [-n, -t, s], [s, n, t], [s, -n, -t], [s, -t, n], [-s, -t, -n]][face];
    let (face, s, t) = project(point, point.map(i64::abs));
    let index = |c: i64| ((c + n) >> 1).clamp(0, n - 1) as usize;
    (face, index(s), index(t))
}
