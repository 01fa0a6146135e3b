//! GLSL programs that need no vertex buffers.

use anyhow::{Result, anyhow, ensure};
use glow::HasContext;

use crate::{Color, Dimensions, Gl, GlTexture};

/// One triangle that covers the target.
const COVER: &str = "
out vec2 place;
void main() {
  place = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0;
  gl_Position = vec4(place * 2.0 - 1.0, 0.0, 1.0);
}";

/// A GLSL 3.30 program. Its sources have no `#version` line.
pub struct Shader {
    gl: Gl,
    program: glow::Program,
    triangles: u16,
}

impl Shader {
    /// Runs `fragment` for every pixel. Its `in vec2 place` goes from 0 to 1 across the target.
    pub fn for_each_pixel(gl: &Gl, fragment: &str) -> Result<Self> {
        Self::link(gl, 1, [COVER, fragment])
    }

    /// Draws the fronts of triangles, whose corners the vertex stage works out from `gl_VertexID`.
    /// `source` holds both stages, and the macro `VERTEX` tells them apart.
    pub fn for_triangles(gl: &Gl, triangles: u16, source: &str) -> Result<Self> {
        Self::link(gl, triangles, [&format!("#define VERTEX\n{source}"), source])
    }

    /// Sets a `float` or a `vec2`, `vec3` or `vec4`.
    pub fn set<const N: usize>(&self, name: &str, value: [f32; N]) -> &Self {
        let (raw, location) = (self.gl.raw(), self.location(name));
        // SAFETY: the context is current, and each call reads as many floats as there are.
        unsafe {
            match N {
                1 => raw.uniform_1_f32_slice(location.as_ref(), &value),
                2 => raw.uniform_2_f32_slice(location.as_ref(), &value),
                3 => raw.uniform_3_f32_slice(location.as_ref(), &value),
                _ => raw.uniform_4_f32_slice(location.as_ref(), &value),
            }
        }
        self
    }

    /// Has a sampler read `texture` in the next draw. Each sampler needs a `unit` of its own.
    pub fn read<T: Color, S: Dimensions>(
        &self,
        name: &str,
        unit: u8,
        texture: &GlTexture<T, S>,
    ) -> &Self {
        // SAFETY: the context is current.
        unsafe {
            self.gl.raw().active_texture(glow::TEXTURE0 + u32::from(unit));
            texture.bind().uniform_1_i32(self.location(name).as_ref(), unit.into());
        }
        self
    }

    /// Draws into a rectangle of the framebuffer that is bound.
    pub(crate) fn draw(&self, [x, y]: [usize; 2], [width, height]: [usize; 2]) -> Result<()> {
        let raw = self.gl.raw();
        // SAFETY: the context is current, and the draw reads no buffers.
        unsafe {
            raw.use_program(Some(self.program));
            raw.viewport(x as i32, y as i32, width as i32, height as i32);
            raw.draw_arrays(glow::TRIANGLES, 0, 3 * i32::from(self.triangles));
        }
        self.gl.check("drawing")
    }

    fn link(gl: &Gl, triangles: u16, sources: [&str; 2]) -> Result<Self> {
        let raw = gl.raw();
        // SAFETY: the context is current, and the objects are its own.
        unsafe {
            let program = raw.create_program().map_err(|error| anyhow!(error))?;
            let shader = Self { gl: gl.clone(), program, triangles };
            let mut log = String::new();
            for (kind, source) in [glow::VERTEX_SHADER, glow::FRAGMENT_SHADER].iter().zip(sources) {
                let stage = raw.create_shader(*kind).map_err(|error| anyhow!(error))?;
                raw.shader_source(stage, &format!("#version 330 core\n{source}"));
                raw.compile_shader(stage);
                log += &raw.get_shader_info_log(stage);
                raw.attach_shader(program, stage);
                // It lives on for as long as the program does.
                raw.delete_shader(stage);
            }
            raw.link_program(program);
            log += &raw.get_program_info_log(program);
            ensure!(raw.get_program_link_status(program), "a shader did not compile:\n{log}");
            Ok(shader)
        }
    }

    /// Also makes this the program whose values are set.
    fn location(&self, name: &str) -> Option<glow::UniformLocation> {
        // SAFETY: the context is current, and the program is its own.
        unsafe {
            self.gl.raw().use_program(Some(self.program));
            self.gl.raw().get_uniform_location(self.program, name)
        }
    }
}

impl Drop for Shader {
    fn drop(&mut self) {
        // SAFETY: the context is current, and the program is its own.
        unsafe { self.gl.raw().delete_program(self.program) };
    }
}
