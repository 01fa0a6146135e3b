//! Storage that is ours only for a while, such as a graphics API's between map and unmap.

use std::sync::Arc;

use cudarc::driver::{CudaStream, sys};

use super::{Array, Linear, Mipmapped, Place, UntypedStorage};
use crate::description::shape::{D1, Shape};
use crate::description::{Layout, Placement, Result, Texel};
use crate::gpu::ordering::{Owner, Resource};

/// Makes typed storage of memory that another owns. When the loan ends, that storage and all that
/// was made from it give [`Error::Unmapped`](crate::Error::Unmapped).
///
/// Work on the storage comes after what is on the loan's stream, on whatever stream it is put.
#[derive(Debug)]
pub(crate) struct Loan(Arc<Resource>);

impl Loan {
    pub(crate) fn new(stream: &Arc<CudaStream>) -> Self {
        Self(Resource::new(stream, Owner::Caller))
    }

    /// # Safety
    /// `array` must be in the stream's context, and stay alive until the loan has ended and the
    /// stream has got that far.
    pub(crate) unsafe fn array<T: Texel, S: Shape>(
        &self,
        array: sys::CUarray,
    ) -> Result<Array<T, S>> {
        let expected = (T::FORMAT, S::KIND, Placement::Array);
        // SAFETY: the caller's promise is the one that this needs.
        unsafe { UntypedStorage::borrow(self.0.clone(), Place::Array(array), expected) }
            .map(Array::wrap)
    }

    /// # Safety
    /// As for [`array`](Self::array).
    pub(crate) unsafe fn mipmapped<T: Texel, S: Shape>(
        &self,
        chain: sys::CUmipmappedArray,
        levels: usize,
    ) -> Result<Mipmapped<T, S>> {
        let expected = (T::FORMAT, S::KIND, Placement::Mipmapped { levels });
        // SAFETY: the caller's promise is the one that this needs.
        unsafe { UntypedStorage::borrow(self.0.clone(), Place::Mipmapped(chain), expected) }
            .map(Mipmapped::wrap)
    }

    /// # Safety
    /// As for [`array`](Self::array), for `length` texels at `address`.
    pub(crate) unsafe fn linear<T: Texel>(
        &self,
        address: sys::CUdeviceptr,
        length: usize,
    ) -> Result<Linear<T>> {
        let layout = Layout::of::<T, D1>([length], Placement::Linear)?;
        let place = Place::Memory { address, pitch: layout.bytes() };
        Ok(Linear::wrap(UntypedStorage { layout, place, resource: self.0.clone() }))
    }

    /// Ends the loan. What is next put on its stream, such as an unmap, comes after all work on its
    /// storage. Launches through cudarc's builder on another stream are the caller's to join.
    pub(crate) fn end(&self) -> Result<()> {
        self.0.revoke()
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        // The storage is revoked even if the ordering fails.
        let _ = self.end();
    }
}
