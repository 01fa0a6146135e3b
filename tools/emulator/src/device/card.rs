//! The card that the emulator plays: a small one of compute capability 7.5, with its limits.

use crate::machine::Shape;
use crate::program::Program;

/// `Device::is_emulator` goes by its start.
pub(crate) const NAME: &str = "CUDA emulator on the CPU";
pub(crate) const ARCHITECTURE: u32 = 75;
pub(crate) const MULTIPROCESSORS: u32 = 14;
pub(crate) const THREADS_PER_BLOCK: u32 = 1024;
pub(crate) const THREADS_PER_MULTIPROCESSOR: u32 = 1024;
const BLOCKS_PER_MULTIPROCESSOR: u32 = 16;
pub(crate) const LARGEST_BLOCK: [u32; 3] = [1024, 1024, 64];
pub(crate) const LARGEST_GRID: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];

pub(crate) const MEMORY_BYTES: usize = 4 << 30;
pub(crate) const SHARED_BYTES: usize = 64 << 10;
/// A kernel has to ask for more than this.
pub(crate) const STATIC_SHARED_BYTES: usize = 48 << 10;
pub(crate) const CONSTANT_BYTES: usize = 64 << 10;
pub(crate) const LOCAL_BYTES: usize = 512 << 10;
pub(crate) const ALIGNMENT: usize = 512;
pub(crate) const PITCH_ALIGNMENT: usize = 32;
pub(crate) const LINEAR_TEXELS: usize = 1 << 28;
/// The width, height and pitch of a texture over pitched memory.
pub(crate) const LARGEST_PITCHED: [usize; 3] = [131_072, 65_000, 2_097_120];

/// A `CUdevice_attribute`, by its number. Those not listed are features that the card lacks.
pub(crate) fn attribute(number: u32) -> usize {
    let at = |first: u32| (number - first) as usize;
    match number {
        1 => THREADS_PER_BLOCK as usize,
        2..=4 => LARGEST_BLOCK[at(2)] as usize,
        5..=7 => LARGEST_GRID[at(5)] as usize,
        8 => STATIC_SHARED_BYTES,
        9 => CONSTANT_BYTES,
        10 => 32,                // warp size
        11 => i32::MAX as usize, // pitch of a copy
        12 | 82 => 65_536,       // registers
        13 | 36 => 1_000_000,    // clocks, in kHz
        14 | 30 => ALIGNMENT,
        16 => MULTIPROCESSORS as usize,
        37 => 128,     // memory bus
        38 => 1 << 20, // L2 cache
        39 => THREADS_PER_MULTIPROCESSOR as usize,
        51 => PITCH_ALIGNMENT,
        75 => ARCHITECTURE as usize / 10,
        76 => ARCHITECTURE as usize % 10,
        81 | 97 => SHARED_BYTES,
        106 => BLOCKS_PER_MULTIPROCESSOR as usize,
        // Mapped host memory, unified addresses, gather, managed memory, cooperative launches and
        // stream-ordered allocation.
        19 | 41 | 44 | 83 | 95 | 115 => 1,

        // The largest textures and surfaces.
        21 | 22 | 56 => 131_072,
        23 | 57 => 65_536,
        24..=26 | 58..=60 => 16_384,
        47 | 48 => 8192,
        27 | 28 | 42 | 45 | 46 | 49 | 52 | 53 | 55 | 61 | 63 | 64 | 66 | 67 | 73 | 74 | 77 => {
            32_768
        }
        29 | 43 | 62 | 65 => 2048,
        54 | 68 => 2046,
        69 => LINEAR_TEXELS,
        70..=72 => LARGEST_PITCHED[at(70)],
        _ => 0,
    }
}

/// How many blocks fit one multiprocessor. Registers are not counted: only an assembler knows them.
pub(crate) fn resident_blocks(program: &Program, shape: &Shape) -> u32 {
    let shared = program.shared.iter().sum::<usize>() + shape.shared_bytes as usize;
    let by_shared = SHARED_BYTES / shared.next_multiple_of(256).max(1);
    let by_threads = THREADS_PER_MULTIPROCESSOR / shape.threads().next_multiple_of(32).max(32);
    BLOCKS_PER_MULTIPROCESSOR.min(by_threads).min(by_shared as u32)
}
