//! The right answer, built up from one row for each slice.

use common::Result;

use crate::Volume;

pub(crate) fn volume(size @ [width, height, depth]: [usize; 3]) -> Result<Volume> {
    let mut volume = Volume::zeros(size)?;
    let slices = volume.texels_mut().chunks_mut(width * height);
    for ((slice, green), red) in slices.zip(gradient(depth)).zip([0, 255].into_iter().cycle()) {
        let row: Vec<[u8; 4]> = gradient(width).map(|blue| [blue, green, red, 255]).collect();
        slice.chunks_mut(width).for_each(|target| target.copy_from_slice(&row));
    }
    Ok(volume)
}

fn gradient(length: usize) -> impl Iterator<Item = u8> {
    (0..length).map(move |i| (255 * i).checked_div(length - 1).unwrap_or(0) as u8)
}
