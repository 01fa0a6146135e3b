//! The rules that the compiler holds.

use common::shape::D2;
use common::*;

#[test]
fn misuse_does_not_compile() {
    trybuild::TestCases::new().compile_fail("tests/api/compile_fail/*.rs");
}

const _: () = {
    const fn crosses_threads<T: Send + Sync>() {}
    crosses_threads::<(Image<f32>, Sampler, Error)>();
    crosses_threads::<(Linear<f32>, Pitched<f32, D2>, Array<f32, D2>, Mipmapped<f32>)>();
    crosses_threads::<(Texture<f32>, Surface<f32>, PinnedImage<f32>, gpu::CheckedKernel)>();
    crosses_threads::<(model::Texture<f32>, model::LinearTexture<f32>)>();
};
