//! Storage whose format and shape are run-time values: the core under every typed kind.

use std::sync::Arc;

use cudarc::driver::{CudaSlice, CudaStream, DevicePtr, sys};

use super::Place;
use super::allocation::{Allocation, is_capturing, level_of};
use super::borrowed::Descriptor;
use super::copy::{self, Region, Side, in_bytes};
use crate::description::shape::{D1, ShapeKind};
use crate::description::{Dimensions, Error, Extent, Format, Layout, Placement, Result, Texel};
use crate::gpu::Check;

/// Device storage for programs that learn their texel type or shape only at run time.
///
/// It follows the same rules as the typed [`Storage`](crate::Storage), and takes raw bytes.
#[derive(Debug)]
pub struct UntypedStorage {
    pub(crate) layout: Layout,
    pub(crate) place: Place,
    allocation: Arc<Allocation>,
}

impl UntypedStorage {
    /// Allocates `layout` and uploads `bytes`: tightly packed texels, one mip level after another.
    pub fn from_host(stream: &Arc<CudaStream>, layout: Layout, bytes: &[u8]) -> Result<Self> {
        let levels = layout.split_levels(bytes)?;
        Self::initialised(stream, layout, |index, level| level.upload(levels[index]))
    }

    /// Its format, shape, size and placement.
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// The stream that orders its copies.
    pub fn stream(&self) -> &Arc<CudaStream> {
        &self.allocation.stream
    }

    /// One mip level, which shares this storage. Storage that is not mipmapped has only level 0.
    pub fn level(&self, level: usize) -> Result<Self> {
        let layout = self.layout.level(level)?;
        let Place::Mipmapped(chain) = self.place else { return Ok(self.share()) };
        // SAFETY: `self` keeps the chain alive.
        let array = unsafe { level_of(self.stream(), chain, level) }?;
        Ok(self.view(layout, Place::Array(array)))
    }

    /// Replaces all texels.
    pub fn upload(&self, bytes: &[u8]) -> Result<()> {
        self.upload_region(Region::whole(&self.layout), bytes)
    }

    /// Reads all texels into `bytes`.
    pub fn download_into(&self, bytes: &mut [u8]) -> Result<()> {
        self.download_region(Region::whole(&self.layout), bytes)
    }
}

/// Making storage.
impl UntypedStorage {
    /// Allocates `layout`, and has `initialise` write each level.
    pub(super) fn initialised(
        stream: &Arc<CudaStream>,
        layout: Layout,
        initialise: impl Fn(usize, Self) -> Result<()>,
    ) -> Result<Self> {
        refuse_capture(stream)?;
        let (allocation, place) = Allocation::new(stream, &layout)?;
        let storage = Self { layout, place, allocation: Arc::new(allocation) };
        (0..layout.levels()).try_for_each(|index| initialise(index, storage.level(index)?))?;
        Ok(storage)
    }

    pub(super) fn filled(
        stream: &Arc<CudaStream>,
        layout: Layout,
        texel: &impl Texel,
    ) -> Result<Self> {
        Self::initialised(stream, layout, |_, level| level.fill(bytemuck::bytes_of(texel)))
    }

    pub(super) fn from_slice<T: Texel>(slice: Arc<CudaSlice<T>>) -> Result<Self> {
        let layout = Layout::of::<T, D1>([slice.len()], Placement::Linear)?;
        let stream = slice.stream().clone();
        // This also has the stream wait for a write that cudarc saw on another one.
        let (address, _) = slice.device_ptr(&stream);
        let place = Place::Memory { address, pitch: layout.bytes() };
        Ok(Self { layout, place, allocation: Arc::new(Allocation::of_slice(&stream, slice)) })
    }

    /// # Safety
    /// `place` must be an array or a chain in the context of `stream`, and outlive the result.
    pub(super) unsafe fn borrow(
        stream: &Arc<CudaStream>,
        place: Place,
        (format, shape, placement): (Format, ShapeKind, Placement),
    ) -> Result<Self> {
        // SAFETY: the caller vouches for the handle.
        let descriptor = unsafe { describe(stream, place) }?;
        let layout = descriptor.layout(format, shape, placement)?;
        let storage = Self { layout, place, allocation: Arc::new(Allocation::borrowed(stream)) };
        storage.level(layout.levels() - 1)?;
        Ok(storage)
    }

    /// Another view of the same memory. The caller has checked that it lies within.
    pub(super) fn view(&self, layout: Layout, place: Place) -> Self {
        Self { layout, place, allocation: self.allocation.clone() }
    }

    pub(crate) fn share(&self) -> Self {
        self.view(self.layout, self.place)
    }

    /// The address and pitch of plain memory.
    pub(super) fn memory(&self) -> (&sys::CUdeviceptr, usize) {
        match &self.place {
            Place::Memory { address, pitch } => (address, *pitch),
            _ => unreachable!("only Linear and Pitched ask, and they wrap plain memory"),
        }
    }

    /// Whether an array was made to carry surfaces. A borrowed one may not be.
    pub(crate) fn allows_surfaces(&self) -> Result<bool> {
        // SAFETY: `self` keeps the array alive.
        Ok(unsafe { describe(self.stream(), self.place) }?.flags & sys::CUDA_ARRAY3D_SURFACE_LDST
            != 0)
    }
}

