//! What every kind of typed storage can do.

use std::sync::Arc;

use bytemuck::{bytes_of, cast_slice, cast_slice_mut};
use cudarc::driver::CudaStream;

use super::UntypedStorage;
use super::copy::Region;
use super::pages::mapped_zeros;
use crate::description::shape::Shape;
use crate::description::{Image, Layout, Placement, Result, Texel};

/// A typed wrapper around the core. Other crates cannot name it, so they cannot add kinds.
pub trait Wrapper {
    /// The storage underneath.
    fn untyped(&self) -> &UntypedStorage;
}

/// A wrapper that holds a single level.
pub trait Kind: Wrapper {
    /// The memory that it allocates.
    const PLACEMENT: Placement;

    /// Wraps storage that has the right layout.
    fn wrap(storage: UntypedStorage) -> Self;
}

/// Device memory that holds texels of type `T` in shape `S`: [`Linear`](crate::Linear),
/// [`Pitched`](crate::Pitched) or [`Array`](crate::Array).
///
/// Sizes and positions count texels. Writes take `&self`, like a `Cell`, so storage can be updated
/// while textures read it. Every copy is ordered with the launches on the storage's stream, and
/// those to or from the host have finished when they return.
pub trait Storage<T: Texel, S: Shape>: Kind + Sized {
    /// Allocates storage of the image's size, and uploads the image.
    fn from_host(stream: &Arc<CudaStream>, image: &Image<T, S>) -> Result<Self> {
        let layout = Layout::of::<T, S>(image.size(), Self::PLACEMENT)?;
        UntypedStorage::from_host(stream, layout, image.bytes()).map(Self::wrap)
    }

    /// Allocates storage with every texel set to `texel`.
    fn filled(stream: &Arc<CudaStream>, size: S::Size, texel: T) -> Result<Self> {
        let layout = Layout::of::<T, S>(size, Self::PLACEMENT)?;
        UntypedStorage::filled(stream, layout, &texel).map(Self::wrap)
    }

    /// Allocates storage of zeros.
    fn zeros(stream: &Arc<CudaStream>, size: S::Size) -> Result<Self> {
        Self::filled(stream, size, T::zeroed())
    }

    /// The size in texels.
    fn size(&self) -> S::Size {
        self.untyped().layout.size::<S>()
    }

    /// The stream that it was made on, which orders its copies.
    fn stream(&self) -> &Arc<CudaStream> {
        self.untyped().stream()
    }

    /// Sets every texel.
    fn fill(&self, texel: T) -> Result<()> {
        self.untyped().fill(bytes_of(&texel))
    }

    /// Replaces all texels with an image of the same size.
    fn upload(&self, image: &Image<T, S>) -> Result<()> {
        self.untyped().layout.check_same_size(&image.layout())?;
        self.untyped().upload(image.bytes())
    }

    /// Replaces the box of `size` that starts at `origin` with tightly packed `texels`.
    fn upload_region(&self, origin: S::Size, size: S::Size, texels: &[T]) -> Result<()> {
        let region = Region::within(&self.untyped().layout, origin.as_ref(), size.as_ref())?;
        self.untyped().upload_region(region, cast_slice(texels))
    }

    /// Reads all texels back.
    fn download(&self) -> Result<Image<T, S>> {
        Image::new(self.size(), self.download_region(S::Size::default(), self.size())?)
    }

    /// Reads back the box of `size` that starts at `origin`, tightly packed.
    fn download_region(&self, origin: S::Size, size: S::Size) -> Result<Vec<T>> {
        let region = Region::within(&self.untyped().layout, origin.as_ref(), size.as_ref())?;
        let mut texels = mapped_zeros(region.texel_count())?;
        self.untyped().download_region(region, cast_slice_mut(&mut texels))?;
        Ok(texels)
    }

    /// Copies, on the device, all of any storage of the same size.
    ///
    /// Linear memory on either side needs only the same number of texels. If `source` is on another
    /// stream, the copy is ordered on both.
    fn copy_from<Other: Shape>(&self, source: &impl Storage<T, Other>) -> Result<()> {
        self.untyped().copy_from(source.untyped())
    }

    /// Copies, on the device, the box of `size` at `source_origin` in `source` to `origin` here.
    fn copy_region_from<Other: Shape<Size = S::Size>>(
        &self,
        origin: S::Size,
        size: S::Size,
        source: &impl Storage<T, Other>,
        source_origin: S::Size,
    ) -> Result<()> {
        let (this, source) = (self.untyped(), source.untyped());
        let to = Region::within(&this.layout, origin.as_ref(), size.as_ref())?;
        let from = Region::within(&source.layout, source_origin.as_ref(), size.as_ref())?;
        this.copy_region_from(to, source, from)
    }
}
