//! How the tuned kernel is compiled and launched for a given blur. `kernels/blur_tuned.cu` says why.

use common::cudarc::driver::LaunchConfig;
use common::gpu::Program;
use common::harness::kernel_file;

use crate::settings::{Settings, TexelType};

/// The tuned kernel takes this many rows at a step.
const ROWS: usize = 8;
/// The most rows of the disc whose sums fit in one thread's registers, upper and lower half.
const LARGEST_BAND: usize = 33;
/// Three of these share a 64-bit sum.
const FIELD_BITS: u32 = 21;
/// The kernel keeps 8 bytes for a pixel in shared memory.
const BYTES_PER_ENTRY: usize = 8;

pub(crate) struct Plan {
    pub(crate) program: Program,
    pub(crate) threads: u32,
    pub(crate) shared_bytes: usize,
    /// Whether the kernel needs a buffer for sums of alpha.
    pub(crate) needs_alpha_sums: bool,
    /// The columns of a block of the tuned kernel.
    columns: usize,
    radius: usize,
}

impl Plan {
    pub(crate) fn new(settings: Settings, opaque: bool) -> Self {
        let radius = settings.radius;
        let bands = (radius / LARGEST_BAND + 1).next_power_of_two();
        // An SM has 64K registers. A larger disc needs more for each thread, so fewer threads fit.
        let (columns, blocks_per_sm) = match (radius, bands) {
            (0..=4, _) => (64, 8),
            (5..=16, _) => (128, 3),
            (_, 1) => (128, 2),
            _ => (256 / bands, 1),
        };
        let threads = columns * bands;

        // As in kernels/blur_rows.cuh. The last 8 put rows that share a warp on different banks.
        let lanes = threads / ROWS;
        let run = (columns + 2 * radius).div_ceil(lanes) | 1;
        let row_entries = (lanes * run - 7).next_multiple_of(16) + 8;
        let mailbox_entries = (bands - 1) * 2 * ROWS * columns;
        let shared_bytes = (ROWS * row_entries + mailbox_entries) * BYTES_PER_ENTRY;

        // From one row to the next a sum changes by at most this, up or down.
        let largest_change = (2 * radius + 1) * settings.largest_value();
        let packed = opaque && largest_change < 1 << (FIELD_BITS - 1);
        let fields_overflow = settings.area() * settings.largest_value() >= 1 << FIELD_BITS;

        let program = kernel_file!(
            "blur_tuned.cu",
            "blur.cuh",
            "blur_disc.cuh",
            "blur_rows.cuh",
            "blur_sums.cuh",
            "blur_window.cuh"
        )
        .define("FLOAT_TEXELS", settings.texel != TexelType::U8)
        .define("RADIUS", radius)
        .define("BANDS", bands)
        .define("COLUMNS", columns)
        .define("ROWS", ROWS)
        .define("BLOCKS_PER_SM", blocks_per_sm)
        .define("ROW_ENTRIES", row_entries)
        .define("SHARED_BYTES", shared_bytes)
        .define("PACKED", packed)
        .define("FIELDS_OVERFLOW", fields_overflow);
        let threads = threads as u32;
        Self { program, threads, shared_bytes, needs_alpha_sums: !packed, columns, radius }
    }

    /// The launch, and the height of its strips. The GPU runs `resident_blocks` at a time.
    pub(crate) fn launch(&self, size: [usize; 2], resident_blocks: usize) -> (LaunchConfig, i32) {
        let shared_mem_bytes = self.shared_bytes as u32;
        // More strips fill the GPU, but each one reads the disc's height before its first output.
        let (across, height, resident_blocks) =
            (size[0].div_ceil(self.columns), size[1], resident_blocks.max(1));
        let cost = |&strips: &usize| {
            let waves = (across * strips).div_ceil(resident_blocks);
            waves * (height.div_ceil(strips) + 2 * self.radius + ROWS).next_multiple_of(ROWS)
        };
        let strips = (1..=height.min(resident_blocks)).min_by_key(cost).unwrap_or(1);
        let strip_height = height.div_ceil(strips);
        let grid_dim = (across as u32, height.div_ceil(strip_height) as u32, 1);
        let config = LaunchConfig { grid_dim, block_dim: (self.threads, 1, 1), shared_mem_bytes };
        (config, strip_height as i32)
    }
}
