use std::num::NonZeroU32;

use common::Image;
use common::gpu::Check;

use super::*;

const SETTINGS: Settings =
    Settings { radius: 3, threshold: 0.8, highlight: 4.0, texel: TexelType::U8 };

#[test]
#[ignore = "needs OpenGL"]
fn opengl_draws_an_opaque_scene_that_moves_and_has_highlights() -> Result<()> {
    let gl = Gl::headless(None)?;
    let (drawing, frames) = (Drawing::new(&gl, None)?, Frames::new(&gl, None, false, [320, 240])?);
    let at = |seconds| drawing.draw(&frames.scene, seconds).and_then(|()| frames.scene.download());
    let scene: Image<[f32; 4]> = at(0.0)?;
    assert!(scene != at(-1.0 / FRAMES_A_SECOND)? && scene == at(0.0)?);

    let texels = scene.texels();
    assert!(texels.as_flattened().iter().all(|channel| (0.0..=1.0).contains(channel)));
    assert!(texels.iter().all(|texel| texel[3] == 1.0));
    let bright = texels.iter().filter(|[r, g, b, _]| (r + g + b) / 3.0 > SETTINGS.threshold);
    assert!((100..texels.len() / 10).contains(&bright.count()));
    Ok(())
}

#[test]
#[ignore = "needs OpenGL on a GPU"]
fn interop_leaves_device_memory_level_over_2000_frames_with_resizes() -> Result<()> {
    let gpu = Gpu::open(None, NonZeroU32::MIN)?;
    let gl = Gl::headless(Some(gpu.device().ordinal))?;
    let drawing = Drawing::<[u8; 4]>::new(&gl, None)?;
    let blur = Blur::new(&gpu, Kernel::Tuned, SETTINGS, true)?;
    let mut free = Vec::new();
    for round in 0..100 {
        let size = [[1280, 720], [641, 479], [1920, 1080], [1, 1], [333, 1000]][round % 5];
        let mut frames = Frames::new(&gl, Some(&gpu), true, size)?;
        for frame in 0..20 {
            drawing.draw(&frames.scene, (20 * round + frame) as f32 / FRAMES_A_SECOND)?;
            frames.blur_on_gpu(|scene, output| blur.launch(scene, output))?;
        }
        let expected = Expected::new(&frames.scene.download()?, SETTINGS)?;
        assert!(expected.check(&frames.blurred.download()?).passed(), "round {round}");
        if round % 5 == 0 {
            free.push(gpu.context().mem_get_info().check("cuMemGetInfo")?.0 >> 20);
        }
    }
    // Both drivers fill their pools in the first rounds. One leaked texture a round is over 200 MiB.
    println!("MiB free: {free:?}");
    assert!(free[free.len() - 1] + 16 >= free[3], "MiB free: {free:?}");
    Ok(())
}
