//! Cubemaps: from a direction to a place on a face, and from a face across its edges.

use std::ops::Neg;

use super::addressing::between_centres;
use super::coordinates::to_fixed;
use super::reciprocal::reciprocal;
use super::weights::{Tap, share};

/// The face that a direction points at, and the normalized coordinates on it.
pub(super) fn face_and_coordinates(direction: [f32; 3]) -> (usize, [f32; 2]) {
    // The kernel itself divides by the longest component, before the texture unit sees anything.
    let longest = direction.iter().fold(0.0, |longest, c| c.abs().max(longest));
    let scale = reciprocal(longest);
    let on_cube = direction.map(|c| c * scale);
    // NaN loses to any number.
    let (face, s, t) = project(on_cube, on_cube.map(|c| if c.is_nan() { -1.0 } else { c.abs() }));
    let [s, t] = [s, t].map(|c| if c.is_infinite() { c.signum() } else { c });
    // (c + 1) / 2, done in fixed point. The result has 24 bits at most, so an f32 holds it.
    let to_unit = |c| (to_fixed(c, 22) + (1 << 22)) as f32 / (1 << 23) as f32;
    (face, [to_unit(s), to_unit(t)])
}

/// The face that a point lies on, and its two other components as that face orients them.
/// A tie goes to z, then y.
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

/// The taps of a linear lookup that may reach onto neighbouring faces, and whether it reads a
/// second column and a second row. Texels count from the start of the cube.
pub(super) fn seamless_taps(
    face: usize,
    positions: [i64; 2],
    width: usize,
    total: u32,
) -> ([Tap; 4], [bool; 2]) {
    let [(column, x), (row, y)] = positions.map(between_centres);
    let mut places = [(column, row), (column + 1, row), (column, row + 1), (column + 1, row + 1)];
    let mut weights = share(total, [x, y]);

    // Only three texels meet at a corner of the cube. They share the weight of the missing fourth.
    let is_outside = |index| !(0..width as i64).contains(&index);
    let missing = places.iter().position(|&(i, j)| is_outside(i) && is_outside(j));
    if let Some(missing) = missing {
        let (beside, above, diagonal) = (missing ^ 1, missing ^ 2, missing ^ 3);
        let third = (weights[missing] + 1) / 3;
        weights[beside] += third;
        weights[above] += third;
        weights[diagonal] += weights[missing] - 2 * third;
        (places[missing], weights[missing]) = (places[diagonal], 0);
    }
    let tap = |k: usize| Tap { texel: Some(fold(face, places[k], width)), weight: weights[k] };
    // At a corner all three faces are read, even those that get no weight.
    ([0, 1, 2, 3].map(tap), [x, y].map(|fraction| fraction != 0 || missing.is_some()))
}

/// The texel at a column and row of a face, one of which may be a step over its edge.
fn fold(face: usize, (column, row): (i64, i64), width: usize) -> usize {
    // Place the texel's centre in space, on a cube that reaches to ±n, and project it again.
    let n = width as i64;
    let (s, t) = (2 * column + 1 - n, 2 * row + 1 - n);
    let point = [[n, -t, -s], [-n, -t, s], [s, n, t], [s, -n, -t], [s, -t, n], [-s, -t, -n]][face];
    let (face, s, t) = project(point, point.map(i64::abs));
    let index = |c: i64| ((c + n) >> 1).clamp(0, n - 1) as usize;
    (face * width + index(t)) * width + index(s)
}
