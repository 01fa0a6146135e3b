//! Regions, and copies between kinds.

use common::shape::{Cube, D1, D2, D3, Layered1D, Layered2D, LayeredCube};
use common::{
    Array, Array1D, Array2D, Array3D, Cubemap, Error, LayeredArray1D, LayeredArray2D, Mipmapped,
    Pitched2D, Pitched3D, Storage,
};
use fastrand::Rng;

use super::*;

type Texels = [u16; 2];

/// A random box that fits in two images, and its place in each.
#[derive(Debug)]
struct Move<S: Shape> {
    extent: S::Size,
    from: S::Size,
    to: S::Size,
}

impl<S: Shape> Move<S> {
    fn random(random: &mut Rng, source: S::Size, target: S::Size) -> Self {
        let (mut extent, mut from, mut to) = (source, source, source);
        for (axis, (&a, &b)) in source.as_ref().iter().zip(target.as_ref()).enumerate() {
            let length = random.usize(1..=a.min(b));
            extent.as_mut()[axis] = length;
            from.as_mut()[axis] = random.usize(..=a - length);
            to.as_mut()[axis] = random.usize(..=b - length);
        }
        Self { extent, from, to }
    }

    fn overlaps(&self) -> bool {
        let distances =
            self.from.as_ref().iter().zip(self.to.as_ref()).map(|(a, b)| a.abs_diff(*b));
        distances.zip(self.extent.as_ref()).all(|(distance, &length)| distance < length)
    }

    /// The target after the move, worked out on the host.
    fn result(&self, source: &Image<Texels, S>, target: &Image<Texels, S>) -> Image<Texels, S> {
        let texel = |at: S::Size| {
            let mut in_source = at;
            for (axis, index) in in_source.as_mut().iter_mut().enumerate() {
                let offset = index.checked_sub(self.to.as_ref()[axis]);
                match offset.filter(|&offset| offset < self.extent.as_ref()[axis]) {
                    Some(offset) => *index = self.from.as_ref()[axis] + offset,
                    None => return target.get(at).unwrap(),
                }
            }
            source.get(in_source).unwrap()
        };
        Image::from_fn(target.size(), texel).unwrap()
    }
}

/// Moves random boxes from an `A` to a `B`, on the device and by way of the host.
fn regions<S: Shape, A: Storage<Texels, S>, B: Storage<Texels, S>>(size: S::Size) -> Result<()> {
    let (stream, random) = (new_stream()?, &mut Rng::with_seed(1));
    let (source, target) = (random_image(size, 1)?, random_image(size, 2)?);
    let on_device = A::from_host(&stream, &source)?;
    for _ in 0..20 {
        let step @ Move { extent, from, to } = Move::<S>::random(random, size, size);
        let expected = step.result(&source, &target);

        let direct = B::from_host(&stream, &target)?;
        direct.copy_region_from(to, extent, &on_device, from)?;
        assert!(direct.download()? == expected, "{step:?}");

        let by_the_host = B::from_host(&stream, &target)?;
        by_the_host.upload_region(to, extent, &on_device.download_region(from, extent)?)?;
        assert!(by_the_host.download()? == expected, "{step:?}");
    }
    Ok(())
}

/// Moves random boxes within a plain array, and within and between the levels of a chain.
fn within_one_array<S: Shape>(size: S::Size) -> Result<()> {
    let (stream, random) = (new_stream()?, &mut Rng::with_seed(2));
    let plain = Array::<Texels, S>::zeros(&stream, size)?;
    let chain = Mipmapped::<Texels, S>::zeros(&stream, size, 2)?;
    let (large, large_again, small) = (chain.level(0)?, chain.level(0)?, chain.level(1)?);
    for (source, target, is_same) in
        [(&plain, &plain, true), (&large, &large_again, true), (&large, &small, false)]
    {
        for seed in 0..60 {
            target.upload(&random_image(target.size(), seed)?)?;
            source.upload(&random_image(source.size(), !seed)?)?;
            let step = Move::<S>::random(random, source.size(), target.size());
            let expected = step.result(&source.download()?, &target.download()?);
            let outcome = target.copy_region_from(step.to, step.extent, source, step.from);
            if is_same && step.overlaps() {
                assert_eq!(outcome, Err(Error::Overlap), "{step:?}");
            } else {
                outcome?;
                assert!(target.download()? == expected, "{} {step:?} {is_same}", S::KIND);
            }
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_copies_regions_within_one_array_of_any_shape() -> Result<()> {
    within_one_array::<D1>([33])?;
    within_one_array::<D2>([33, 7])?;
    within_one_array::<D3>([7, 3, 9])?;
    within_one_array::<Layered1D>([7, 9])?;
    within_one_array::<Layered2D>([7, 3, 9])?;
    within_one_array::<Cube>([7, 7, 6])?;
    within_one_array::<LayeredCube>([7, 7, 12])
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_copies_regions_between_all_kinds() -> Result<()> {
    regions::<D1, Linear<_>, Array1D<_>>([641])?;
    regions::<D1, Array1D<_>, Linear<_>>([33])?;
    regions::<D1, Linear<_>, Linear<_>>([33])?;
    regions::<D2, Pitched2D<_>, Array2D<_>>([33, 7])?;
    regions::<D2, Array2D<_>, Pitched2D<_>>([641, 5])?;
    regions::<D3, Pitched3D<_>, Array3D<_>>([5, 3, 2])?;
    regions::<D3, Array3D<_>, Pitched3D<_>>([33, 7, 5])?;
    regions::<D3, Pitched3D<_>, Pitched3D<_>>([33, 2, 5])?;
    regions::<Layered1D, LayeredArray1D<_>, LayeredArray1D<_>>([33, 5])?;
    regions::<Cube, Cubemap<_>, Cubemap<_>>([7, 7, 6])
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_copies_whole_storage_through_every_kind() -> Result<()> {
    let (stream, size) = (new_stream()?, [7, 7, 6]);
    let image = random_image::<Texels, D1>([7 * 7 * 6], 3)?;
    let pitched = Pitched3D::zeros(&stream, size)?;
    pitched.copy_from(&Linear::from_host(&stream, &image)?)?;
    let cube = Cubemap::zeros(&stream, size)?;
    cube.copy_from(&pitched)?;
    let layers = LayeredArray2D::zeros(&stream, size)?;
    layers.copy_from(&cube)?;
    let volume = Array3D::zeros(&stream, size)?;
    volume.copy_from(&layers)?;
    let linear = Linear::zeros(&stream, image.size())?;
    linear.copy_from(&volume)?;
    assert_eq!(linear.download()?, image);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_takes_a_callers_slice_with_any_stride() -> Result<()> {
    let stream = new_stream()?;
    let slice = Arc::new(stream.clone_htod(&[9_u8; 15])?);
    let rows = Pitched2D::from_slice(slice.clone(), [3, 3], 5)?;
    let array = Array2D::from_host(&stream, &Image::new([3, 3], (0..9).collect())?)?;
    rows.copy_from(&array)?;
    assert_eq!(stream.clone_dtoh(&*slice)?, [0, 1, 2, 9, 9, 3, 4, 5, 9, 9, 6, 7, 8, 9, 9]);
    assert_eq!(Linear::from_slice(slice)?.window(5..8)?.download()?.texels(), [3, 4, 5]);
    Ok(())
}
