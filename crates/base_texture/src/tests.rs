use std::num::NonZeroU32;

use common::gpu::Target;
use common::harness::{Gpu, kernel_file};
use testkit::is_quick;

use super::*;

/// 18x18 is where the original covers only 16x16.
const SIZES: [[usize; 2]; 6] = [[1, 1], [7, 3], [18, 18], [641, 479], [2000, 2000], [1, 65_536]];

#[test]
fn the_cpu_returns_the_input_at_every_size() -> Result<()> {
    for size in SIZES {
        let input = random_floats(size)?;
        assert!(cpu::through_linear_memory(&input)? == input, "{size:?}");
        assert!(cpu::through_array(&input)? == input, "{size:?}");
    }
    Ok(())
}

#[test]
fn the_input_is_seeded_and_spread_from_0_to_1() -> Result<()> {
    let input = random_floats([100, 100])?;
    assert_eq!(input, random_floats([100, 100])?);
    assert!(input.texels().iter().all(|value| (0.0..1.0).contains(value)));
    assert!((input.texels().iter().sum::<f32>() / 1e4 - 0.5).abs() < 0.02);
    Ok(())
}

#[test]
fn the_check_fails_on_one_wrong_or_unwritten_element() -> Result<()> {
    let input = random_floats([18, 18])?;
    assert!(check(&input, &input).passed());
    for wrong in [input.texels()[323].next_up(), f32::NAN] {
        let mut output = input.clone();
        output.texels_mut()[323] = wrong;
        let verdict = check(&input, &output);
        assert_eq!((verdict.passed(), verdict.mismatches()), (false, 1));
    }
    Ok(())
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_compiles_the_kernels_without_warnings() -> Result<()> {
    for architecture in [75, 90, 120] {
        assert_eq!(kernel_file!("base_texture.cu").compile(Target::Cubin(architecture))?.log, "");
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_returns_the_input_at_every_size() -> Result<()> {
    let gpu = Gpu::open(None, NonZeroU32::MIN)?;
    for size in SIZES.into_iter().filter(|size| is_quick(size, gpu.device().is_emulator())) {
        let input = random_floats(size)?;
        assert!(gpu::through_linear_memory(&gpu, &input)?.output == input, "{size:?}");
        assert!(gpu::through_array(&gpu, &input)?.output == input, "{size:?}");
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_returns_an_input_that_takes_several_textures() -> Result<()> {
    let input = random_floats([641, 47])?;
    assert!(pieces::in_pieces(&Gpu::open(None, NonZeroU32::MIN)?, &input, 8192)?.output == input);
    Ok(())
}
