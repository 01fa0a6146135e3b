//! How each kernel is compiled and launched for a given blur. `kernels/blur_tuned.cu` says why.

use common::cudarc::driver::LaunchConfig;
use common::gpu::{Program, cover};
use common::harness::Kernel;

use crate::settings::{Settings, TexelType};

macro_rules! kernel_files {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../../kernels/", $name)))),*] };
}

const SOURCES: [(&str, &str); 2] = kernel_files!("blur_simple.cu", "blur_tuned.cu");
const HEADERS: [(&str, &str); 5] =
    kernel_files!("blur.cuh", "blur_disc.cuh", "blur_rows.cuh", "blur_sums.cuh", "blur_window.cuh");

/// The simple kernel's block is this many threads on a side.
const SIMPLE_SIDE: usize = 16;
/// The tuned kernel takes this many rows at a step.
const ROWS: usize = 8;
/// The most rows of the disc whose sums fit in one thread's registers, upper and lower half.
const LARGEST_BAND: usize = 33;
/// Three of these share a 64-bit sum.
const FIELD_BITS: u32 = 21;
/// Both kernels keep 8 bytes for a pixel in shared memory.
const BYTES_PER_ENTRY: usize = 8;

pub(crate) struct Plan {
    pub(crate) program: Program,
    pub(crate) threads: u32,
    pub(crate) shared_bytes: usize,
    /// Whether the kernel needs a buffer for sums of alpha.
    pub(crate) needs_alpha_sums: bool,
    /// The columns of a block of the tuned kernel.
    columns: Option<usize>,
    radius: usize,
}

impl Plan {
    pub(crate) fn new(kernel: Kernel, settings: Settings, opaque: bool) -> Self {
        let (name, source) = SOURCES[usize::from(kernel == Kernel::Tuned)];
        let program = HEADERS
            .iter()
            .fold(Program::new(name, source), |program, &(name, text)| program.header(name, text))
            .define("FLOAT_TEXELS", settings.texel != TexelType::U8);
        match kernel {
            Kernel::Simple => Self::simple(program, settings.radius, opaque),
            Kernel::Tuned => Self::tuned(program, settings, opaque),
        }
    }

    fn simple(program: Program, radius: usize, opaque: bool) -> Self {
        Self {
            program: program.define("OPAQUE", opaque),
            threads: SIMPLE_SIDE.pow(2) as u32,
            shared_bytes: (SIMPLE_SIDE + 2 * radius).pow(2) * BYTES_PER_ENTRY,
            needs_alpha_sums: false,
            columns: None,
            radius,
        }
    }

    fn tuned(program: Program, settings: Settings, opaque: bool) -> Self {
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

        let program = program
            .define("RADIUS", radius)
            .define("BANDS", bands)
            .define("COLUMNS", columns)
            .define("ROWS", ROWS)
            .define("BLOCKS_PER_SM", blocks_per_sm)
            .define("ROW_ENTRIES", row_entries)
            .define("SHARED_BYTES", shared_bytes)
            .define("PACKED", packed)
            .define("FIELDS_OVERFLOW", fields_overflow);
        let (threads, columns) = (threads as u32, Some(columns));
        Self { program, threads, shared_bytes, needs_alpha_sums: !packed, columns, radius }
    }

    /// The launch, and the kernel's one argument of its own: the simple kernel's radius, or the
    /// height of the tuned kernel's strips. The GPU runs `resident_blocks` at a time.
    pub(crate) fn launch(&self, size: [usize; 2], resident_blocks: usize) -> (LaunchConfig, i32) {
        let shared_mem_bytes = self.shared_bytes as u32;
        let Some(columns) = self.columns else {
            let config = cover(size, [SIMPLE_SIDE as u32; 2]);
            return (LaunchConfig { shared_mem_bytes, ..config }, self.radius as i32);
        };
        // More strips fill the GPU, but each one reads the disc's height before its first output.
        let (across, height, resident_blocks) =
            (size[0].div_ceil(columns), size[1], resident_blocks.max(1));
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
