//! What OpenGL draws for the blur to work on.

use anyhow::Result;
use display::{Canvas, Gl, GlTexture, Shader};

use super::pixel::Pixel;
use crate::Rgba;

/// The squares along the knot's tube, and around it.
const LENGTH: u16 = 192;
const GIRTH: u16 = 20;
const LAMPS: u16 = 420;

pub(super) enum Drawing<T> {
    /// A glossy knot that tumbles among small lamps.
    World {
        solids: [Shader; 2],
        sky: Shader,
    },
    Picture {
        picture: GlTexture<T>,
        copy: Shader,
    },
}

impl<T: Pixel> Drawing<T> {
    pub(super) fn new(gl: &Gl, picture: Option<&Rgba>) -> Result<Self> {
        if let Some(picture) = picture {
            // Shaders may round to f16 either way, so the host converts, as in the plain run.
            let picture = GlTexture::from_host(gl, &T::from_bytes(picture)?)?;
            let copy = Shader::for_each_pixel(gl, include_str!("../../shaders/picture.glsl"))?;
            return Ok(Self::Picture { picture, copy });
        }
        let solid = |squares: u16, source| {
            let world = include_str!("../../shaders/world.glsl");
            let source = format!("const int LENGTH = {LENGTH}, GIRTH = {GIRTH};\n{world}{source}");
            Shader::for_triangles(gl, 2 * squares, &source)
        };
        let knot = solid(LENGTH * GIRTH, include_str!("../../shaders/knot.glsl"))?;
        let lamps = solid(LAMPS, include_str!("../../shaders/lamps.glsl"))?;
        let sky = Shader::for_each_pixel(gl, include_str!("../../shaders/sky.glsl"))?;
        Ok(Self::World { solids: [knot, lamps], sky })
    }

    pub(super) fn draw(&self, canvas: &Canvas<T>, seconds: f32) -> Result<()> {
        match self {
            Self::Picture { picture, copy } => canvas.draw(copy.read("picture", 0, picture)),
            Self::World { solids, sky } => {
                let [width, height] = canvas.size().map(|length| length as f32);
                canvas.clear_depth();
                canvas.draw(sky)?;
                solids.iter().try_for_each(|solid| {
                    canvas.draw(solid.set("time", [seconds]).set("aspect", [width / height]))
                })
            }
        }
    }
}
