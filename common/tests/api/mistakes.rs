//! Each mistake gets a message with the rule, the value and the fix. The GPU side runs the same
//! checks, and `tests/gpu/mistakes.rs` has those that take a device to make.

use common::shape::{Cube, D1, D2, D3, LayeredCube, Shape, ShapeKind};
use common::untyped::{Format, Layout, Placement, Scalar};
use common::{Address, Read, f16, model};

use super::*;

fn texture<T: Texel, S: Shape>(size: S::Size, sampler: Sampler) -> Result<()> {
    model::Texture::new(&Image::<T, S>::zeros(size)?, sampler).map(drop)
}

fn flat<T: Texel>(sampler: Sampler) -> Result<()> {
    texture::<T, D2>([4, 4], sampler)
}

fn mipmapped(sizes: &[[usize; 2]], sampler: Sampler) -> Result<()> {
    let levels = sizes.iter().map(|&size| Image::<f32>::zeros(size));
    model::Texture::mipmapped(&levels.collect::<Result<Vec<_>>>()?, sampler).map(drop)
}

fn layout(shape: ShapeKind, size: &[usize], placement: Placement) -> Result<Layout> {
    Layout::new(Format::new(Scalar::U8, 1)?, shape, size, placement)
}

#[test]
fn wrap_or_mirror_on_pixel_coordinates() {
    let words = |mode| [mode, "needs normalized coordinates", "use Sampler::normalized()"];
    assert_says(flat::<f32>(Sampler::pixels().address(Address::Wrap)), &words("Wrap"));
    assert_says(flat::<f32>(Sampler::pixels().address_y(Address::Mirror)), &words("Mirror"));
}

#[test]
fn linear_filtering_of_integer_reads() {
    assert_says(flat::<u8>(LINEAR), &["needs float results", "u8 is read as", "use Filter::Point"]);
    let levels = [Image::<u8>::zeros([1, 1]).unwrap()];
    let between_levels = Sampler::normalized().mip_filter(Filter::Linear);
    assert_says(model::Texture::mipmapped(&levels, between_levels), &["needs float results"]);
}

#[test]
fn normalized_reads_of_32_bit_integers_or_floats() {
    let sampler = Sampler::pixels().read(Read::NormalizedFloat);
    assert_says(flat::<u32>(sampler), &["8- and 16-bit integers, not u32", "use Read::Element"]);
    assert_says(flat::<i32>(sampler), &["not i32"]);
    assert_says(flat::<f16>(sampler), &["not f16"]);
}

#[test]
fn sampling_linear_memory() {
    for (sampler, feature) in [
        (LINEAR, "linear filtering"),
        (Sampler::normalized(), "a normalized coordinate"),
        (Sampler::pixels().address(Address::Border), "an address mode"),
        (Sampler::pixels().anisotropy(2), "anisotropy"),
    ] {
        let words = [feature, "is not possible on linear memory: "];
        assert_says(model::LinearTexture::new(&[0.0_f32], sampler), &words);
    }
}

#[test]
fn srgb_on_the_wrong_type_or_read() {
    let normalized = Sampler::pixels().srgb().read(Read::NormalizedFloat);
    assert_says(flat::<u16>(normalized), &["sRGB needs u8", "not u16", "decode in the kernel"]);
    assert_says(flat::<u8>(Sampler::pixels().srgb()), &["not u8 and Read::Element"]);
}

#[test]
fn settings_that_the_shape_would_ignore() {
    let cube = |sampler| texture::<f32, Cube>([2, 2, 6], sampler);
    assert_says(cube(Sampler::pixels()), &["pixel coordinate", "cubemap", "Sampler::normalized()"]);
    let seamless = Sampler::normalized().seamless();
    assert_says(cube(seamless.address(Address::Wrap)), &["no edges", "Address::Wrap"]);
    assert_says(flat::<f32>(seamless), &["seamless filtering", "a 2D array", "use a cubemap"]);
    assert_says(flat::<f32>(Sampler::pixels().address_z(Address::Border)), &["not filtered"]);
    assert_says(flat::<f32>(Sampler::normalized().lod_bias(1.0)), &["use a mipmapped array"]);
    assert_says(mipmapped(&[[1, 1]], Sampler::pixels()), &["pixel coordinate", "mipmapped"]);
}

