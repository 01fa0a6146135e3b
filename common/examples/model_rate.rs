//! Times the CPU model's filtered lookups on one thread, beside a plain bilinear filter in floats.
//!
//! It prints one JSON object for `scripts/bench.sh`, in millions of lookups a second.

use std::hint::black_box;
use std::time::Instant;

use common::shape::{Cube, D1, D2, D3};
use common::{Filter, Image, Read, Result, Sampler, f16, model};

/// Small enough to stay in the cache, so that memory hides no arithmetic.
const SIDE: usize = 128;

/// What a program would write if it did not need the hardware's bits. It clamps, as the model does.
fn plain_bilinear(texels: &[f32], [width, height]: [usize; 2], [x, y]: [f32; 2]) -> f32 {
    let neighbours = |coordinate: f32, length: usize| {
        let last = length as i32 - 1;
        let position = (coordinate - 0.5).max(0.0).min(last as f32);
        let first = position as i32;
        (first as usize, (first + 1).min(last) as usize, position - first as f32)
    };
    let ((left, right, across), (top, bottom, down)) =
        (neighbours(x, width), neighbours(y, height));
    let mix = |a: f32, b: f32, share: f32| a + (b - a) * share;
    let row = |y: usize| mix(texels[y * width + left], texels[y * width + right], across);
    mix(row(top), row(bottom), down)
}

/// One short pass over the points, to be timed.
type Pass<'a> = &'a dyn Fn(&[[f32; 3]]);

fn each<R>(lookup: impl Fn([f32; 3]) -> R) -> impl Fn(&[[f32; 3]]) {
    move |points| points.iter().for_each(|&point| drop(black_box(lookup(point))))
}

/// The best rate of each, on seeded points in the unit cube. They take turns, to share any noise.
fn rates(passes: &[(&str, Pass)]) -> serde_json::Value {
    let mut random = fastrand::Rng::with_seed(1);
    let points: Vec<[f32; 3]> = (0..20_000).map(|_| [(); 3].map(|()| random.f32())).collect();
    let mut best = vec![0.0_f64; passes.len()];
    for _ in 0..200 {
        for (best, (_, pass)) in best.iter_mut().zip(passes) {
            let start = Instant::now();
            pass(&points);
            *best = best.max(points.len() as f64 / start.elapsed().as_secs_f64() / 1e6);
        }
    }
    passes.iter().map(|&(name, _)| name).zip(best).collect()
}

fn main() -> Result<()> {
    let mut random = fastrand::Rng::with_seed(2);
    let mut square = |side| Image::<f32, D2>::from_fn([side; 2], |_| random.f32());
    let chain = (0..4).map(|level| square(SIDE >> level)).collect::<Result<Vec<_>>>()?;
    let halves = Image::<f16, D2>::from_fn([SIDE; 2], |_| f16::from_f32(random.f32()))?;
    let colours = Image::<[u8; 4], D2>::from_fn([SIDE; 2], |_| random.u32(..).to_le_bytes())?;
    let row = Image::<f32, D1>::from_fn([SIDE * SIDE], |_| random.f32())?;
    let volume = Image::<f32, D3>::from_fn([SIDE / 4; 3], |_| random.f32())?;
    let faces = Image::<f32, Cube>::from_fn([SIDE / 2, SIDE / 2, 6], |_| random.f32())?;

    let linear = Sampler::normalized().filter(Filter::Linear);
    let bytes = linear.read(Read::NormalizedFloat);
    let floats = model::Texture::new(&chain[0], Sampler::pixels().filter(Filter::Linear))?;
    let halves = model::Texture::new(&halves, linear)?;
    let srgb = model::Texture::new(&colours, bytes.srgb())?;
    let colours = model::Texture::new(&colours, bytes)?;
    let row = model::Texture::new(&row, linear)?;
    let volume = model::Texture::new(&volume, linear)?;
    let cube = model::Texture::new(&faces, linear.seamless())?;
    let mips = model::Texture::mipmapped(&chain, linear.mip_filter(Filter::Linear))?;
    let nearest = Sampler::normalized().mip_filter(Filter::Linear);
    let point_mips = model::Texture::mipmapped(&chain, nearest)?;

    let (texels, size) = black_box((chain[0].texels(), chain[0].size()));
    let in_pixels = |[x, y, _]: [f32; 3]| [x * SIDE as f32, y * SIDE as f32];
    let rates = rates(&[
        ("plain", &each(|point| plain_bilinear(texels, size, in_pixels(point)))),
        ("f32", &each(|point| floats.sample::<f32>(in_pixels(point)))),
        ("f16", &each(|[x, y, _]| halves.sample::<f32>([x, y]))),
        ("[u8; 4]", &each(|[x, y, _]| colours.sample::<[f32; 4]>([x, y]))),
        ("sRGB", &each(|[x, y, _]| srgb.sample::<[f32; 4]>([x, y]))),
        ("1D", &each(|[x, _, _]| row.sample::<f32>(x))),
        ("3D", &each(|point| volume.sample::<f32>(point))),
        ("cubemap", &each(|[x, y, z]| cube.sample::<f32>([x - 0.5, y - 0.5, z - 0.5]))),
        ("mip chain", &each(|[x, y, z]| mips.sample_lod::<f32>([x, y], 3.0 * z))),
        ("point mip chain", &each(|[x, y, z]| point_mips.sample_lod::<f32>([x, y], 3.0 * z))),
    ]);
    println!("{rates}");
    Ok(())
}
