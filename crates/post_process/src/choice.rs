//! Whichever kernel `--kernel` asks for, and a timed run of it on an image from the host.

use anyhow::{Result, ensure};
use common::harness::{Gpu, Kernel, Timed, Unfit};
use common::{Array2D, Image, Pitched2D, Sampler, Storage, Texel, Texture, f16};

use crate::settings::{Settings, TexelType, is_opaque, to_floats};
use crate::{Rgba, gpu, tuned};

/// The blur of an opaque image is opaque, so there a pixel that is still this fails the check.
pub(crate) const UNWRITTEN: [u8; 4] = [255, 0, 255, 0];

/// A kernel that is compiled for its settings, to be launched many times.
pub(crate) enum Blur {
    Simple(gpu::Blur),
    Tuned(Box<tuned::Blur>),
}

impl Blur {
    pub(crate) fn new(gpu: &Gpu, kernel: Kernel, settings: Settings, opaque: bool) -> Result<Self> {
        check_fit(kernel, settings, opaque, gpu.device().shared_bytes_per_block)?;
        Ok(match kernel {
            Kernel::Simple => Self::Simple(gpu::Blur::new(gpu, settings, opaque)?),
            Kernel::Tuned => Self::Tuned(Box::new(tuned::Blur::new(gpu, settings, opaque)?)),
        })
    }

    /// Blurs `image`, which must clamp, on the stream of `output`.
    pub(crate) fn launch<T>(
        &self,
        image: &Texture<T>,
        output: &Pitched2D<[u8; 4]>,
    ) -> common::Result<()> {
        match self {
            Self::Simple(blur) => blur.launch(image, output),
            Self::Tuned(blur) => blur.launch(image, output),
        }
    }

    fn time<T: Texel>(&self, gpu: &Gpu, input: &Image<T>) -> Result<Timed<Rgba>> {
        // Pixel coordinates clamp, so the kernels can read past the edges.
        let texture = Texture::new(&Array2D::from_host(gpu.stream(), input)?, Sampler::pixels())?;
        let output = Pitched2D::filled(gpu.stream(), input.size(), UNWRITTEN)?;
        let microseconds = gpu.time(|| self.launch(&texture, &output))?;
        Ok(Timed { output: output.download()?, microseconds })
    }
}

/// Refuses a kernel that needs more than `limit` bytes of shared memory.
pub(crate) fn check_fit(
    kernel: Kernel,
    settings: Settings,
    opaque: bool,
    limit: usize,
) -> Result<()> {
    let [simple, tuned] =
        [gpu::shared_bytes(settings.radius) as usize, tuned::shared_bytes(settings, opaque)];
    let needed = if kernel == Kernel::Simple { simple } else { tuned };
    let other = if simple.min(tuned) <= limit { ", or the other kernel" } else { "" };
    ensure!(
        needed <= limit,
        Unfit(format!(
            "at radius {} the {kernel} kernel needs {needed} bytes of shared memory, and this \
                 GPU has {limit}: use a smaller radius{other}",
            settings.radius
        ))
    );
    Ok(())
}

pub(crate) fn blur(
    gpu: &Gpu,
    kernel: Kernel,
    input: &Rgba,
    settings: Settings,
) -> Result<Timed<Rgba>> {
    let blur = Blur::new(gpu, kernel, settings, is_opaque(input))?;
    match settings.texel {
        TexelType::U8 => blur.time(gpu, input),
        TexelType::F16 => blur.time(gpu, &to_floats(input, f16::from_f32)?),
        TexelType::F32 => blur.time(gpu, &to_floats(input, |channel| channel)?),
    }
}
