use common::{Pitched2D, Surface};

fn write(rows: &Pitched2D<f32>) {
    let _ = Surface::<f32>::new(rows);
}

fn main() {}
