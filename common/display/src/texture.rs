//! Textures that OpenGL owns.

use std::marker::PhantomData;

use anyhow::{Result, anyhow, ensure};
use bytemuck::{cast_slice, cast_slice_mut};
use common::shape::{D2, D3, Shape};
use common::{Image, Texel, f16};
use glow::{HasContext, PixelPackData, PixelUnpackData};

use crate::Gl;

/// A texel of red, green, blue and alpha.
///
/// # Safety
/// Four channels of `CHANNEL` must have the size of `Self`.
pub unsafe trait Color: Texel {
    /// How OpenGL stores it.
    const INTERNAL_FORMAT: u32;
    /// The type of one channel in host memory.
    const CHANNEL: u32;
}

// SAFETY: the channel is one byte.
unsafe impl Color for [u8; 4] {
    const INTERNAL_FORMAT: u32 = glow::RGBA8;
    const CHANNEL: u32 = glow::UNSIGNED_BYTE;
}

// SAFETY: the channel is two bytes.
unsafe impl Color for [f16; 4] {
    const INTERNAL_FORMAT: u32 = glow::RGBA16F;
    const CHANNEL: u32 = glow::HALF_FLOAT;
}

// SAFETY: the channel is four bytes.
unsafe impl Color for [f32; 4] {
    const INTERNAL_FORMAT: u32 = glow::RGBA32F;
    const CHANNEL: u32 = glow::FLOAT;
}

/// The shape of a [`GlTexture`]: 2D or 3D.
pub trait Dimensions: Shape {
    /// What it is bound to.
    const TARGET: u32;
    /// The parameter that holds its longest axis.
    const LIMIT: u32;
}

impl Dimensions for D2 {
    const TARGET: u32 = glow::TEXTURE_2D;
    const LIMIT: u32 = glow::MAX_TEXTURE_SIZE;
}

impl Dimensions for D3 {
    const TARGET: u32 = glow::TEXTURE_3D;
    const LIMIT: u32 = glow::MAX_3D_TEXTURE_SIZE;
}

/// An OpenGL texture with one level, which filters linearly and clamps.
pub struct GlTexture<T, S: Dimensions = D2> {
    pub(crate) gl: Gl,
    pub(crate) name: glow::Texture,
    size: S::Size,
    texel: PhantomData<T>,
}

impl<T: Color, S: Dimensions> GlTexture<T, S> {
    /// Refuses a size that this OpenGL cannot hold.
    pub fn admit(gl: &Gl, size: S::Size) -> Result<()> {
        // SAFETY: the context is current.
        let limit = unsafe { gl.raw().get_parameter_i32(S::LIMIT) } as usize;
        let longest = size.as_ref().iter().copied().max().unwrap_or(0);
        ensure!(
            longest <= limit,
            "an axis of {longest} is over the limit of {limit} for a {} texture in OpenGL on {}: \
             use a smaller size",
            S::KIND,
            gl.renderer()
        );
        Ok(())
    }

    /// A texture whose texels are not yet set.
    pub fn new(gl: &Gl, size: S::Size) -> Result<Self> {
        Self::admit(gl, size)?;
        // SAFETY: the context is current.
        let name = unsafe { gl.raw().create_texture() }.map_err(|error| anyhow!(error))?;
        let texture = Self { gl: gl.clone(), name, size, texel: PhantomData };
        let (raw, to, stored) = (texture.bind(), S::TARGET, T::INTERNAL_FORMAT as i32);
        let (rgba, none) = (glow::RGBA, PixelUnpackData::Slice(None));
        // SAFETY: the context is current, and no host memory is passed.
        unsafe {
            match texture.extent()[..] {
                [w, h, d] => raw.tex_image_3d(to, 0, stored, w, h, d, 0, rgba, T::CHANNEL, none),
                [w, h] => raw.tex_image_2d(to, 0, stored, w, h, 0, rgba, T::CHANNEL, none),
                _ => unreachable!("a texture is 2D or 3D"),
            }
            // The default filter wants mip levels, and without them a texture is incomplete.
            raw.tex_parameter_i32(to, glow::TEXTURE_MIN_FILTER, glow::LINEAR as i32);
            for axis in [glow::TEXTURE_WRAP_S, glow::TEXTURE_WRAP_T, glow::TEXTURE_WRAP_R] {
                raw.tex_parameter_i32(to, axis, glow::CLAMP_TO_EDGE as i32);
            }
        }
        gl.check("making a texture")?;
        Ok(texture)
    }

    /// A texture that holds `image`.
    pub fn from_host(gl: &Gl, image: &Image<T, S>) -> Result<Self> {
        let texture = Self::new(gl, image.size())?;
        texture.upload(image.texels())?;
        Ok(texture)
    }

    /// The size in texels.
    pub fn size(&self) -> S::Size {
        self.size
    }

    /// OpenGL's name for it, which is all that CUDA needs.
    pub fn name(&self) -> u32 {
        self.name.0.get()
    }

    /// Replaces all texels.
    pub fn upload(&self, texels: &[T]) -> Result<()> {
        self.ensure_holds(texels)?;
        let (raw, to, rgba) = (self.bind(), S::TARGET, glow::RGBA);
        let from = PixelUnpackData::Slice(Some(cast_slice(texels)));
        // SAFETY: the context is current, and `texels` has the texture's size and type.
        unsafe {
            match self.extent()[..] {
                [w, h, d] => raw.tex_sub_image_3d(to, 0, 0, 0, 0, w, h, d, rgba, T::CHANNEL, from),
                [w, h] => raw.tex_sub_image_2d(to, 0, 0, 0, w, h, rgba, T::CHANNEL, from),
                _ => unreachable!("a texture is 2D or 3D"),
            }
        }
        self.gl.check("writing a texture")
    }

    /// Reads all texels back.
    pub fn download(&self) -> Result<Image<T, S>> {
        let mut image = Image::zeros(self.size)?;
        self.download_into(image.texels_mut())?;
        Ok(image)
    }

    /// Reads all texels into `texels`.
    pub fn download_into(&self, texels: &mut [T]) -> Result<()> {
        self.ensure_holds(texels)?;
        let to = PixelPackData::Slice(Some(cast_slice_mut(texels)));
        // SAFETY: the context is current, and `texels` has the texture's size and type.
        unsafe { self.bind().get_tex_image(S::TARGET, 0, glow::RGBA, T::CHANNEL, to) };
        self.gl.check("reading a texture")
    }

    pub(crate) fn bind(&self) -> &glow::Context {
        // SAFETY: the context is current, and the texture is its own.
        unsafe { self.gl.raw().bind_texture(S::TARGET, Some(self.name)) };
        self.gl.raw()
    }

    fn extent(&self) -> Vec<i32> {
        self.size.as_ref().iter().map(|&length| length as i32).collect()
    }

    fn ensure_holds(&self, texels: &[T]) -> Result<()> {
        let (needed, given) = (self.size.as_ref().iter().product::<usize>(), texels.len());
        ensure!(needed == given, "the texture has {needed} texels, but {given} were given");
        Ok(())
    }
}

impl<T, S: Dimensions> Drop for GlTexture<T, S> {
    fn drop(&mut self) {
        // SAFETY: the context is current, and the texture is its own.
        unsafe { self.gl.raw().delete_texture(self.name) };
    }
}
