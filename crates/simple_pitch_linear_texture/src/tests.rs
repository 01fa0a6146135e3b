use std::num::NonZeroU32;

use common::gpu::Target;
use common::harness::{Gpu, kernel_file};
use common::{Address, Sampler, model};
use testkit::is_quick;

use super::*;

/// With padded pitches, widths where the original goes wrong, and the longest axes.
const SIZES: [[usize; 2]; 9] = [
    [1, 1],
    [7, 3],
    [641, 479],
    [1008, 16],
    [2000, 2000],
    [3008, 5],
    [32_769, 3],
    [131_071, 2],
    [3, 64_999],
];
const SHIFTS: [[i64; 2]; 3] = [[5, 7], [-1, -1], [i64::MIN, i64::MAX]];

#[test]
fn the_expected_field_can_be_checked_by_hand() -> Result<()> {
    assert_eq!(expected::shifted_ramp([3, 2], [1, -1])?.texels(), [4.0, 5.0, 3.0, 1.0, 2.0, 0.0]);
    Ok(())
}

#[test]
fn the_cpu_is_exact_at_every_size_and_shift() -> Result<()> {
    for size in SIZES {
        for shift in SHIFTS {
            let output = cpu::shift(&ramp(size)?, reduce(shift, size))?;
            assert!(output == expected::shifted_ramp(size, shift)?, "{size:?} {shift:?}");
        }
    }
    Ok(())
}

#[test]
fn sampling_at_texel_edges_like_the_original_reads_the_texel_before() -> Result<()> {
    let row = ramp::<D2>([2000, 1])?;
    let texture = model::Texture::new(&row, Sampler::normalized().address(Address::Wrap))?;
    let is_short = |&x: &i16| texture.sample::<f32>([f32::from(x) / 2000.0, 0.5]) < f32::from(x);
    assert!((0..2000).filter(is_short).count() > 1800);
    Ok(())
}

#[test]
fn the_check_fails_on_one_wrong_or_unwritten_element() -> Result<()> {
    let expected = expected::shifted_ramp([64, 64], [5, 7])?;
    for wrong in [expected.texels()[4095].next_up(), f32::NAN] {
        let mut output = expected.clone();
        output.texels_mut()[4095] = wrong;
        let verdict = check(&expected, &output);
        assert_eq!((verdict.passed(), verdict.mismatches()), (false, 1));
    }
    Ok(())
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_compiles_the_kernels_without_warnings() -> Result<()> {
    for program in [kernel_file!("shift_simple.cu"), tuned::program(false), tuned::program(true)] {
        for architecture in [75, 90, 120] {
            assert_eq!(program.compile(Target::Cubin(architecture))?.log, "");
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_is_exact_at_every_size_and_shift() -> Result<()> {
    let gpu = Gpu::open(None, NonZeroU32::MIN)?;
    // The last size is past any L2 cache, so it is prefetched.
    for size in SIZES
        .into_iter()
        .chain([[5001, 4003]])
        .filter(|size| is_quick(size, gpu.device().is_emulator()))
    {
        let input = ramp(size)?;
        for shift in SHIFTS {
            let expected = expected::shifted_ramp(size, shift)?;
            for (kernel, port) in ["simple", "tuned"].into_iter().zip([gpu::shift, tuned::shift]) {
                for memory in [Memory::Pitched, Memory::Array] {
                    let run = port(&gpu, memory, &input, reduce(shift, size))?;
                    assert!(run.output == expected, "{size:?} {shift:?} {kernel} {memory:?}");
                }
            }
        }
    }
    Ok(())
}
