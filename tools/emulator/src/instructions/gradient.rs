//! The level of detail that a lookup with gradients reads.
//!
//! The texture unit takes the longest of the two gradients and their two diagonals, in texels,
//! working in floats with 9 bits after the point. These rules were fitted to an H100. Unlike the
//! model's they are not exact: about one level in a hundred is off by a 256th or two.

use common::shape::ShapeKind;

use crate::device::Texture;
use crate::error::{Error, Result};

/// It calls `warn` where the level is only an estimate.
pub(super) fn level_of_detail(
    texture: &Texture,
    point: [f32; 3],
    gradients: [[f32; 3]; 2],
    warn: impl Fn(&str),
) -> Result<f32> {
    if texture.description.maxAnisotropy > 1 {
        return Err(Error::lacks("anisotropic filtering"));
    }
    let [width, height, depth] = texture.extent.map(|length| length as f64);
    let (gradients, texels) = match texture.layout.shape() {
        _ if texture.layout.levels() == 1 => return Ok(0.0),
        ShapeKind::D1 | ShapeKind::Layered1D => (gradients, [width, 0.0, 0.0]),
        ShapeKind::D2 | ShapeKind::Layered2D => (gradients, [width, height, 0.0]),
        ShapeKind::D3 => (gradients, [width, height, depth]),
        _ => (gradients.map(|gradient| step_on_cube(point, gradient)), [width / 2.0; 3]),
    };
    let is_cube = matches!(texture.layout.shape(), ShapeKind::Cube | ShapeKind::LayeredCube);
    if is_cube && gradients.iter().any(|step| step.iter().all(|part| *part != 0.0)) {
        warn("a gradient crosses an edge of the cubemap, where a GPU may pick another mip level");
    }
    let [x, y] = gradients
        .map(|gradient| [0, 1, 2].map(|i| cut(times(cut(gradient[i].into()), texels[i], 0.875))));
    // 11/16 stands for 1 / sqrt(2).
    let diagonal =
        |sign: f64| [0, 1, 2].map(|i| times(plus(x[i], sign * y[i], 1), 11.0 / 16.0, 0.5));
    let longest = [x, y, diagonal(1.0), diagonal(-1.0)].map(length).into_iter().fold(0.0, f64::max);
    Ok(logarithm(longest))
}

/// How far a gradient moves the place where a direction meets a cube that reaches to 1.
fn step_on_cube(direction: [f32; 3], gradient: [f32; 3]) -> [f32; 3] {
    let on_cube = |v: [f32; 3]| v.map(|c| c / v[0].abs().max(v[1].abs()).max(v[2].abs()));
    let (from, to) = (on_cube(direction), on_cube([0, 1, 2].map(|i| direction[i] + gradient[i])));
    [0, 1, 2].map(|i| to[i] - from[i])
}

/// An estimate that needs no square root.
fn length(vector: [f64; 3]) -> f64 {
    let mut parts = vector.map(f64::abs);
    parts.sort_by(f64::total_cmp);
    plus(parts[2], plus(times(parts[1], 11.0 / 32.0, 0.5), parts[0] / 4.0, 0), 0)
}

/// A table of 256 entries, which is this formula but for a few that are one less.
fn logarithm(x: f64) -> f32 {
    const ONE_LESS: [u8; 14] = [0, 61, 86, 108, 109, 110, 111, 115, 116, 117, 141, 162, 170, 255];
    let index = (256.0 * (x / binade(x) - 1.0)) as u8;
    let entry = (256.0 * (1.0 + (f64::from(index) + 0.5) / 256.0).log2()).round();
    (binade(x).log2() + (entry - f64::from(ONE_LESS.contains(&index))) / 256.0) as f32
}

/// The power of two at or below the magnitude.
fn binade(x: f64) -> f64 {
    f64::from_bits(x.abs().clamp(1e-30, 1e30).to_bits() >> 52 << 52)
}

fn cut_to(x: f64, unit: f64) -> f64 {
    (x / unit).trunc() * unit
}

fn cut(x: f64) -> f64 {
    cut_to(x, binade(x) / 512.0)
}

/// `bias` is added in the last place before the product is cut.
fn times(x: f64, factor: f64, bias: f64) -> f64 {
    let unit = binade(x) * binade(factor) / 512.0;
    cut_to(x * factor + (bias * unit).copysign(x), unit)
}

fn plus(a: f64, b: f64, guard_bits: u32) -> f64 {
    let unit = binade(a.abs().max(b.abs())) / f64::from(512 << guard_bits);
    cut(cut_to(a, unit) + cut_to(b, unit))
}
