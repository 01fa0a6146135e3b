//! The model with texel type and shape in the Rust type.

use std::marker::PhantomData;

use half::f16;

use super::{UntypedTexture, four};
use crate::description::shape::{D1, D2, Shape};
use crate::description::{
    Image, Layout, Placement, Result, Sampler, Scalar, Texel, mip_chain_layout,
};

/// What a GPU [`Texture`](crate::Texture) over an array or pitched memory would return.
///
/// A lookup allocates nothing and takes any coordinate. Its type parameter `R` is that of
/// `tex2D<R>`: `f32` for floats and normalized reads, or the integer type for element reads, alone
/// or in an array. As on the GPU, the wrong one reinterprets the bits, and `[u32; 4]` shows them all.
#[derive(Clone, Debug)]
pub struct Texture<'a, T, S = D2>(UntypedTexture<'a>, PhantomData<(T, S)>);

impl<'a, T: Texel, S: Shape> Texture<'a, T, S> {
    /// A texture that reads `image` as `sampler` says.
    pub fn new(image: &'a Image<T, S>, sampler: Sampler) -> Result<Self> {
        Ok(Self(UntypedTexture::new(image.layout(), image.bytes(), sampler)?, PhantomData))
    }

    /// A texture over a mip chain, whose largest level comes first.
    pub fn mipmapped(levels: &'a [Image<T, S>], sampler: Sampler) -> Result<Self> {
        let bytes: Vec<&[u8]> = levels.iter().map(Image::bytes).collect();
        let texture = UntypedTexture::from_levels(mip_chain_layout(levels)?, &bytes, sampler)?;
        Ok(Self(texture, PhantomData))
    }

    /// `tex2D<R>`, or its relative for this [`shape`](crate::shape).
    #[inline(always)]
    pub fn sample<R: Texel>(&self, coordinates: S::Coordinates) -> R {
        // The level that the compiler fills in. No bias lifts it above the finest one allowed.
        self.sample_lod(coordinates, -32.0)
    }

    /// `tex2DLod<R>`, or its relative for this shape.
    #[inline(always)]
    pub fn sample_lod<R: Texel>(&self, coordinates: S::Coordinates, lod: f32) -> R {
        let (point, layer) = S::split(coordinates);
        match self.0.finest_level().stored_pixel::<T, S>(point) {
            Some(registers) => narrow(registers),
            None => narrow(self.0.sample(point, layer, lod)),
        }
    }
}

impl<'a, T: Texel> Texture<'a, T, D2> {
    /// A texture like one over [`Array2D::for_gather`](crate::Array::for_gather).
    pub fn for_gather(image: &'a Image<T>, sampler: Sampler) -> Result<Self> {
        let layout = Layout::of::<T, D2>(image.size(), Placement::GatherArray)?;
        Ok(Self(UntypedTexture::new(layout, image.bytes(), sampler)?, PhantomData))
    }

    /// `tex2Dgather<R>`: one channel of the four texels around the point, in the order (x0, y1),
    /// (x1, y1), (x1, y0), (x0, y0). Needs [`for_gather`](Self::for_gather), and a channel below 4.
    pub fn gather<R: Texel>(&self, point: [f32; 2], channel: usize) -> Result<R> {
        self.0.gather(point, channel).map(narrow)
    }
}

/// What a GPU [`Texture`](crate::Texture) over [`Linear`](crate::Linear) memory would return.
#[derive(Clone, Debug)]
pub struct LinearTexture<'a, T>(UntypedTexture<'a>, PhantomData<T>);

impl<'a, T: Texel> LinearTexture<'a, T> {
    /// A texture that reads `texels` as `sampler` says.
    pub fn new(texels: &'a [T], sampler: Sampler) -> Result<Self> {
        let layout = Layout::of::<T, D1>([texels.len()], Placement::Linear)?;
        Ok(Self(UntypedTexture::new(layout, bytemuck::cast_slice(texels), sampler)?, PhantomData))
    }

    /// `tex1Dfetch<R>`. An index out of range reads zeros.
    #[inline]
    pub fn fetch<R: Texel>(&self, index: i32) -> R {
        narrow(self.0.fetch(index))
    }
}

/// The hardware always fills four 32-bit registers. The kernel keeps as much as `R` has room for.
#[inline(always)]
fn narrow<R: Texel>(registers: [u32; 4]) -> R {
    #[inline(always)]
    fn first<R: Texel>(channels: impl bytemuck::NoUninit) -> R {
        bytemuck::pod_read_unaligned(&bytemuck::bytes_of(&channels)[..size_of::<R>()])
    }
    match R::FORMAT.scalar {
        Scalar::U8 | Scalar::I8 => first(four(|k| registers[k] as u8)),
        Scalar::U16 | Scalar::I16 => first(four(|k| registers[k] as u16)),
        Scalar::F16 => first(four(|k| f16::from_f32(f32::from_bits(registers[k])))),
        _ => first(registers),
    }
}
