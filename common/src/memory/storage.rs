//! What every kind of typed storage can do.

use std::sync::Arc;

use bytemuck::{bytes_of, cast_slice, cast_slice_mut};
use cudarc::driver::CudaStream;

use super::copy::Region;
use super::pages::mapped_zeros;
use super::{PinnedImage, UntypedStorage};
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

    /// Wraps the storage.
    fn from_vetted(storage: Vetted) -> Self;
}

/// Storage with the right layout for its wrapper. A bound on [`Storage`] lets other crates call
/// [`Kind`]'s method, but they cannot make one of these.
pub struct Vetted(pub(super) UntypedStorage);

/// Device memory that holds texels of type `T` in shape `S`: [`Linear`](crate::Linear),
/// [`Pitched`](crate::Pitched) or [`Array`](crate::Array).
///
/// Sizes and positions count texels. Writes take `&self`, like a `Cell`, so storage can be updated
/// while textures read it. Every copy and fill goes on the storage's own stream, in order with all
/// other work on the storage. Uploads and downloads have finished when they return, but for those
/// named `start_`. Nothing else blocks the host.
pub trait Storage<T: Texel, S: Shape>: Kind + Sized {
    /// Allocates storage of the image's size, and uploads the image.
    fn from_host(stream: &Arc<CudaStream>, image: &Image<T, S>) -> Result<Self> {
        let layout = Layout::of::<T, S>(image.size(), Self::PLACEMENT)?;
        UntypedStorage::from_host(stream, layout, image.bytes()).map(Vetted).map(Self::from_vetted)
    }

    /// Allocates storage with every texel set to `texel`.
    fn filled(stream: &Arc<CudaStream>, size: S::Size, texel: T) -> Result<Self> {
        let layout = Layout::of::<T, S>(size, Self::PLACEMENT)?;
        UntypedStorage::filled(stream, layout, &texel).map(Vetted).map(Self::from_vetted)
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

    /// Reads all texels into an image of the same size, which saves allocating one.
    fn download_into(&self, image: &mut Image<T, S>) -> Result<()> {
        self.untyped().layout.check_same_size(&image.layout())?;
        self.untyped().download_into(cast_slice_mut(image.texels_mut()))
    }

    /// Like [`upload`](Self::upload), but returns at once: `cudaMemcpyAsync`.
    fn start_upload(&self, image: &PinnedImage<T, S>) -> Result<()> {
        self.untyped().start_upload(image)
    }

    /// Like [`download_into`](Self::download_into), but returns at once. The image's
    /// [`texels`](PinnedImage::texels) wait for the copy.
    fn start_download(&self, image: &mut PinnedImage<T, S>) -> Result<()> {
        self.untyped().start_download(image)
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
    /// Linear memory on either side needs only the same number of texels.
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
