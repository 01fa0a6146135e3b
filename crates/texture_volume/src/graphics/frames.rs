//! OpenGL's 3D texture, the three ways to paint it, and a shader that reads it back.

use anyhow::Result;
use common::graphics::GlResource;
use common::harness::Gpu;
use common::shape::D3;
use common::{Pitched3D, Storage};
use display::{Canvas, Gl, GlTexture, Shader};

use crate::gpu::UNWRITTEN;
use crate::{Volume, cpu, opengl};

pub(super) struct Frames {
    // First, so that CUDA lets go of the texture before it is deleted.
    shared: Option<GlResource>,
    painted: Option<Pitched3D<[u8; 4]>>,
    pub(super) texture: GlTexture<[u8; 4], D3>,
}

impl Frames {
    pub(super) fn new(gl: &Gl, gpu: Option<&Gpu>, shares: bool, size: [usize; 3]) -> Result<Self> {
        // New memory may hold an earlier run's painting, which would pass the check.
        let texture = GlTexture::from_host(gl, &Volume::zeros(size)?)?;
        let stream = gpu.map(Gpu::stream);
        let register = |stream| opengl::register(stream, texture.name());
        Ok(Self {
            shared: stream.map(AsRef::as_ref).filter(|_| shares).map(register).transpose()?,
            painted: stream.map(|stream| Pitched3D::filled(stream, size, UNWRITTEN)).transpose()?,
            texture,
        })
    }

    pub(super) fn paint_on_gpu(
        &mut self,
        launch: impl FnOnce(&Pitched3D<[u8; 4]>) -> common::Result<()>,
    ) -> Result<()> {
        let volume = self.painted.as_ref().expect("only a GPU has a kernel to launch");
        if let Some(texture) = &mut self.shared {
            return Ok(opengl::paint(texture, volume, launch)?);
        }
        launch(volume)?;
        self.texture.upload(volume.download()?.texels())
    }

    pub(super) fn paint_on_cpu(&self) -> Result<()> {
        self.texture.upload(cpu::paint(self.texture.size())?.texels())
    }

    /// What a shader sees in the texture, a slice at a time.
    pub(super) fn read_back(&self, gl: &Gl) -> Result<Volume> {
        let size @ [width, height, _] = self.texture.size();
        let shader = Shader::for_each_pixel(gl, include_str!("../../shaders/slice.glsl"))?;
        let (canvas, mut volume) = (Canvas::new(gl, [width, height])?, Volume::zeros(size)?);
        for (z, slice) in volume.texels_mut().chunks_mut(width * height).enumerate() {
            canvas.draw(shader.read("volume", 0, &self.texture).set("slice", [z as f32]))?;
            canvas.download_into(slice)?;
        }
        Ok(volume)
    }
}
