use common::shape::Layered2D;
use common::{Array3D, Image, Storage};

fn upload(volume: &Array3D<f32>, layers: &Image<f32, Layered2D>, texel: u32) {
    let _ = volume.upload(layers);
    let _ = volume.fill(texel);
}

fn main() {}
