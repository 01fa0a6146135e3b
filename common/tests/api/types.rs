//! What the compiler must allow. `scripts/tests/outside/misuse` has what it must refuse.

use common::shape::D2;
use common::*;

const _: () = {
    const fn crosses_threads<T: Send + Sync>() {}
    crosses_threads::<(Image<f32>, Sampler, Error)>();
    crosses_threads::<(Linear<f32>, Pitched<f32, D2>, Array<f32, D2>, Mipmapped<f32>)>();
    crosses_threads::<(Texture<f32>, Surface<f32>, PinnedImage<f32>, gpu::CheckedKernel)>();
    crosses_threads::<(model::Texture<f32>, model::LinearTexture<f32>)>();
};
