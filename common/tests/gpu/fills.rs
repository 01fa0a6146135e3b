//! Fills, which take another route for each width of texel and each kind of storage.

use common::shape::D2;
use common::{Array1D, Array2D, Array3D, Error, LayeredArray2D, Pitched2D, Pitched3D, Storage};

use super::*;

fn assert_fills<T: Texel, S: Shape>(
    storage: common::Result<impl Storage<T, S>>,
    texel: T,
) -> Result<()> {
    let storage = storage?;
    storage.fill(texel)?;
    assert!(
        storage.download()?.texels().iter().all(|found| *found == texel),
        "{:?}",
        storage.size()
    );
    Ok(())
}

fn assert_fills_plain_memory<T: Texel>(stream: &Arc<CudaStream>, texel: T) -> Result<()> {
    assert_fills(Linear::zeros(stream, [5000]), texel)?;
    assert_fills(Pitched3D::zeros(stream, [1031, 3, 5]), texel)?;
    assert_fills(Array1D::zeros(stream, [1031]), texel)?;

    // Neither the padding nor what lies around a window is touched.
    let memory = Linear::<T>::zeros(stream, [11])?;
    Pitched2D::from_linear(&memory.window(1..10)?, [2, 3], 3)?.fill(texel)?;
    let expected = [0, 1, 1, 0, 1, 1, 0, 1, 1, 0, 0].map(|set| [T::zeroed(), texel][set]);
    assert_eq!(memory.download()?.texels(), expected);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_fills_texels_of_every_width_and_nothing_else() -> Result<()> {
    let stream = &new_stream()?;
    assert_fills_plain_memory(stream, 7_u8)?;
    assert_fills_plain_memory(stream, [1_u8, 2])?;
    assert_fills_plain_memory(stream, [1_u8, 2, 3, 4])?;
    assert_fills_plain_memory(stream, [1_u16, 2, 3, 4])?;
    assert_fills_plain_memory(stream, [1.0_f32, 2.0, 3.0, 4.0])?;
    assert_fills_plain_memory(stream, [5.0_f32; 4])
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_fills_arrays_that_take_several_bands() -> Result<()> {
    let (stream, texel) = (&new_stream()?, [1.0_f32, 2.0, 3.0, 4.0]);
    assert_fills::<_, D2>(Array2D::zeros(stream, [1031, 600]), texel)?;
    assert_fills(Array3D::zeros(stream, [1031, 520, 2]), texel)?;
    assert_fills(LayeredArray2D::zeros(stream, [33, 31, 600]), texel)
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_refuses_rows_whose_padding_would_overflow() -> Result<()> {
    let stream = &new_stream()?;
    for rows in [(1 << 55) + 1, 1 << 54, (1 << 62) + 1] {
        let flat = Pitched2D::<u8>::zeros(stream, [1, rows]).err();
        let deep = Pitched3D::<u8>::zeros(stream, [1, 1, rows]).err();
        assert!(matches!(
            [flat, deep],
            [Some(Error::SizeOverflow { .. }), Some(Error::SizeOverflow { .. })]
        ));
    }
    Ok(())
}