/// Copies. Each `Region` has been checked against the storage that it is used with.
impl UntypedStorage {
    pub(super) fn upload_region(&self, region: Region, bytes: &[u8]) -> Result<()> {
        let extent = self.check_host_copy(region, bytes.len())?;
        let (from, to) = (Side::host(bytes.as_ptr(), extent), self.side(region.origin)?);
        // SAFETY: both sides were checked, and `bytes` stays borrowed until the wait is over.
        unsafe { copy::enqueue(self.stream(), from, to, extent) }?;
        self.stream().synchronize().check("waiting for an upload: cuStreamSynchronize")
    }

    pub(super) fn download_region(&self, region: Region, bytes: &mut [u8]) -> Result<()> {
        let extent = self.check_host_copy(region, bytes.len())?;
        let (from, to) = (self.side(region.origin)?, Side::host(bytes.as_mut_ptr(), extent));
        // SAFETY: both sides were checked, and `bytes` stays borrowed until the wait is over.
        unsafe { copy::enqueue(self.stream(), from, to, extent) }?;
        self.stream().synchronize().check("waiting for a download: cuStreamSynchronize")
    }

    /// Arrays have no memset, so this uploads a few texels and doubles them along each axis.
    pub(super) fn fill(&self, texel: &[u8]) -> Result<()> {
        let mut done = Region { origin: [0; 3], extent: [self.layout.extent[0].min(4096), 1, 1] };
        self.upload_region(done, &texel.repeat(done.extent[0]))?;
        for (axis, length) in self.layout.extent.into_iter().enumerate() {
            while done.extent[axis] < length {
                let mut next = done;
                next.origin[axis] = done.extent[axis];
                next.extent[axis] = done.extent[axis].min(length - done.extent[axis]);
                self.copy_region_from(next, self, Region { origin: [0; 3], ..next })?;
                done.extent[axis] += next.extent[axis];
            }
        }
        Ok(())
    }

    /// Copies all of `source`. Linear memory on either side is taken as tightly packed.
    pub(super) fn copy_from(&self, source: &Self) -> Result<()> {
        let is_linear = |storage: &Self| storage.layout.placement == Placement::Linear;
        let shaped = if is_linear(self) { source } else { self };
        let extent = in_bytes(shaped.layout.extent, &shaped.layout);
        let side = |storage: &Self| {
            if storage.layout.extent == shaped.layout.extent {
                storage.side([0; 3])
            } else if is_linear(storage) && storage.layout.bytes() == shaped.layout.bytes() {
                Ok(storage.side([0; 3])?.packed(extent))
            } else {
                let needed = format!("a source with the size of {}", self.layout);
                Err(Error::Mismatch { needed, given: source.layout.to_string() })
            }
        };
        self.copy_on_device(source, side(source)?, side(self)?, extent)
    }

    pub(super) fn copy_region_from(&self, to: Region, source: &Self, from: Region) -> Result<()> {
        // Rows and layers both come second in a size, but are different axes.
        if to.extent != from.extent {
            let needed = format!("a source with the axes of {}", self.layout);
            return Err(Error::Mismatch { needed, given: source.layout.to_string() });
        }
        let extent = in_bytes(to.extent, &self.layout);
        self.copy_on_device(source, source.side(from.origin)?, self.side(to.origin)?, extent)
    }

    fn copy_on_device(&self, source: &Self, from: Side, to: Side, extent: Extent) -> Result<()> {
        let (ours, theirs) = (self.stream(), source.stream());
        if ours.context() != theirs.context() {
            let (device, source_device) = (ours.context().ordinal(), theirs.context().ordinal());
            return Err(Error::OtherContext { source_device, device });
        }
        if from.overlaps(&to, extent) {
            return Err(Error::Overlap);
        }
        // The copy is work on both resources, so it takes its place in both streams.
        let join = |waiter: &CudaStream, other| match ours == theirs {
            true => Ok(()),
            false => waiter.join(other).check("joining two streams"),
        };
        let is_one_array =
            self.place == source.place || Arc::ptr_eq(&self.allocation, &source.allocation);
        let between_layers =
            is_one_array && self.layout.shape != ShapeKind::D3 && from.crosses_slices(&to);
        join(ours, theirs)?;
        // SAFETY: both sides were checked, and dropping either storage waits for the copy.
        unsafe {
            match between_layers {
                true => copy::enqueue_through_buffer(ours, from, to, extent),
                false => copy::enqueue(ours, from, to, extent),
            }
        }?;
        join(theirs, ours)
    }

    fn side(&self, origin: Extent) -> Result<Side> {
        Side::device(self.place, &self.layout, origin)
    }

    /// The region's extent in bytes, if it can be copied to or from `bytes` of host memory now.
    fn check_host_copy(&self, region: Region, bytes: usize) -> Result<Extent> {
        let size = Dimensions::of(self.layout.shape, region.extent);
        size.check_length(self.layout.format, bytes)?;
        refuse_capture(self.stream())?;
        Ok(in_bytes(region.extent, &self.layout))
    }
}

fn refuse_capture(stream: &CudaStream) -> Result<()> {
    if is_capturing(stream)? { Err(Error::Capturing) } else { Ok(()) }
}

/// # Safety
/// `place` must be alive, in the context of `stream`.
unsafe fn describe(stream: &CudaStream, place: Place) -> Result<Descriptor> {
    // SAFETY: the caller vouches for the handle.
    unsafe {
        match place {
            Place::Array(array) => Descriptor::of(stream, array),
            Place::Mipmapped(chain) => Descriptor::of(stream, level_of(stream, chain, 0)?),
            Place::Memory { .. } => Ok(Descriptor::default()),
        }
    }
}
