//! Device memory that knows its texel type and shape, and frees itself.
//!
//! [`UntypedStorage`] holds the rules and makes the driver calls. The typed kinds wrap it.

mod allocation;
mod array;
mod borrowed;
mod copy;
mod limits;
mod linear;
mod mipmapped;
mod pages;
mod pitched;
mod storage;
mod untyped;

pub(crate) use allocation::{Place, array_format, wait_until_unused};
pub use array::{
    Array, Array1D, Array2D, Array3D, Cubemap, LayeredArray1D, LayeredArray2D, LayeredCubemap,
};
pub(crate) use limits::Limits;
pub use linear::Linear;
pub use mipmapped::Mipmapped;
pub use pitched::{Pitched, Pitched2D, Pitched3D};
pub use storage::Storage;
pub(crate) use storage::Wrapper;
pub use untyped::UntypedStorage;
