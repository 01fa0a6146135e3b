//! Shifts a field with wrap addressing, once from pitched memory and once from an array.

mod cpu;
mod expected;
mod gpu;
#[cfg(test)]
mod tests;
mod tuned;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use common::Image;
use common::compare::compare_data;
use common::harness::{self, BytesPerTexel, Harness, Job, Kernel, Picture, Verdict};
use common::harness::{parse_size, ramp, ramp_color};
use common::shape::D2;

/// Shifts a field with wrap addressing, once from pitched memory and once from an array.
#[derive(Parser)]
struct Flags {
    /// Width and height
    #[arg(long, value_name = "WxH", default_value = "2048x2048", value_parser = parse_size::<2>)]
    size: [usize; 2],

    /// Each output texel comes from this far to the right and down
    #[arg(long, value_name = "X,Y", default_value = "5,7", value_parser = parse_shift)]
    shift: [i64; 2],
}

/// What the texture reads from.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Memory {
    Pitched,
    Array,
}

fn main() -> ExitCode {
    // The driver starts sooner like this. Leave it out of a port that has several streams.
    // SAFETY: there is no other thread yet.
    unsafe { harness::use_fewer_work_queues() };
    harness::main(run)
}

fn run(Flags { size, shift }: Flags, harness: &mut Harness) -> Result<()> {
    harness.admit::<D2>(size, BytesPerTexel { host: 16, device: 8 })?;
    harness.admit_pitched_texture::<f32>(size)?;
    harness.admit_picture(size)?;
    let input = ramp(size)?;
    let expected = expected::shifted_ramp(size, shift)?;
    let offset = reduce(shift, size);

    let mut run_from = |name, memory| {
        harness.run(
            Job::new(name, &size, 8),
            |gpu, kernel| match kernel {
                Kernel::Simple => Ok(gpu::shift(gpu, memory, &input, offset)?),
                Kernel::Tuned => Ok(tuned::shift(gpu, memory, &input, offset)?),
            },
            || cpu::shift(&input, offset),
            |output| check(&expected, output),
        )
    };
    run_from("pitch_linear", Memory::Pitched)?;
    let output = run_from("array", Memory::Array)?;
    harness.save(output, |output| Ok(picture(&output)))
}

/// The original's `compareData` lets 15% of the texels be wrong. Here the tolerance and the share are 0.
fn check(expected: &Image<f32>, output: &Image<f32>) -> Verdict {
    Verdict::by(expected, output, |expected, actual| compare_data(expected, actual, 0.0, 0.0))
}

fn parse_shift(text: &str) -> Result<[i64; 2], &'static str> {
    let parse = |(x, y): (&str, &str)| Some([x.trim().parse().ok()?, y.trim().parse().ok()?]);
    let shift = text.split_once(',').and_then(parse);
    shift.ok_or("expected two whole numbers that fit in 64 bits, such as 5,-7")
}

/// The same shift within one period. A large one would leave a float too few bits for the texel.
fn reduce(shift: [i64; 2], size: [usize; 2]) -> [i32; 2] {
    [0, 1].map(|axis| shift[axis].rem_euclid(size[axis] as i64) as i32)
}

fn picture(field: &Image<f32>) -> Picture {
    let size = field.size();
    let pixels = field.texels().iter().map(|&value| ramp_color(value, size)).collect();
    Picture { size, pixels, icc_profile: None }
}
