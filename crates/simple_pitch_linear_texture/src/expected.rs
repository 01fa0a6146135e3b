//! The right answer, by integer arithmetic alone.

use common::harness::{parallel_image, ramp_value};
use common::{Image, Result};

pub(crate) fn shifted_ramp(size: [usize; 2], shift: [i64; 2]) -> Result<Image<f32>> {
    let sources = |axis: usize| -> Vec<usize> {
        let source = |i| (i as i128 + i128::from(shift[axis])).rem_euclid(size[axis] as i128);
        (0..size[axis]).map(|i| source(i) as usize).collect()
    };
    let (columns, rows) = (sources(0), sources(1));
    parallel_image(size, |[x, y]| ramp_value(rows[y] * size[0] + columns[x]))
}