#[test]
fn a_border_colour_that_is_unused_or_of_the_wrong_type() {
    let bordered = Sampler::pixels().address(Address::Border);
    assert_says(flat::<f32>(Sampler::pixels().border_color([1.0; 4])), &["add Address::Border"]);
    assert_says(flat::<u8>(bordered.border_color([1.0; 4])), &["Sampler::border_integers"]);
    assert_says(flat::<f32>(bordered.border_integers([1; 4])), &["Sampler::border_color"]);
    assert_says(flat::<i8>(bordered.border_integers([128; 4])), &["from -128 to 127, not 128"]);
}

#[test]
fn numbers_out_of_range() {
    let with = |sampler| mipmapped(&[[2, 2], [1, 1]], sampler);
    let sampler = Sampler::normalized();
    assert_says(with(sampler.lod_bias(16.0)), &["LOD bias must be from -15 to 15, not 16"]);
    assert_says(with(sampler.lod_bias(f32::NAN)), &["not NaN"]);
    assert_says(with(sampler.lod_clamp(2.0, 1.0)), &["finest LOD must be from 0 to 1, not 2"]);
    assert_says(with(sampler.anisotropy(0)), &["anisotropy must be from 1 to 16, not 0"]);
}

#[test]
fn a_zero_or_over_limit_axis() {
    assert_says(
        Image::<u8, D3>::zeros([5, 3, 0]),
        &["depth is 0 in a size of 5x3x0", "at least one"],
    );
    let too_wide = texture::<u8, D1>([131_073], Sampler::pixels());
    assert_says(too_wide, &["width is 131073", "limit of 131072", "use a smaller size"]);
}

#[test]
fn sizes_that_overflow_or_cannot_be_allocated() {
    assert_says(Image::<f32>::zeros([1 << 31, 1 << 31]), &["2147483648x2147483648", "overflow"]);
    assert_says(Image::<u8>::zeros([usize::MAX, 2]), &["overflow", "use a smaller size"]);
    assert_says(Image::<u8>::zeros([1 << 31, 1 << 31]), &["cannot allocate", "host memory"]);
}

#[test]
fn cubemaps_with_the_wrong_faces() {
    assert_says(Image::<u8, Cube>::zeros([4, 3, 6]), &["must be square, not 4x3"]);
    assert_says(Image::<u8, Cube>::zeros([4, 4, 12]), &["has 6 faces", "12"]);
    assert_says(Image::<u8, LayeredCube>::zeros([4, 4, 7]), &["6 for each layer", "7"]);
}

#[test]
fn mip_chains_with_the_wrong_levels() {
    let chain = |sizes| mipmapped(sizes, Sampler::normalized());
    assert_says(chain(&[[2, 1], [1, 1], [1, 1]]), &["2x1 has from 1 to 2 levels, not 3"]);
    assert_says(chain(&[[5, 3], [3, 2]]), &["level 1 must be 2x1, not 3x2", "rounding down"]);
    assert_says(chain(&[]), &["at least one image"]);
    let two_levels = layout(ShapeKind::D1, &[2], Placement::Mipmapped { levels: 2 }).unwrap();
    assert_says(two_levels.level(2), &["no mip level 2", "count from 0"]);
}

#[test]
fn the_wrong_number_of_texels() {
    assert_says(Image::<u8>::new([3, 2], vec![0; 5]), &["3x2 needs 6 texels, but 5 were given"]);
}

#[test]
fn gather_from_a_plain_array_or_a_fifth_channel() -> Result<()> {
    let image = row(&[0.0_f32])?;
    let plain = model::Texture::new(&image, Sampler::pixels())?;
    assert_says(plain.gather::<[f32; 4]>([0.0; 2], 0), &["gather", "for_gather"]);
    let fit = model::Texture::for_gather(&image, Sampler::pixels())?;
    assert_says(fit.gather::<[f32; 4]>([0.0; 2], 4), &["from 0 to 3, not 4"]);
    Ok(())
}

#[test]
fn what_the_types_rule_out_is_an_error_when_untyped() -> Result<()> {
    assert_says(Format::new(Scalar::U8, 3), &["1, 2 or 4 channels, not 3", "pad"]);
    assert_says(layout(ShapeKind::D3, &[4, 4], Placement::Array), &["a length of 3, not 2"]);
    assert_says(layout(ShapeKind::Cube, &[4, 4, 6], Placement::Pitched), &["use an array"]);
    let pitched = layout(ShapeKind::D3, &[1, 1, 1], Placement::Pitched)?;
    let texture = model::UntypedTexture::new(pitched, &[0], Sampler::pixels());
    assert_says(texture, &["pitched 3D memory", "copy the texels into a 3D array"]);
    Ok(())
}
