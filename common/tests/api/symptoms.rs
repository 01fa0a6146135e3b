//! The symptoms of `docs/troubleshooting.md`, each beside its cure.

use std::collections::BTreeSet;

use common::shape::Cube;
use common::{Address, Read, model};

use super::*;

#[test]
fn shifted_by_one_texel() -> Result<()> {
    let image = row(&[0_u8, 1, 2, 3, 4])?;
    let texture = model::Texture::new(&image, Sampler::normalized())?;
    let read = |offset: f32| {
        [0.0_f32, 1.0, 2.0, 3.0, 4.0].map(|x| texture.sample::<u8>([(x + offset) / 5.0, 0.5]))
    };
    assert_eq!(read(0.0), [0, 0, 1, 2, 3]);
    assert_eq!(read(0.5), [0, 1, 2, 3, 4]);
    Ok(())
}

#[test]
fn banding() -> Result<()> {
    let image = row(&[0.0_f32, 1.0])?;
    let texture = model::Texture::new(&image, LINEAR)?;
    let across = (0..=10_000).map(|i| texture.sample::<f32>([0.5 + i as f32 / 1e4, 0.5]));
    assert_eq!(across.map(f32::to_bits).collect::<BTreeSet<_>>().len(), 257);
    Ok(())
}

#[test]
fn wrap_that_does_not_wrap() -> Result<()> {
    let image = row(&[0_u8, 1, 2, 3])?;
    let on_pixels = model::Texture::new(&image, Sampler::pixels().address(Address::Wrap));
    assert_says(on_pixels, &["CUDA silently clamps"]);
    let texture = model::Texture::new(&image, Sampler::normalized().address(Address::Wrap))?;
    assert_eq!(texture.sample::<u8>([5.5 / 4.0, 0.5]), 1);
    Ok(())
}

#[test]
fn zeros_or_garbage_from_an_integer_texture() -> Result<()> {
    let image = row(&[255_u8])?;
    let integers = model::Texture::new(&image, Sampler::pixels())?;
    let floats = model::Texture::new(&image, Sampler::pixels().read(Read::NormalizedFloat))?;
    assert_eq!(integers.sample::<f32>([0.5; 2]), 3.57e-43);
    assert_eq!(floats.sample::<u32>([0.5; 2]), 1_065_353_216);
    assert_eq!(integers.sample::<u8>([0.5; 2]), 255);
    assert_eq!(floats.sample::<f32>([0.5; 2]), 1.0);
    Ok(())
}

#[test]
fn mirrored_cube_faces() -> Result<()> {
    let image = Image::<[u8; 4], Cube>::from_fn([2, 2, 6], |[x, y, face]| {
        [face as u8, x as u8, y as u8, 0]
    })?;
    let texture = model::Texture::new(&image, Sampler::normalized())?;
    // Each face, leaning to the positive side of its two other axes.
    for (direction, face_column_row) in [
        ([1.0, 0.5, 0.5], [0, 0, 0]),
        ([-1.0, 0.5, 0.5], [1, 1, 0]),
        ([0.5, 1.0, 0.5], [2, 1, 1]),
        ([0.5, -1.0, 0.5], [3, 1, 0]),
        ([0.5, 0.5, 1.0], [4, 1, 0]),
        ([0.5, 0.5, -1.0], [5, 0, 0]),
    ] {
        assert_eq!(texture.sample::<[u8; 4]>(direction)[..3], face_column_row);
    }
    Ok(())
}
