//! Regions, and copies between kinds.

use common::shape::{Cube, D1, D2, D3, Layered1D};
use common::{
    Array1D, Array2D, Array3D, Cubemap, LayeredArray1D, LayeredArray2D, Pitched2D, Pitched3D,
    Storage,
};

use super::*;

type Texels = [u16; 2];

/// Moves a random box between the host, `A` and `B`, and compares with the same done on the host.
fn regions<S: Shape, A: Storage<Texels, S>, B: Storage<Texels, S>>(size: S::Size) -> Result<()> {
    let (stream, random) = (new_stream()?, &mut fastrand::Rng::with_seed(1));
    let (source, target) =
        (random_image::<Texels, S>(size, 1)?, random_image::<Texels, S>(size, 2)?);
    let on_device = A::from_host(&stream, &source)?;
    for _ in 0..20 {
        let (mut extent, mut from, mut to) = (size, size, size);
        for (axis, &length) in size.as_ref().iter().enumerate() {
            extent.as_mut()[axis] = random.usize(1..=length);
            from.as_mut()[axis] = random.usize(..=length - extent.as_ref()[axis]);
            to.as_mut()[axis] = random.usize(..=length - extent.as_ref()[axis]);
        }
        let expected = Image::<Texels, S>::from_fn(size, |at| {
            let mut in_source = at;
            for (axis, index) in in_source.as_mut().iter_mut().enumerate() {
                match index.checked_sub(to.as_ref()[axis]).filter(|&i| i < extent.as_ref()[axis]) {
                    Some(offset) => *index = from.as_ref()[axis] + offset,
                    None => return target.get(at).unwrap(),
                }
            }
            source.get(in_source).unwrap()
        })?;

        let direct = B::from_host(&stream, &target)?;
        direct.copy_region_from(to, extent, &on_device, from)?;
        assert!(direct.download()? == expected, "{extent:?} from {from:?} to {to:?}");

        let by_the_host = B::from_host(&stream, &target)?;
        by_the_host.upload_region(to, extent, &on_device.download_region(from, extent)?)?;
        assert!(by_the_host.download()? == expected, "{extent:?} from {from:?} to {to:?}");
    }
    Ok(())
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
