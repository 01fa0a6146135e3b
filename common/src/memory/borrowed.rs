//! Asking the driver about an array that someone else made, such as a graphics API.

use std::ptr;

use cudarc::driver::{CudaStream, sys};

use super::array_format;
use crate::description::shape::ShapeKind;
use crate::description::{Dimensions, Error, Format, Layout, Placement, Result, Scalar};
use crate::gpu::Check;

/// `CUDA_ARRAY3D_DESCRIPTOR` with a plain number for the format, which cudarc's enum may not know.
#[derive(Default)]
#[repr(C)]
pub(super) struct Descriptor {
    extent: [usize; 3],
    format: u32,
    channels: u32,
    pub(super) flags: u32,
}

const _: () = assert!(size_of::<Descriptor>() == size_of::<sys::CUDA_ARRAY3D_DESCRIPTOR>());

impl Descriptor {
    /// # Safety
    /// `array` must be alive, in the context of `stream`.
    pub(super) unsafe fn of(stream: &CudaStream, array: sys::CUarray) -> Result<Self> {
        stream.context().bind_to_thread().check("cuCtxSetCurrent")?;
        let mut descriptor = Self::default();
        // SAFETY: the two structs have the same layout, and the caller vouches for the array.
        unsafe { sys::cuArray3DGetDescriptor_v2(ptr::from_mut(&mut descriptor).cast(), array) }
            .check("cuArray3DGetDescriptor")?;
        Ok(descriptor)
    }

    /// The array's layout, if it has the format and shape that its Rust type claims.
    pub(super) fn layout(
        &self,
        format: Format,
        shape: ShapeKind,
        placement: Placement,
    ) -> Result<Layout> {
        if (self.shape(), self.texel()) != (shape, Some(format)) {
            let given = match self.texel() {
                Some(texel) => format!("{texel}: ask for that shape and texel type"),
                None => format!("CUarray_format {:#04x}, which is no texel type", self.format),
            };
            return Err(Error::Mismatch {
                needed: format!("a {shape} array of {format}"),
                given: format!("a {} array of {given}", self.shape()),
            });
        }
        Layout::new(format, shape, &Dimensions::of(shape, self.extent).0, placement)
    }

    fn texel(&self) -> Option<Format> {
        use Scalar::*;
        let mut scalars = [U8, I8, U16, I16, U32, I32, F16, F32].into_iter();
        let scalar = scalars.find(|&scalar| array_format(scalar) as u32 == self.format)?;
        Format::new(scalar, self.channels as usize).ok()
    }

    fn shape(&self) -> ShapeKind {
        let layered = self.flags & sys::CUDA_ARRAY3D_LAYERED != 0;
        let cube = self.flags & sys::CUDA_ARRAY3D_CUBEMAP != 0;
        match (cube, layered, self.extent) {
            (true, true, _) => ShapeKind::LayeredCube,
            (true, false, _) => ShapeKind::Cube,
            (false, true, [_, 0, _]) => ShapeKind::Layered1D,
            (false, true, _) => ShapeKind::Layered2D,
            (false, false, [_, 0, 0]) => ShapeKind::D1,
            (false, false, [_, _, 0]) => ShapeKind::D2,
            (false, false, _) => ShapeKind::D3,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::description::Texel;

    #[test]
    fn an_array_must_have_the_type_and_shape_that_it_is_borrowed_as() {
        let rgba = Descriptor { extent: [5, 3, 0], format: 1, channels: 4, flags: 0 };
        let borrow = |format, shape| rgba.layout(format, shape, Placement::Array);
        assert_eq!(borrow(<[u8; 4]>::FORMAT, ShapeKind::D2).unwrap().extent, [5, 3, 1]);
        assert!(borrow(<[u8; 4]>::FORMAT, ShapeKind::D3).is_err());
        assert_eq!(
            borrow(f32::FORMAT, ShapeKind::D2).unwrap_err().to_string(),
            "expected a 2D array of f32, but got a 2D array of [u8; 4]: ask for that shape and \
             texel type"
        );
    }
}
