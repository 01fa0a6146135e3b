//! CUDA arrays. Here their texels lie tightly packed, one mip level after another.

use common::cudarc::driver::sys;
use common::shape::ShapeKind;
use common::untyped::{Format, Layout, Placement, Scalar};

use super::{Memory, Origin, card};
use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Array {
    /// What it is known by. Each level of a chain has its own.
    pub(crate) handle: u64,
    pub(crate) address: u64,
    pub(crate) layout: Layout,
    pub(crate) descriptor: sys::CUDA_ARRAY3D_DESCRIPTOR,
}

impl Array {
    pub(crate) fn new(
        handle: u64,
        descriptor: sys::CUDA_ARRAY3D_DESCRIPTOR,
        levels: Option<usize>,
        memory: &mut Memory,
    ) -> Result<Self> {
        let has = |flag| descriptor.Flags & flag != 0;
        let sys::CUDA_ARRAY3D_DESCRIPTOR { Width: width, Height: height, Depth: depth, .. } =
            descriptor;
        // Each shape has its size, and the attributes that limit it without and with mip levels.
        let (shape, size, limits): (_, &[_], [&[_]; 2]) = match (height, depth) {
            _ if has(sys::CUDA_ARRAY3D_CUBEMAP) && has(sys::CUDA_ARRAY3D_LAYERED) => {
                (ShapeKind::LayeredCube, &[width, height, depth], [&[53, 53, 54]; 2])
            }
            _ if has(sys::CUDA_ARRAY3D_CUBEMAP) => {
                (ShapeKind::Cube, &[width, height, depth], [&[52]; 2])
            }
            (0, _) if has(sys::CUDA_ARRAY3D_LAYERED) => {
                (ShapeKind::Layered1D, &[width, depth], [&[42, 43]; 2])
            }
            _ if has(sys::CUDA_ARRAY3D_LAYERED) => {
                (ShapeKind::Layered2D, &[width, height, depth], [&[27, 28, 29]; 2])
            }
            (0, 0) => (ShapeKind::D1, &[width], [&[21], &[77]]),
            (_, 0) if has(sys::CUDA_ARRAY3D_TEXTURE_GATHER) => {
                (ShapeKind::D2, &[width, height], [&[45, 46]; 2])
            }
            (_, 0) => (ShapeKind::D2, &[width, height], [&[22, 23], &[73, 74]]),
            _ if depth > card::attribute(26) => {
                (ShapeKind::D3, &[width, height, depth], [&[47, 48, 49]; 2])
            }
            _ => (ShapeKind::D3, &[width, height, depth], [&[24, 25, 26]; 2]),
        };
        let limits = limits[usize::from(levels.is_some())];
        if size.iter().zip(limits).any(|(&length, &limit)| length > card::attribute(limit)) {
            return Err(Error::invalid(format_args!(
                "a {shape} array of {size:?} is over the card's limits"
            )));
        }
        let longest = width.max(height).max(if shape == ShapeKind::D3 { depth } else { 1 });
        let placement = match levels {
            Some(levels) => {
                Placement::Mipmapped { levels: levels.clamp(1, longest.ilog2() as usize + 1) }
            }
            None if has(sys::CUDA_ARRAY3D_TEXTURE_GATHER) => Placement::GatherArray,
            None => Placement::Array,
        };
        let layout = Layout::new(
            format(descriptor.Format, descriptor.NumChannels)?,
            shape,
            size,
            placement,
        )?;
        let address = memory.allocate(bytes_before(&layout, layout.levels())?, Origin::Array)?;
        Ok(Self { handle, address, layout, descriptor })
    }

    /// Levels take the handles that follow the chain's.
    pub(crate) fn level(&self, level: usize) -> Result<Self> {
        let (layout, mut descriptor) = (self.layout.level(level)?, self.descriptor);
        let halve = |length: &mut usize| *length = (*length >> level).max((*length).min(1));
        halve(&mut descriptor.Width);
        halve(&mut descriptor.Height);
        if layout.shape() == ShapeKind::D3 {
            halve(&mut descriptor.Depth);
        }
        let address = self.address + bytes_before(&self.layout, level)? as u64;
        Ok(Self { handle: self.handle + 1 + level as u64, address, layout, descriptor })
    }

    /// Width, height and slices.
    pub(crate) fn extent(&self) -> [usize; 3] {
        [self.descriptor.Width, self.descriptor.Height.max(1), self.descriptor.Depth.max(1)]
    }

    /// The same, with the width in bytes.
    pub(crate) fn byte_extent(&self) -> [usize; 3] {
        let [width, height, slices] = self.extent();
        [width * self.layout.format().bytes(), height, slices]
    }

    /// Of all its levels.
    pub(crate) fn bytes(&self) -> Result<usize> {
        bytes_before(&self.layout, self.layout.levels())
    }
}

fn bytes_before(layout: &Layout, level: usize) -> Result<usize> {
    (0..level).map(|level| Ok(layout.level(level)?.texel_count() * layout.format().bytes())).sum()
}

pub(crate) fn format(format: sys::CUarray_format, channels: u32) -> Result<Format> {
    use sys::CUarray_format::*;
    let scalar = match format {
        CU_AD_FORMAT_UNSIGNED_INT8 => Scalar::U8,
        CU_AD_FORMAT_SIGNED_INT8 => Scalar::I8,
        CU_AD_FORMAT_UNSIGNED_INT16 => Scalar::U16,
        CU_AD_FORMAT_SIGNED_INT16 => Scalar::I16,
        CU_AD_FORMAT_UNSIGNED_INT32 => Scalar::U32,
        CU_AD_FORMAT_SIGNED_INT32 => Scalar::I32,
        CU_AD_FORMAT_HALF => Scalar::F16,
        CU_AD_FORMAT_FLOAT => Scalar::F32,
        other => return Err(Error::lacks(format_args!("the format {other:?}"))),
    };
    Ok(Format::new(scalar, channels as usize)?)
}
