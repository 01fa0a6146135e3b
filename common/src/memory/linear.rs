//! Plain 1D memory.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use cudarc::driver::{CudaContext, CudaSlice, LaunchArgs, PushKernelArg, sys};

use super::copy::Region;
use super::storage::Kind;
use super::{Limits, Place, Storage, UntypedStorage, Wrapper};
use crate::description::shape::D1;
use crate::description::{Layout, Placement, Result, Texel};

/// Plain device memory, which a texture fetches from by index with `tex1Dfetch`.
///
/// As a kernel argument it is a `T *`. Most of its methods are those of [`Storage`].
#[derive(Debug)]
pub struct Linear<T>(UntypedStorage, PhantomData<T>);

impl<T: Texel> Linear<T> {
    /// Uses a cudarc slice as it is, with no copy, on the slice's own stream.
    ///
    /// Pass an `Arc` to keep a handle. It is unique again once all that was made from it is dropped.
    pub fn from_slice(slice: impl Into<Arc<CudaSlice<T>>>) -> Result<Self> {
        UntypedStorage::from_slice(slice.into()).map(Self::wrap)
    }

    /// A part of this memory, which keeps all of it alive.
    ///
    /// To carry a texture, it must start on the device's texture alignment, typically 512 bytes.
    pub fn window(&self, texels: Range<usize>) -> Result<Self> {
        Region::within(&self.0.layout, &[texels.start], &[texels.len()])?;
        let layout = Layout::of::<T, D1>([texels.len()], Placement::Linear)?;
        let address = self.cu_device_ptr() + (texels.start * size_of::<T>()) as u64;
        Ok(Self::wrap(self.0.view(layout, Place::Memory { address, pitch: layout.bytes() })))
    }

    /// The most texels that one texture can span. Longer memory takes a texture for each
    /// [`window`](Self::window).
    pub fn max_texture_width(context: &CudaContext) -> Result<usize> {
        Limits::linear_width(context, T::FORMAT)
    }

    /// The raw address, valid while `self` is alive.
    pub fn cu_device_ptr(&self) -> sys::CUdeviceptr {
        *self.0.memory().0
    }
}

impl<T: Texel> Storage<T, D1> for Linear<T> {}

impl<T> Wrapper for Linear<T> {
    fn untyped(&self) -> &UntypedStorage {
        &self.0
    }
}

impl<T> Kind for Linear<T> {
    const PLACEMENT: Placement = Placement::Linear;

    fn wrap(storage: UntypedStorage) -> Self {
        Self(storage, PhantomData)
    }
}

// SAFETY: the argument is an address that lives in the storage, which the builder borrows.
unsafe impl<'a, T> PushKernelArg<&'a Linear<T>> for LaunchArgs<'a> {
    fn arg(&mut self, memory: &'a Linear<T>) -> &mut Self {
        self.arg(memory.0.memory().0)
    }
}

// SAFETY: as for a shared reference.
unsafe impl<'a, T> PushKernelArg<&'a mut Linear<T>> for LaunchArgs<'a> {
    fn arg(&mut self, memory: &'a mut Linear<T>) -> &mut Self {
        self.arg(&*memory)
    }
}
