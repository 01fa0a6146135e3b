fn rgb<T: common::Texel>() {}

const _: fn() = rgb::<[u8; 3]>;

fn main() {}
