//! Seeded random cases that lean on the hard places: texel edges, long axes, extreme values.

use common::f16;
use common::shape::ShapeKind;
use common::untyped::{Placement, Scalar};
use fastrand::Rng;

use crate::case::{Case, Number};
use crate::job::{self, ADDRESSES, SCALARS, SHAPES, coordinates_of, integer_range};

const SPECIAL: [f32; 14] = [
    f32::NAN,
    f32::INFINITY,
    f32::NEG_INFINITY,
    f32::MAX,
    f32::MIN,
    f32::MIN_POSITIVE,
    1e-40,
    -1e-40,
    0.0,
    -0.0,
    0.5,
    -0.5,
    1.0,
    -1.0,
];

/// A case that is short enough to keep in a file.
pub(crate) fn small_case(seed: u64) -> Case {
    case(seed, false, 8)
}

/// The shape goes round with `seed`, and all else is random. A `large` case may have long axes.
pub(crate) fn case(seed: u64, large: bool, lookups: usize) -> Case {
    let rng = &mut Rng::with_seed(seed);
    let (name, (shape, placement)) = SHAPES[seed as usize % SHAPES.len()];
    let (type_name, scalar) = pick(rng, &SCALARS);
    let mut case = Case {
        shape: name.to_owned(),
        size: size(rng, name, shape, large),
        scalar: type_name.to_owned(),
        channels: pick(rng, &[1, 2, 4]),
        ..Case::default()
    };
    choose_settings(rng, &mut case, shape, placement, scalar);

    let layout = job::layout(&case).expect("random sizes keep to the rules");
    let levels = (0..layout.levels()).flat_map(|level| layout.level(level));
    let count = levels.map(|level| level.texel_count()).sum::<usize>() * case.channels;
    let style = rng.u32(..5);
    case.texels = (0..count).map(|_| Number(texel(rng, scalar, style))).collect();
    case.coords = (0..lookups).map(|_| coordinates(rng, &case, shape, placement)).collect();
    case
}

fn size(rng: &mut Rng, name: &str, shape: ShapeKind, large: bool) -> Vec<usize> {
    let (axes, has_layer) = coordinates_of(shape);
    let layers = if has_layer { rng.usize(1..=if large { 4 } else { 2 }) } else { 1 };
    if matches!(shape, ShapeKind::Cube | ShapeKind::LayeredCube) {
        let widest = if large { pick(rng, &[4, 16, 100]) } else { 2 };
        let width = rng.usize(1..=widest);
        return vec![width, width, 6 * layers];
    }
    let widest = if large { pick(rng, &[3, 9, 40]) } else { 6 - axes };
    let mut size: Vec<usize> = (0..axes).map(|_| rng.usize(1..=widest)).collect();
    if large && rng.u32(..3) == 0 {
        let axis = rng.usize(..axes);
        // The limits of every GPU from sm_75 on.
        let limit = match (name, axis) {
            ("1d" | "linear", _) | ("2d", 0) => 131_072,
            ("pitch2d", 0) => 131_040,
            ("2d" | "pitch2d", _) => 65_000,
            _ if shape == ShapeKind::D3 => 16_384,
            _ => 32_768,
        };
        let power = 1_usize << rng.u32(8..=17);
        let near_power = [power - 1, power, power + 1, rng.usize(power / 2..power)];
        size.iter_mut().for_each(|length| *length = (*length).min(7));
        size[axis] = pick(rng, &near_power).min(limit);
    }
    size.extend(has_layer.then_some(layers));
    size
}

fn choose_settings(
    rng: &mut Rng,
    case: &mut Case,
    shape: ShapeKind,
    placement: Placement,
    scalar: Scalar,
) {
    let is_cube = matches!(shape, ShapeKind::Cube | ShapeKind::LayeredCube);
    let is_mipmapped = matches!(placement, Placement::Mipmapped { .. });
    let normalizes = !scalar.is_float() && scalar.bytes() < 4 && rng.u32(..4) > 0;
    let can_blend = (normalizes || scalar.is_float()) && placement != Placement::Linear;
    let filter = |rng: &mut Rng| if can_blend && rng.u32(..4) > 0 { "linear" } else { "point" };
    case.read = if normalizes { "normalized" } else { "element" }.to_owned();
    case.filter = filter(rng).to_owned();
    case.srgb = (normalizes && scalar == Scalar::U8 && rng.bool()).then_some(true);
    if placement == Placement::Linear {
        return;
    }

    case.normalized = is_cube || is_mipmapped || rng.u32(..3) > 0;
    case.seamless = (is_cube && rng.bool()).then_some(true);
    let axes = if is_cube { 2 } else { coordinates_of(shape).0 };
    let leaks_y = shape == ShapeKind::D1 && rng.u32(..4) == 0;
    let modes = &ADDRESSES[..if case.normalized { 4 } else { 2 }];
    case.address = (0..axes + usize::from(leaks_y)).map(|_| pick(rng, modes).0.into()).collect();
    if case.address.iter().any(|mode| mode == "border") && rng.u32(..4) > 0 {
        case.border = Some([(); 4].map(|()| Number(around(rng, -1.25, 1.25).into())));
    }
    if case.shape == "gather2d" {
        case.gather_channel = Some(rng.usize(..4));
    }
    if is_mipmapped {
        let longest = case.size[..axes].iter().copied().fold(1, usize::max);
        let levels = longest.ilog2() as usize + 1;
        case.levels = Some(if rng.bool() { levels } else { rng.usize(1..=levels) });
        case.mip_filter = Some(filter(rng).to_owned());
        let top = levels as f32;
        let reach = pick(rng, &[2.0, 2.0, 15.0]);
        case.lod_bias = (rng.u32(..3) == 0).then(|| Number(uniform(rng, -reach, reach).into()));
        case.lod_clamp = (rng.u32(..3) == 0).then(|| {
            let finest = uniform(rng, 0.0, top);
            [finest, uniform(rng, finest, top + 1.0)].map(|lod| Number(lod.into()))
        });
    }
}

