//! A texture to draw into.

use std::ops::Deref;

use anyhow::{Result, anyhow, ensure};
use glow::{FRAMEBUFFER, HasContext, RENDERBUFFER};

use crate::{Color, Gl, GlTexture, Shader};

/// A 2D texture with a framebuffer around it.
pub struct Canvas<T> {
    texture: GlTexture<T>,
    framebuffer: glow::Framebuffer,
    depth: Option<glow::Renderbuffer>,
}

impl<T: Color> Canvas<T> {
    /// A canvas where each draw covers what was there.
    pub fn new(gl: &Gl, size: [usize; 2]) -> Result<Self> {
        let texture = GlTexture::new(gl, size)?;
        // SAFETY: the context is current.
        let framebuffer = unsafe { gl.raw().create_framebuffer() }.map_err(|e| anyhow!(e))?;
        let canvas = Self { texture, framebuffer, depth: None };
        let (color, name) = (glow::COLOR_ATTACHMENT0, Some(canvas.name));
        // SAFETY: the context is current, and the texture is its own.
        unsafe {
            canvas.bind().framebuffer_texture_2d(FRAMEBUFFER, color, glow::TEXTURE_2D, name, 0)
        };
        canvas.complete()
    }

    /// Adds a depth buffer, for [`draw_solid`](Self::draw_solid).
    pub fn with_depth(mut self) -> Result<Self> {
        let [width, height] = self.size().map(|length| length as i32);
        // SAFETY: the context is current, and the renderbuffer is its own.
        unsafe {
            self.depth = Some(self.gl.raw().create_renderbuffer().map_err(|e| anyhow!(e))?);
            let (raw, depth) = (self.bind(), self.depth);
            raw.bind_renderbuffer(RENDERBUFFER, depth);
            raw.renderbuffer_storage(RENDERBUFFER, glow::DEPTH_COMPONENT16, width, height);
            raw.framebuffer_renderbuffer(FRAMEBUFFER, glow::DEPTH_ATTACHMENT, RENDERBUFFER, depth);
        }
        self.complete()
    }

    /// Draws with the values and textures that `shader` was last given.
    pub fn draw(&self, shader: &Shader) -> Result<()> {
        self.bind();
        shader.draw([0, 0], self.size())
    }

    /// Like [`draw`](Self::draw), but near triangles hide far ones. They must lie in a square in
    /// the middle, which takes `share` of the shorter side, since only its depths are cleared.
    pub fn draw_solid(&self, shader: &Shader, share: f32) -> Result<()> {
        let [width, height] = self.size().map(|length| length as i32);
        let side = (share * width.min(height) as f32).ceil() as i32;
        let (raw, tests) = (self.bind(), [glow::SCISSOR_TEST, glow::DEPTH_TEST]);
        // SAFETY: the context is current.
        unsafe {
            raw.scissor((width - side) / 2, (height - side) / 2, side, side);
            tests.into_iter().for_each(|test| raw.enable(test));
            raw.clear(glow::DEPTH_BUFFER_BIT);
            let drawn = self.draw(shader);
            tests.into_iter().for_each(|test| raw.disable(test));
            drawn
        }
    }

    fn bind(&self) -> &glow::Context {
        // SAFETY: the context is current, and the framebuffer is its own.
        unsafe { self.gl.raw().bind_framebuffer(FRAMEBUFFER, Some(self.framebuffer)) };
        self.gl.raw()
    }

    fn complete(self) -> Result<Self> {
        self.gl.check("making a framebuffer")?;
        // SAFETY: the context is current.
        let status = unsafe { self.bind().check_framebuffer_status(FRAMEBUFFER) };
        ensure!(status == glow::FRAMEBUFFER_COMPLETE, "OpenGL cannot draw into {}", T::FORMAT);
        Ok(self)
    }
}

impl<T> Deref for Canvas<T> {
    type Target = GlTexture<T>;

    fn deref(&self) -> &GlTexture<T> {
        &self.texture
    }
}

impl<T> Drop for Canvas<T> {
    fn drop(&mut self) {
        let raw = self.gl.raw();
        // SAFETY: the context is current, and both objects are its own.
        unsafe {
            raw.delete_framebuffer(self.framebuffer);
            self.depth.into_iter().for_each(|depth| raw.delete_renderbuffer(depth));
        }
    }
}
