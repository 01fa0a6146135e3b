//! The first lesson: data comes back unchanged through a 1D fetch and through a 2D array.

mod cpu;
mod gpu;
mod pieces;
#[cfg(test)]
mod tests;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use common::Image;
use common::harness::{self, BytesPerTexel, Harness, Job, Picture, Verdict, parse_size};
use common::shape::D2;

/// A result up to this size is printed in full.
const LARGEST_GRID: usize = 24;

/// Reads random floats back through a 1D fetch from linear memory, and through a 2D array.
#[derive(Parser)]
struct Flags {
    /// Width and height
    #[arg(long, value_name = "WxH", default_value = "18x18", value_parser = parse_size::<2>)]
    size: [usize; 2],
}

fn main() -> ExitCode {
    harness::main(run)
}

fn run(Flags { size }: Flags, harness: &mut Harness) -> Result<()> {
    harness.admit::<D2>(size, BytesPerTexel { host: 8, device: 8 })?;
    harness.admit_picture(size)?;
    let input = random_floats(size)?;
    let job = |name| Job::new(name, &size, 8).simple_only();

    harness.run(
        job("linear_1d"),
        |gpu, _| Ok(pieces::through_linear_memory(gpu, &input)?),
        || cpu::through_linear_memory(&input),
        |output| check(&input, output),
    )?;
    let output = harness.run(
        job("array_2d"),
        |gpu, _| Ok(gpu::through_array(gpu, &input)?),
        || cpu::through_array(&input),
        |output| check(&input, output),
    )?;

    if size.iter().all(|&length| length <= LARGEST_GRID) {
        harness.show(grid(&output));
    }
    harness.save(output, |output| Ok(picture(&output)))
}

fn random_floats(size: [usize; 2]) -> common::Result<Image<f32>> {
    let mut random = fastrand::Rng::with_seed(1);
    // Whole multiples of 2^-24, so the values do not depend on how a library makes its floats.
    Image::from_fn(size, |_| (random.u32(..) >> 8) as f32 / (1 << 24) as f32)
}

/// The right answer is the input itself.
fn check(input: &Image<f32>, output: &Image<f32>) -> Verdict {
    Verdict::exact(input, output)
}

fn grid(image: &Image<f32>) -> String {
    let line = |row: &[f32]| row.iter().map(|v| format!("{v:.2}")).collect::<Vec<_>>().join(" ");
    image.texels().chunks(image.size()[0]).map(line).collect::<Vec<_>>().join("\n")
}

fn picture(image: &Image<f32>) -> Picture {
    let levels = image.texels().iter().map(|value| (value * 256.0) as u8);
    let pixels = levels.map(|level| [level, level, level, 255]).collect();
    Picture { size: image.size(), pixels, icc_profile: None }
}
