//! Lookups whose answers can be worked out on paper from `docs/texture-unit.md`.

use common::shape::{D1, Layered1D};
use common::{Address, Read, f16, model};

use super::*;

#[test]
fn each_address_mode_continues_the_row_in_its_own_way() -> Result<()> {
    let image = row(&[1_u8, 2, 3, 4])?;
    for (mode, expected) in [
        (Address::Clamp, [1, 1, 1, 2, 3, 4, 4, 4]),
        (Address::Border, [0, 0, 1, 2, 3, 4, 0, 0]),
        (Address::Wrap, [3, 4, 1, 2, 3, 4, 1, 2]),
        (Address::Mirror, [2, 1, 1, 2, 3, 4, 4, 3]),
    ] {
        let texture = model::Texture::new(&image, Sampler::normalized().address(mode))?;
        let read = |i| texture.sample::<u8>([(i as f32 - 1.5) / 4.0, 0.5]);
        assert_eq!(std::array::from_fn(read), expected, "{mode:?}");
    }
    Ok(())
}

#[test]
fn bilinear_weights_are_whole_256ths() -> Result<()> {
    // Channel k is 256 at corner k alone, so a lookup returns the four weights.
    let corner = |k| std::array::from_fn(|channel| if channel == k { 256.0 } else { 0.0 });
    let image = Image::<[f32; 4]>::from_fn([2, 2], |[x, y]| corner(2 * y + x))?;
    let texture = model::Texture::new(&image, LINEAR)?;
    assert_eq!(texture.sample::<[f32; 4]>([0.8, 1.1]), [71.0, 31.0, 108.0, 46.0]);
    assert_eq!(texture.sample::<[f32; 4]>([0.54, 0.54]), [236.0, 10.0, 10.0, 0.0]);
    Ok(())
}

#[test]
fn filtered_halves_are_rounded_to_half() -> Result<()> {
    let image = row(&[2048.0, 2050.0].map(f16::from_f32))?;
    assert_eq!(model::Texture::new(&image, LINEAR)?.sample::<f32>([1.0, 0.5]), 2050.0);
    Ok(())
}

#[test]
fn filtered_bytes_are_rounded_to_16_bits() -> Result<()> {
    let image = row(&[0_u8, 1])?;
    let texture = model::Texture::new(&image, LINEAR.read(Read::NormalizedFloat))?;
    assert_eq!(texture.sample::<[f32; 4]>([1.0, 0.5]), [129.0 / 65_535.0, 0.0, 0.0, 0.0]);
    Ok(())
}

#[test]
fn a_1d_lookup_feels_the_border_along_y() -> Result<()> {
    let image = Image::<f32, D1>::new([1], vec![8.0])?;
    let read = |sampler| model::Texture::new(&image, sampler).map(|t| t.sample::<f32>(0.5));
    assert_eq!(read(LINEAR.address_y(Address::Border))?, 4.0);
    assert_eq!(read(LINEAR.address(Address::Border))?, 8.0);
    Ok(())
}

#[test]
fn a_layer_out_of_range_is_the_last_and_an_index_out_of_range_is_zero() -> Result<()> {
    let image = Image::<u8, Layered1D>::new([1, 3], vec![1, 2, 3])?;
    let layers = model::Texture::new(&image, Sampler::pixels())?;
    let memory = model::LinearTexture::new(image.texels(), Sampler::pixels())?;
    assert_eq!([-1, 0, 3].map(|layer| layers.sample::<u8>((0.5, layer))), [3, 1, 3]);
    assert_eq!([-1, 0, 3].map(|index| memory.fetch::<u8>(index)), [0, 1, 0]);
    Ok(())
}

#[test]
fn gather_goes_anticlockwise_from_the_bottom_left() -> Result<()> {
    let image = Image::<u8>::new([2, 2], vec![1, 2, 3, 4])?;
    let texture = model::Texture::for_gather(&image, Sampler::pixels())?;
    assert_eq!(texture.gather::<[u8; 4]>([1.0, 1.0], 0)?, [3, 4, 2, 1]);
    Ok(())
}

#[test]
fn the_level_of_detail_is_cut_to_256ths() -> Result<()> {
    let levels = [row(&[0.0_f32, 0.0])?, row(&[256.0])?];
    let sampler = Sampler::normalized().mip_filter(Filter::Linear);
    let texture = model::Texture::mipmapped(&levels, sampler)?;
    assert_eq!(texture.sample_lod::<f32>([0.5; 2], 0.3), 76.0);
    Ok(())
}
