//! Blurs an image with a disc, and makes its highlights bloom, like a lens out of focus.

mod cpu;
mod expected;
mod fit;
mod gpu;
mod graphics;
mod opengl;
mod plan;
mod scene;
mod settings;
#[cfg(test)]
mod tests;
mod tuned;

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use common::harness::{self, BytesPerTexel, Gpu, Harness, Job, Kernel, Picture, Progress};
use common::harness::{Timed, Verdict, parse_size};
use common::shape::D2;
use common::{Image, Texel, f16};
use display::GraphicsFlags;
use rayon::prelude::*;

use expected::Expected;
use scene::Scene;
use settings::{Settings, TexelType, is_opaque, to_floats};

/// Each pixel is red, green, blue and straight alpha.
type Rgba = Image<[u8; 4]>;

/// Fewer than for the other samples, since one launch can take a long time.
const DEFAULT_REPS: NonZeroU32 = NonZeroU32::new(20).unwrap();

/// Blurs an image with a disc, and makes its highlights bloom, like a lens out of focus.
#[derive(Parser)]
struct Flags {
    /// A PNG, JPEG, BMP, GIF, TIFF, WebP, PNM, TGA or HDR image, or - for standard input
    /// [default: a generated scene]
    #[arg(long, value_name = "FILE", conflicts_with_all = ["size", "scene"])]
    input: Option<PathBuf>,

    /// The width and height of the generated scene
    #[arg(long, value_name = "WxH", default_value = "512x512", value_parser = parse_size::<2>)]
    size: [usize; 2],

    /// What to generate [default: lights, or with OpenGL a 3D scene]
    #[arg(long)]
    scene: Option<Scene>,

    #[command(flatten)]
    settings: Settings,

    /// Do not check the result against the definition
    #[arg(long)]
    no_verify: bool,

    /// For the benchmark: before the blur at --radius, do one at each smaller radius from 1 up
    #[arg(long, hide = true, conflicts_with = "opengl")]
    every_radius: bool,

    #[command(flatten)]
    graphics: GraphicsFlags,
}

fn main() -> ExitCode {
    // The driver starts sooner like this. Leave it out of a port that has several streams.
    // SAFETY: there is no other thread yet.
    unsafe { harness::use_fewer_work_queues() };
    harness::main(run)
}

fn run(flags: Flags, harness: &mut Harness) -> Result<()> {
    flags.graphics.ensure_built("post_process", cfg!(feature = "window"))?;
    if flags.graphics.is_on() {
        return graphics::run(&flags, harness);
    }
    let (input, icc_profile) = load_input(&flags, harness)?;
    if flags.every_radius {
        blur_at_smaller_radii(&flags, harness, &input)?;
    }
    let (size, output) = (input.size(), blur(&flags, harness, &input, flags.settings)?);
    drop(input);
    harness.save(output, |output| Ok(Picture { size, pixels: output.into_texels(), icc_profile }))
}

/// Blurs on the GPU or the CPU, and checks the result.
fn blur(flags: &Flags, harness: &mut Harness, input: &Rgba, settings: Settings) -> Result<Rgba> {
    Progress::stage("working out the expected result", 0);
    let expected = (!flags.no_verify).then(|| Expected::new(input, settings)).transpose()?;
    harness.run(
        Job::new("blur", &input.size(), settings.texel.bytes() + 4).default_reps(DEFAULT_REPS),
        |gpu, kernel| blur_on_gpu(gpu, kernel, input, settings),
        || cpu::blur(input, settings),
        |output| expected.as_ref().map_or_else(Verdict::unchecked, |right| right.check(output)),
    )
}

/// With a process for each radius, most of the benchmark would be the driver starting.
fn blur_at_smaller_radii(flags: &Flags, harness: &mut Harness, input: &Rgba) -> Result<()> {
    let mut smaller =
        (1..flags.settings.radius).map(|radius| Settings { radius, ..flags.settings });
    if let Some(gpu) = harness.gpu() {
        // Each radius has a kernel of its own, so fill the kernel cache on all cores first.
        let opaque = is_opaque(input);
        smaller.clone().par_bridge().try_for_each(|settings| {
            tuned::Blur::new(gpu, settings, opaque, tuned::gathers(settings)).map(drop)
        })?;
    }
    smaller.try_for_each(|settings| blur(flags, harness, input, settings).map(drop))
}

/// Runs the kernel that `--kernel` asks for, on texels of the type that `--texel` asks for.
fn blur_on_gpu(gpu: &Gpu, kernel: Kernel, input: &Rgba, settings: Settings) -> Result<Timed<Rgba>> {
    let opaque = is_opaque(input);
    fit::check(kernel, settings, opaque, gpu.device().shared_bytes_per_block)?;
    Ok(match settings.texel {
        TexelType::U8 => port(kernel)(gpu, input, settings, opaque),
        TexelType::F16 => port(kernel)(gpu, &to_floats(input, f16::from_f32)?, settings, opaque),
        TexelType::F32 => port(kernel)(gpu, &to_floats(input, |float| float)?, settings, opaque),
    }?)
}

type Port<T> = fn(&Gpu, &Image<T>, Settings, bool) -> common::Result<Timed<Rgba>>;

fn port<T: Texel>(kernel: Kernel) -> Port<T> {
    match kernel {
        Kernel::Simple => gpu::blur,
        Kernel::Tuned => tuned::blur,
    }
}

/// The image, and its colour profile if it has one.
fn load_input(flags: &Flags, harness: &mut Harness) -> Result<(Rgba, Option<Vec<u8>>)> {
    let Some(path) = &flags.input else {
        admit(flags, harness, flags.size)?;
        return Ok((flags.scene.unwrap_or(Scene::Lights).draw(flags.size)?, None));
    };
    Progress::stage("reading the image", 0);
    let picture = Picture::read(path, |size| admit(flags, harness, size))?;
    Ok((Image::new(picture.size, picture.pixels)?, picture.icc_profile))
}

fn admit(flags: &Flags, harness: &mut Harness, size: [usize; 2]) -> Result<()> {
    let texel = flags.settings.texel.bytes();
    // The input, the expected image and the results of two kernels, and any copy in floats.
    let host = 16 + if texel > 4 { texel } else { 0 };
    // OpenGL's textures may lie on either side, and so may a copy of each.
    let opengl = if flags.graphics.is_on() { 3 * texel + 14 } else { 0 };
    let device = texel + 4 + tuned::table_bytes(flags.settings) + opengl;
    harness.admit::<D2>(size, BytesPerTexel { host: host + opengl, device })?;
    harness.admit_pitched::<[u8; 4], D2>(size)?;
    harness.admit_picture(size)
}
