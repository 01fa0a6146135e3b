//! Nothing is freed too early, and nothing is left behind.

use common::cudarc::driver::sys;
use common::shape::{D2, D3};
use common::{Array, Array2D, Error, Mipmapped, Pitched2D, Sampler, Storage, Surface};

use super::*;

#[test]
#[ignore = "needs a GPU"]
fn gpu_lets_everything_drop_right_after_a_launch_on_any_stream() -> Result<()> {
    let home = new_stream()?;
    let copy = SlowCopy::new(&home)?;
    for stream in [home.clone(), home.fork()?] {
        let output = Linear::zeros(&stream, [32])?;
        // The array goes at once, and the texture as soon as the kernel is on its way.
        let texture = Texture::new(&Array2D::filled(&home, [32, 1], 7)?, Sampler::pixels())?;
        stream.join(&home)?;
        copy.launch(&stream, &output, &texture, PAUSE)?;
        drop(texture);
        // These would take over the memory and the handle, if they had been given up too soon.
        let _next = Texture::new(&Array2D::filled(&home, [32, 1], 8_u32)?, Sampler::pixels())?;
        assert_eq!(output.download()?.texels(), [7; 32]);
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_memory_stays_level_over_10_000_cycles() -> Result<()> {
    let stream = new_stream()?;
    let cycle = || -> Result<()> {
        let array = Array2D::<u32>::zeros(&stream, [256, 256])?;
        let chain = Mipmapped::<u32>::zeros(&stream, [256, 256], 1)?;
        let _views = (
            Surface::new(&array)?,
            Surface::new(&chain.level(0)?)?,
            Texture::new(&array, Sampler::pixels())?,
            Texture::new(&chain, Sampler::normalized())?,
            Texture::new(&Pitched2D::<u32>::zeros(&stream, [4096, 4])?, Sampler::pixels())?,
            Texture::new(&Linear::<u32>::zeros(&stream, [8192])?, Sampler::pixels())?,
        );
        Ok(())
    };
    // The driver's own pools grow on first use.
    (0..10).try_for_each(|_| cycle())?;
    let (free_before, _) = stream.context().mem_get_info()?;
    (0..10_000).try_for_each(|_| cycle())?;
    assert_eq!(stream.context().mem_get_info()?.0, free_before);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_capture_survives_a_drop_and_refuses_host_copies() -> Result<()> {
    let stream = new_stream()?;
    let (copy, output) = (SlowCopy::new(&stream)?, Linear::zeros(&stream, [32])?);
    let array = Array2D::filled(&stream, [32, 1], 7)?;
    let texture = Texture::new(&array, Sampler::pixels())?;

    stream.begin_capture(sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL)?;
    copy.launch(&stream, &output, &texture, 0)?;
    let refused = [array.download().err(), array.fill(1).err()];
    drop((texture, array));
    let graph = stream.end_capture(sys::CUgraphInstantiate_flags(0))?.unwrap();

    assert_eq!(refused, [Some(Error::Capturing), Some(Error::Capturing)]);
    graph.launch()?;
    assert_eq!(output.download()?.texels(), [7; 32]);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_borrows_raw_arrays_without_freeing_them() -> Result<()> {
    let stream = new_stream()?;
    let owner = Array2D::filled(&stream, [32, 1], 7_u32)?;
    let chain = Mipmapped::<u32>::zeros(&stream, [8, 4], 3)?;
    // SAFETY: the owners are in this context, and outlive all that borrows from them.
    unsafe {
        let borrowed = Array2D::<u32>::borrow_raw(&stream, owner.cu_array())?;
        let output = Linear::zeros(&stream, [32])?;
        SlowCopy::new(&stream)?.launch(
            &stream,
            &output,
            &Texture::new(&borrowed, Sampler::pixels())?,
            0,
        )?;
        assert_eq!(output.download()?.texels(), [7; 32]);
        assert!(Surface::new(&borrowed).is_ok());
        borrowed.fill(8)?;

        let wrong_type = Array2D::<f32>::borrow_raw(&stream, owner.cu_array());
        assert!(matches!(wrong_type, Err(Error::Mismatch { .. })));
        let wrong_shape = Array::<u32, D3>::borrow_raw(&stream, owner.cu_array());
        assert!(matches!(wrong_shape, Err(Error::Mismatch { .. })));

        let borrow_chain =
            |levels| Mipmapped::<u32, D2>::borrow_raw(&stream, chain.cu_mipmapped_array(), levels);
        assert_eq!(borrow_chain(3)?.level(2)?.size(), [2, 1]);
        assert!(borrow_chain(4).is_err());
    }
    assert_eq!(owner.download()?.texels(), [8; 32]);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_raw_handles_are_those_that_the_driver_knows() -> Result<()> {
    let array = Array2D::filled(&new_stream()?, [3, 2], 7_u8)?;
    let (texture, surface) = (Texture::new(&array, Sampler::pixels())?, Surface::new(&array)?);
    // SAFETY: zeros are a valid descriptor, and the calls fill in its `array` variant.
    unsafe {
        let [mut under_texture, mut under_surface] =
            [std::mem::zeroed::<sys::CUDA_RESOURCE_DESC>(); 2];
        sys::cuTexObjectGetResourceDesc(&mut under_texture, texture.cu_tex_object()).result()?;
        sys::cuSurfObjectGetResourceDesc(&mut under_surface, surface.cu_surf_object()).result()?;
        assert_eq!(under_texture.res.array.hArray, array.cu_array());
        assert_eq!(under_surface.res.array.hArray, array.cu_array());
    }
    Ok(())
}
