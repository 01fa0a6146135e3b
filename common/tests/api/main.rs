//! What the library promises with no GPU.

mod compare;
mod layers;
mod mistakes;
mod model_by_hand;
mod model_limits;
mod symptoms;
mod types;

use std::fmt::Debug;

use common::{Filter, Image, Result, Sampler, Texel};

#[track_caller]
fn assert_says(result: Result<impl Debug>, words: &[&str]) {
    let message = result.unwrap_err().to_string();
    for word in words {
        assert!(message.contains(word), "{word:?} is not in {message:?}");
    }
}

fn row<T: Texel>(texels: &[T]) -> Result<Image<T>> {
    Image::new([texels.len(), 1], texels.to_vec())
}

const LINEAR: Sampler = Sampler::pixels().filter(Filter::Linear);
