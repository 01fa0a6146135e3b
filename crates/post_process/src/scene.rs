//! The generated inputs. All are seeded.

use clap::ValueEnum;
use common::Result;
use common::harness::parallel_image;
use fastrand::Rng;

use crate::Rgba;

/// Each is just over the default threshold, and no whiter than it has to be.
const LAMPS: [[u8; 4]; 5] = [
    [255, 225, 140, 255],
    [255, 235, 190, 255],
    [140, 220, 255, 255],
    [255, 160, 205, 255],
    [170, 255, 195, 255],
];

/// The scene is a grid of cells this wide, each with at most one lamp.
const CELL: usize = 26;

#[derive(Clone, Copy, Debug, ValueEnum)]
pub(crate) enum Scene {
    /// A town at night, with small bright lights
    Lights,
    /// Random pixels
    Noise,
    /// Random pixels with random alpha
    Translucent,
}

impl Scene {
    pub(crate) fn draw(self, size: [usize; 2]) -> Result<Rgba> {
        parallel_image(size, |[x, y]| match self {
            Self::Lights => town(x, y, size),
            Self::Noise => (random_at(x, y).u32(..) | 0xFF00_0000).to_le_bytes(),
            Self::Translucent => random_at(x, y).u32(..).to_le_bytes(),
        })
    }
}

fn random_at(x: usize, y: usize) -> Rng {
    Rng::with_seed(Rng::with_seed((y as u64) << 32 | x as u64).u64(..))
}

fn town(x: usize, y: usize, [_, height]: [usize; 2]) -> [u8; 4] {
    let mut house = random_at(x / (2 * CELL), usize::MAX);
    let roof = height * usize::from(house.u8(30..70)) / 100;

    let mut cell = random_at(x / CELL, y / CELL);
    let is_in_town = y / CELL * CELL >= roof;
    let (chance, radius) = if is_in_town { (60, cell.u8(2..=3)) } else { (14, cell.u8(1..=2)) };
    let [dx, dy] = [x, y].map(|i| (i % CELL).abs_diff(cell.u8(4..CELL as u8 - 4).into()));
    if cell.u8(..100) < chance && dx * dx + dy * dy <= usize::from(radius * radius) {
        return LAMPS[usize::from(cell.u8(..LAMPS.len() as u8))];
    }
    if y >= roof {
        let shade = house.u8(6..22);
        return [shade, shade, shade + 8, 255];
    }
    let dusk = |top: usize, horizon: usize| (top + (horizon - top) * y / height) as u8;
    [dusk(4, 130), dusk(8, 60), dusk(36, 120), 255]
}
