//! Copies between any two kinds of memory. This is where texels become bytes.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use cudarc::driver::{CudaStream, DevicePtrMut, sys};

use super::Place;
use crate::description::{Dimensions, Error, Extent, Layout, Result};
use crate::gpu::Check;

/// A box of texels.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Region {
    pub(super) origin: Extent,
    pub(super) extent: Extent,
}

impl Region {
    pub(super) fn whole(layout: &Layout) -> Self {
        Self { origin: [0; 3], extent: layout.extent }
    }

    /// A region that is seen to lie within `layout`, and to hold at least one texel.
    pub(super) fn within(layout: &Layout, origin: &[usize], size: &[usize]) -> Result<Self> {
        let shape = layout.shape;
        let region = Self { origin: shape.spread(origin, 0), extent: shape.spread(size, 1) };
        let size = Dimensions::of(shape, region.extent);
        for axis in 0..3 {
            if region.extent[axis] == 0 {
                return Err(Error::ZeroAxis {
                    axis: shape.axis_name(axis),
                    size: size.to_string(),
                });
            }
            let end = region.origin[axis].checked_add(region.extent[axis]);
            if end.is_none_or(|end| end > layout.extent[axis]) {
                let (origin, storage) = (origin.to_vec(), layout.to_string());
                return Err(Error::OutOfBounds { origin, region: size.to_string(), storage });
            }
        }
        Ok(region)
    }

    pub(super) fn texel_count(&self) -> usize {
        self.extent.iter().product()
    }
}

/// The source or the destination of a copy.
#[derive(Clone, Copy)]
pub(super) struct Side {
    kind: sys::CUmemorytype,
    /// The start of host or device memory.
    address: u64,
    array: sys::CUarray,
    /// Bytes from row to row, and rows from slice to slice. Arrays have neither.
    pitch: usize,
    rows: usize,
    /// The first texel, with x in bytes.
    origin: Extent,
}

impl Side {
    /// Tightly packed host memory, holding `bytes_extent` and no more.
    pub(super) fn host(start: *const u8, [pitch, rows, _]: Extent) -> Self {
        let (kind, address) = (sys::CUmemorytype::CU_MEMORYTYPE_HOST, start as u64);
        Self { kind, address, array: ptr::null_mut(), pitch, rows, origin: [0; 3] }
    }

    /// Device memory with `pitch` bytes to a row, and `rows` to a slice.
    pub(super) fn memory(address: sys::CUdeviceptr, [pitch, rows, _]: Extent) -> Self {
        let kind = sys::CUmemorytype::CU_MEMORYTYPE_DEVICE;
        Self { kind, address, array: ptr::null_mut(), pitch, rows, origin: [0; 3] }
    }

    pub(super) fn device(place: Place, layout: &Layout, origin: Extent) -> Result<Self> {
        use sys::CUmemorytype::{CU_MEMORYTYPE_ARRAY, CU_MEMORYTYPE_DEVICE};
        let (kind, address, array, pitch) = match place {
            Place::Memory { address, pitch } => {
                (CU_MEMORYTYPE_DEVICE, address, ptr::null_mut(), pitch)
            }
            Place::Array(array) => (CU_MEMORYTYPE_ARRAY, 0, array, 0),
            Place::Mipmapped(_) => return Err(layout.unsupported("a copy", "pick a level first")),
        };
        let origin = in_bytes(origin, layout);
        Ok(Self { kind, address, array, pitch, rows: layout.extent[1], origin })
    }

    /// The same memory, taken as tightly packed rows and slices.
    pub(super) fn packed(self, [pitch, rows, _]: Extent) -> Self {
        Self { pitch, rows, ..self }
    }

    /// Whether a copy of `bytes_extent` from `self` to `other` could write what it reads.
    pub(super) fn overlaps(&self, other: &Self, bytes_extent: Extent) -> bool {
        let storage = |side: &Self| (side.address, side.array, side.pitch, side.rows);
        if storage(self) == storage(other) {
            return (0..3).all(|i| self.origin[i].abs_diff(other.origin[i]) < bytes_extent[i]);
        }
        // Different views of plain memory: go by the spans of addresses that they touch.
        let last = |side: &Self| side.address_of(bytes_extent.map(|length| length - 1));
        self.array.is_null()
            && other.array.is_null()
            && self.address_of([0; 3]) <= last(other)
            && other.address_of([0; 3]) <= last(self)
    }

    /// Whether both are arrays, and start at different slices.
    pub(super) fn crosses_slices(&self, other: &Self) -> bool {
        !self.array.is_null() && !other.array.is_null() && self.origin[2] != other.origin[2]
    }

    fn address_of(&self, offset: Extent) -> u64 {
        let [x, y, slice] = [0, 1, 2].map(|axis| self.origin[axis] + offset[axis]);
        self.address + ((slice * self.rows + y) * self.pitch + x) as u64
    }
}

