//! What OpenGL draws for the blur to work on.

use anyhow::Result;
use display::{Canvas, Gl, GlTexture, Shader};

use super::pixel::Pixel;
use crate::Rgba;

/// The squares along the knot's tube, and around it.
const LENGTH: u16 = 192;
const GIRTH: u16 = 20;
/// However it turns, the knot stays within this much of the frame's shorter side.
const KNOT_SHARE: f32 = 0.82;
const LAMPS: u16 = 420;

pub(super) enum Drawing<T> {
    /// A glossy knot that tumbles among small lamps.
    World {
        knot: Shader,
        lamps: Shader,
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
        let in_world = |squares: u16, source| {
            let world = include_str!("../../shaders/world.glsl");
            let source = format!("const int LENGTH = {LENGTH}, GIRTH = {GIRTH};\n{world}{source}");
            Shader::for_triangles(gl, 2 * squares, &source)
        };
        let knot = in_world(LENGTH * GIRTH, include_str!("../../shaders/knot.glsl"))?;
        let lamps = in_world(LAMPS, include_str!("../../shaders/lamps.glsl"))?;
        let sky = Shader::for_each_pixel(gl, include_str!("../../shaders/sky.glsl"))?;
        Ok(Self::World { knot, lamps, sky })
    }

    pub(super) fn draw(&self, canvas: &Canvas<T>, seconds: f32) -> Result<()> {
        match self {
            Self::Picture { picture, copy } => canvas.draw(copy.read("picture", 0, picture)),
            Self::World { knot, lamps, sky } => {
                let [width, height] = canvas.size().map(|length| length as f32);
                for shader in [knot, lamps] {
                    shader.set("time", [seconds]).set("aspect", [width / height]);
                }
                // From back to front. A datacentre GPU draws slowly, so no pixel is cleared first.
                canvas.draw(sky)?;
                canvas.draw(lamps)?;
                canvas.draw_solid(knot, KNOT_SHARE)
            }
        }
    }
}