fn texel(rng: &mut Rng, scalar: Scalar, style: u32) -> f64 {
    if !scalar.is_float() {
        let [least, most] = integer_range(scalar);
        let extreme = style == 0 && rng.bool();
        return if extreme { pick(rng, &[least, 0, most]) } else { rng.i64(least..=most) } as f64;
    }
    let is_half = scalar == Scalar::F16;
    let value = match style {
        0 => rng.f32(),
        1 => uniform(rng, -1.0, 1.0) * 2_f32.powi(rng.i32(-12..12)),
        2 => around(rng, -100.0, 100.0),
        // Any bits at all, or just those near the bottom of the range.
        3 if is_half => f16::from_bits(rng.u16(..)).to_f32(),
        3 => f32::from_bits(rng.u32(..)),
        _ if is_half => f16::from_bits(rng.u16(..) & 0x8FFF).to_f32(),
        _ => f32::from_bits(rng.u32(..) & 0x81FF_FFFF),
    };
    if is_half { f16::from_f32(value).into() } else { value.into() }
}

fn coordinates(rng: &mut Rng, case: &Case, shape: ShapeKind, placement: Placement) -> Vec<Number> {
    let index = |rng: &mut Rng, count: usize| match rng.u32(..16) {
        0 => rng.i32(..),
        _ => rng.i32(-1..=count as i32),
    };
    if placement == Placement::Linear {
        return vec![Number(index(rng, case.size[0]).into())];
    }
    let (axes, has_layer) = coordinates_of(shape);
    let is_cube = matches!(shape, ShapeKind::Cube | ShapeKind::LayeredCube);
    let point = match is_cube {
        true => direction(rng, case.size[0]).to_vec(),
        false => case.size[..axes].iter().map(|&n| position(rng, n, case.normalized)).collect(),
    };
    let mut numbers: Vec<Number> = point.into_iter().map(|c| Number(c.into())).collect();
    if has_layer {
        let layers = case.size[case.size.len() - 1] / if is_cube { 6 } else { 1 };
        numbers.push(Number(index(rng, layers).into()));
    }
    if let Some(levels) = case.levels {
        let lod = around(rng, -1.0, levels as f32) - case.lod_bias.map_or(0.0, Number::to_f32);
        numbers
            .push(Number(if rng.u32(..4) == 0 { (lod * 2.0).round() / 2.0 } else { lod }.into()));
    }
    numbers
}

fn position(rng: &mut Rng, length: usize, normalized: bool) -> f32 {
    let texels = length as f32;
    let in_texels = match rng.u32(..8) {
        // An edge or a centre of a texel, and a place where a weight steps.
        0 | 1 => (uniform(rng, -texels, 2.0 * texels) * 2.0).round() / 2.0,
        2 => (uniform(rng, 0.0, texels) * 512.0).round() / 512.0,
        3 => around(rng, -3.0 * texels, 3.0 * texels),
        _ => uniform(rng, -1.0, texels + 1.0),
    };
    let coordinate = if normalized { in_texels / texels } else { in_texels };
    match rng.u32(..8) {
        0 => coordinate.next_up(),
        1 => coordinate.next_down(),
        _ => coordinate,
    }
}

fn direction(rng: &mut Rng, width: usize) -> [f32; 3] {
    match rng.u32(..32) {
        0 => return [(); 3].map(|()| pick(rng, &SPECIAL)),
        1..16 => return [(); 3].map(|()| around(rng, -1.0, 1.0)),
        _ => {}
    }
    // A point on the cube itself, often on an edge or a corner.
    let mut point = [(); 3].map(|()| (2.0 * position(rng, width, true) - 1.0).clamp(-1.0, 1.0));
    point[rng.usize(..3)] = pick(rng, &[-1.0, 1.0]);
    let length = pick(rng, &[1.0, 1.0, 3.0, 0.7]);
    point.map(|component| component * length)
}

/// Mostly within the range, but now and then any float at all.
fn around(rng: &mut Rng, low: f32, high: f32) -> f32 {
    match rng.u32(..16) {
        0 => pick(rng, &SPECIAL),
        1 => f32::from_bits(rng.u32(..)),
        _ => uniform(rng, low, high),
    }
}

fn uniform(rng: &mut Rng, low: f32, high: f32) -> f32 {
    (f64::from(low) + rng.f64() * f64::from(high - low)) as f32
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}
