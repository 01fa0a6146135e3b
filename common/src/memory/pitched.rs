//! Plain memory with padded rows.

use std::marker::PhantomData;
use std::sync::Arc;

use cudarc::driver::{CudaSlice, sys};

use super::storage::{Kind, Vetted};
use super::{Linear, Place, Storage, UntypedStorage, Wrapper};
use crate::description::shape::{D2, D3, Shape};
use crate::description::{Error, Layout, Placement, Result, Texel};

/// Plain device memory whose rows are padded to start on aligned addresses: `cudaMallocPitch`.
///
/// As a kernel argument it is a `T *`, and texel (x, y) is at `y * stride + x`. Most of its
/// methods are those of [`Storage`].
#[derive(Debug)]
pub struct Pitched<T, S>(UntypedStorage, PhantomData<(T, S)>);

/// Pitched rows. A kernel can write them, and a texture can read them in place.
pub type Pitched2D<T> = Pitched<T, D2>;

/// Slices of pitched rows: `cudaMalloc3D`. To sample it, copy it into an array.
pub type Pitched3D<T> = Pitched<T, D3>;

impl<T: Texel, S: Shape> Pitched<T, S> {
    /// Texels from one row to the next, padding included.
    pub fn stride(&self) -> usize {
        self.0.memory().1 / size_of::<T>()
    }

    /// The raw address, valid while `self` is alive. From now on, the drop waits for the whole device.
    pub fn cu_device_ptr(&self) -> sys::CUdeviceptr {
        *self.0.exposed_address()
    }
}

impl<T: Texel> Pitched2D<T> {
    /// Takes a cudarc slice as rows that are `stride` texels apart, with no copy.
    ///
    /// Pass an `Arc` to keep a handle. To carry a texture, the rows must be a multiple of the
    /// device's pitch alignment apart, typically 32 bytes.
    pub fn from_slice(
        slice: impl Into<Arc<CudaSlice<T>>>,
        size: [usize; 2],
        stride: usize,
    ) -> Result<Self> {
        Self::from_linear(&Linear::from_slice(slice)?, size, stride)
    }

    /// Takes linear memory as rows that are `stride` texels apart, and shares it.
    pub fn from_linear(memory: &Linear<T>, size: [usize; 2], stride: usize) -> Result<Self> {
        let layout = Layout::of::<T, D2>(size, Placement::Pitched)?;
        check_rows(size, stride, memory.size()[0])?;
        let (&address, _) = memory.untyped().memory();
        let place = Place::Memory { address, pitch: stride * size_of::<T>() };
        memory.untyped().view(layout, place).map(Self::wrap)
    }
}

impl<T: Texel> Pitched3D<T> {
    /// Texels from one slice to the next, padding included.
    pub fn slice_stride(&self) -> usize {
        self.stride() * self.size()[1]
    }
}

/// The texture unit may read the padding of the last row, so that must be there too.
fn check_rows([width, rows]: [usize; 2], stride: usize, length: usize) -> Result<()> {
    if stride < width {
        return Err(Error::StrideTooSmall { stride, width });
    }
    let needed = stride as u128 * rows as u128;
    if needed > length as u128 {
        return Err(Error::SliceTooShort { rows, stride, needed, length });
    }
    Ok(())
}

impl<T: Texel> Storage<T, D2> for Pitched2D<T> {}

impl<T: Texel> Storage<T, D3> for Pitched3D<T> {}

impl<T, S> Wrapper for Pitched<T, S> {
    fn untyped(&self) -> &UntypedStorage {
        &self.0
    }
}

impl<T, S> Kind for Pitched<T, S> {
    const PLACEMENT: Placement = Placement::Pitched;

    fn from_vetted(Vetted(storage): Vetted) -> Self {
        Self::wrap(storage)
    }
}

impl<T, S> Pitched<T, S> {
    pub(super) fn wrap(storage: UntypedStorage) -> Self {
        Self(storage, PhantomData)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_must_fit_their_stride_and_their_memory() {
        let message =
            |size, stride, length| check_rows(size, stride, length).unwrap_err().to_string();
        assert_eq!(check_rows([5, 3], 8, 24), Ok(()));
        assert!(message([5, 3], 4, 24).contains("stride of 4 texels is less than the width of 5"));
        assert!(message([5, 3], 8, 23).contains("need 24 texels, but the memory holds 23"));
        assert!(message([5, 2], usize::MAX, 24).contains("but the memory holds 24"));
    }
}
