use super::*;

/// The painting is the same on every row, so it would not show rows that were mixed up.
#[test]
#[ignore = "needs OpenGL"]
fn opengl_reads_back_every_texel_where_it_was() -> Result<()> {
    let (gl, mut random) = (Gl::headless(None)?, fastrand::Rng::with_seed(4));
    for size in [[1, 1, 1], [5, 3, 2], [65, 33, 17]] {
        let volume = Volume::from_fn(size, |_| random.u32(..).to_le_bytes())?;
        let frames = Frames::new(&gl, None, false, size)?;
        assert!(frames.read_back(&gl)? == Volume::zeros(size)?, "{size:?}");
        frames.texture.upload(volume.texels())?;
        assert!(frames.read_back(&gl)? == volume, "{size:?}");
    }
    Ok(())
}
