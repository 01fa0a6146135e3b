//! Copies and launches happen in order.

use common::{Array2D, Filter, Mipmapped, Pitched2D, Sampler, Storage};

use super::*;

#[test]
#[ignore = "needs a GPU"]
fn gpu_reads_are_fresh_1000_times_running() -> Result<()> {
    let stream = new_stream()?;
    let (copy, output) = (SlowCopy::new(&stream)?, Linear::zeros(&stream, [32])?);
    let (array, rows) = (Array2D::zeros(&stream, [32, 1])?, Pitched2D::zeros(&stream, [32, 1])?);
    let textures =
        [Texture::new(&array, Sampler::pixels())?, Texture::new(&rows, Sampler::pixels())?];
    for round in 0..1000 {
        let images = [random_image([32, 1], round)?, random_image([32, 1], !round)?];
        array.upload(&images[0])?;
        rows.upload(&images[1])?;
        for (texture, image) in textures.iter().zip(&images) {
            copy.launch(&stream, &output, texture, 0)?;
            assert_eq!(output.download()?.texels(), image.texels());
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_uploads_wait_for_launches_on_their_own_stream_and_on_a_joined_one() -> Result<()> {
    let home = new_stream()?;
    let copy = SlowCopy::new(&home)?;
    for second in [None, Some(home.fork()?)] {
        let array = Array2D::filled(&home, [32, 1], 7)?;
        let (texture, output) =
            (Texture::new(&array, Sampler::pixels())?, Linear::zeros(&home, [32])?);
        if let Some(second) = &second {
            second.join(&home)?;
            copy.launch(second, &output, &texture, PAUSE)?;
            home.join(second)?;
        } else {
            copy.launch(&home, &output, &texture, PAUSE)?;
        }
        array.fill(8)?;
        assert_eq!(output.download()?.texels(), [7; 32]);
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_orders_a_copy_on_the_streams_of_both_sides() -> Result<()> {
    let first = new_stream()?;
    let (source, target) = (Linear::zeros(&first, [32])?, Linear::zeros(&first.fork()?, [32])?);
    let texture = Texture::new(&Array2D::filled(&first, [32, 1], 7)?, Sampler::pixels())?;
    SlowCopy::new(&first)?.launch(&first, &source, &texture, PAUSE)?;
    target.copy_from(&source)?;
    source.fill(8)?;
    assert_eq!(target.download()?.texels(), [7; 32]);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_resources_work_and_drop_on_another_thread() -> Result<()> {
    let array = Array2D::filled(&new_stream()?, [32, 1], 7_u32)?;
    let texture = Texture::new(&array, Sampler::pixels())?;
    let worker = std::thread::spawn(move || {
        drop(texture);
        array.download()
    });
    assert_eq!(worker.join().unwrap()?.texels(), [7; 32]);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_card_anisotropy_keeps_a_stretched_lookup_on_the_finest_level() -> Result<()> {
    let stream = new_stream()?;
    let kernel = streams_program().function(stream.context(), "stretched_lookup")?;
    let chain = Mipmapped::<f32>::zeros(&stream, [64, 64], 7)?;
    (0..7).try_for_each(|level| chain.level(level)?.fill(level as f32))?;
    let level_used = |anisotropy| -> Result<f32> {
        let sampler = Sampler::normalized().filter(Filter::Linear).anisotropy(anisotropy);
        let (texture, output) =
            (Texture::new(&chain, sampler)?, Linear::filled(&stream, [1], f32::NAN)?);
        // SAFETY: the arguments match `stretched_lookup`, which writes one value.
        unsafe {
            stream.launch_builder(&kernel).arg(&output).arg(&texture).launch(cover([1], [1]))
        }?;
        Ok(output.download()?.texels()[0])
    };
    assert_eq!([level_used(1)?, level_used(16)?], [3.0, 0.0]);
    Ok(())
}
