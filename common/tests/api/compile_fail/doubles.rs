fn texel<T: common::Texel>() {}

const _: fn() = texel::<f64>;

fn main() {}
