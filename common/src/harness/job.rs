//! What a sample tells the harness about its work.

use std::num::NonZeroU32;

/// One piece of work, as the report describes it.
#[derive(Clone, Debug)]
pub struct Job {
    pub(super) name: &'static str,
    pub(super) size: Vec<usize>,
    pub(super) bytes_per_texel: usize,
    pub(super) rate_unit: &'static str,
    pub(super) reps: NonZeroU32,
    pub(super) has_tuned_kernel: bool,
}

impl Job {
    /// Work on `size` texels, for each of which it must read and write `bytes_per_texel` in all.
    pub fn new(name: &'static str, size: &[usize], bytes_per_texel: usize) -> Self {
        let (size, reps) = (size.to_vec(), NonZeroU32::new(100).expect("100 is not 0"));
        Self { name, size, bytes_per_texel, rate_unit: "Mpix/s", reps, has_tuned_kernel: true }
    }

    /// The heading for millions of texels a second, in place of "Mpix/s".
    pub fn rate_unit(self, rate_unit: &'static str) -> Self {
        Self { rate_unit, ..self }
    }

    /// The timed launches when `--reps` is not given, in place of 100.
    pub fn default_reps(self, reps: NonZeroU32) -> Self {
        Self { reps, ..self }
    }

    /// Runs the simple kernel, whatever `--kernel` says.
    pub fn simple_only(self) -> Self {
        Self { has_tuned_kernel: false, ..self }
    }
}

/// The most memory that a sample holds at once, for each texel of its size.
#[derive(Clone, Copy, Debug)]
pub struct BytesPerTexel {
    /// On the host.
    pub host: usize,
    /// On the GPU.
    pub device: usize,
}
