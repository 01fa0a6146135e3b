//! What the card is, and what it holds.

mod array;
mod buffer;
pub(crate) mod card;
mod heap;
mod memory;
mod texture;

pub(crate) use array::{Array, format};
pub(crate) use buffer::Buffer;
pub(crate) use memory::{Allocation, Memory, Origin, describe_miss};
pub(crate) use texture::Texture;