/// The driver counts x in bytes, and the other axes in texels.
pub(super) fn in_bytes([x, y, slice]: Extent, layout: &Layout) -> Extent {
    [x * layout.format.bytes(), y, slice]
}

/// Puts a copy on the stream.
///
/// # Safety
/// Both sides must hold `bytes_extent` from their origins, and stay alive until the copy is done.
pub(super) unsafe fn enqueue(
    stream: &CudaStream,
    from: Side,
    to: Side,
    bytes_extent: Extent,
) -> Result<()> {
    stream.context().bind_to_thread().check("cuCtxSetCurrent")?;
    let [width, height, depth] = bytes_extent;
    if from.array.is_null() && to.array.is_null() && (height, depth) == (1, 1) {
        // A 3D copy refuses a row of 2 GiB, which linear memory can have.
        let (from, to) = (from.address_of([0; 3]), to.address_of([0; 3]));
        // SAFETY: the caller vouches for both sides, and unified addressing tells them apart.
        return unsafe { sys::cuMemcpyAsync(to, from, width, stream.cu_stream()) }
            .check("cuMemcpyAsync");
    }
    // The driver looks only at the fields that go with each side's memory type.
    let copy = sys::CUDA_MEMCPY3D {
        srcMemoryType: from.kind,
        srcHost: from.address as *const c_void,
        srcDevice: from.address,
        srcArray: from.array,
        srcPitch: from.pitch,
        srcHeight: from.rows,
        srcXInBytes: from.origin[0],
        srcY: from.origin[1],
        srcZ: from.origin[2],
        srcLOD: 0,
        dstMemoryType: to.kind,
        dstHost: to.address as *mut c_void,
        dstDevice: to.address,
        dstArray: to.array,
        dstPitch: to.pitch,
        dstHeight: to.rows,
        dstXInBytes: to.origin[0],
        dstY: to.origin[1],
        dstZ: to.origin[2],
        dstLOD: 0,
        WidthInBytes: width,
        Height: height,
        Depth: depth,
        reserved0: ptr::null_mut(),
        reserved1: ptr::null_mut(),
    };
    // SAFETY: the caller vouches for both sides.
    unsafe { sys::cuMemcpy3DAsync_v2(&copy, stream.cu_stream()) }.check("cuMemcpy3DAsync")
}

/// Like [`enqueue`], one slice at a time through a buffer.
///
/// Asked to copy between two layers or faces of one array, the driver (seen in CUDA 13.0) reports
/// success and reads the wrong one.
///
/// # Safety
/// As for [`enqueue`].
pub(super) unsafe fn enqueue_through_buffer(
    stream: &Arc<CudaStream>,
    mut from: Side,
    mut to: Side,
    [pitch, rows, slices]: Extent,
) -> Result<()> {
    let mut buffer = stream.alloc_zeros::<u8>(pitch * rows).check("allocating a copy's buffer")?;
    let (address, _in_use) = buffer.device_ptr_mut(stream);
    let buffer = Side::memory(address, [pitch, rows, 1]);
    for _ in 0..slices {
        // SAFETY: the caller vouches for both sides. The buffer holds a slice, and is freed in the
        // stream's order.
        unsafe {
            enqueue(stream, from, buffer, [pitch, rows, 1])?;
            enqueue(stream, buffer, to, [pitch, rows, 1])?;
        }
        from.origin[2] += 1;
        to.origin[2] += 1;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::description::Placement;
    use crate::description::shape::D2;

    fn layout() -> Layout {
        Layout::of::<f32, D2>([8, 4], Placement::Pitched).unwrap()
    }

    #[test]
    fn a_region_must_lie_inside_and_hold_a_texel() {
        let error = |origin: [usize; 2], size: [usize; 2]| {
            Region::within(&layout(), &origin, &size).err().map(|error| error.to_string())
        };
        assert_eq!(error([5, 1], [3, 3]), None);
        assert_eq!(
            error([6, 1], [3, 3]).unwrap(),
            "a region of 3x3 at [6, 1] reaches outside pitched 2D memory of 8x4 f32: \
             move it or make it smaller"
        );
        assert!(error([usize::MAX, 0], [2, 1]).unwrap().contains("reaches outside"));
        assert!(error([0, 0], [2, 0]).unwrap().contains("the height is 0 in a size of 2x0"));
    }

    #[test]
    fn overlap_is_seen_within_one_storage_and_between_views() {
        let side = |address, origin| {
            Side::device(Place::Memory { address, pitch: 32 }, &layout(), origin).unwrap()
        };
        let four_by_two = [16, 2, 1];
        let corner = side(1000, [0, 0, 0]);
        assert!(corner.overlaps(&side(1000, [3, 1, 0]), four_by_two));
        assert!(!corner.overlaps(&side(1000, [4, 0, 0]), four_by_two));
        assert!(corner.overlaps(&side(1044, [0, 0, 0]), four_by_two));
        assert!(!corner.overlaps(&side(1048, [0, 0, 0]), four_by_two));
    }
}
