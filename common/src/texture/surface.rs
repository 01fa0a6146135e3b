//! Surfaces: how a kernel writes to an array.

use std::marker::PhantomData;

use cudarc::driver::{LaunchArgs, PushKernelArg, sys};

use super::object::Object;
use crate::description::shape::{D2, Shape};
use crate::description::{Result, Texel};
use crate::gpu::ordering::Access;
use crate::gpu::{Call, Kind, Pass};
use crate::memory::{Array, Wrapper};

/// A read-write view of an array of any shape. In a kernel it is a `cudaSurfaceObject_t`.
///
/// It keeps its array alive, like an `Arc`. It does not filter or convert, and in `surf2Dwrite`
/// and its relatives **x counts bytes**, not texels.
#[derive(Debug)]
pub struct Surface<T, S = D2>(Object, PhantomData<(T, S)>);

impl<T: Texel, S: Shape> Surface<T, S> {
    /// A surface over `array`, which may be one level of a mip chain.
    pub fn new(array: &Array<T, S>) -> Result<Self> {
        Ok(Self(Object::surface(array.untyped())?, PhantomData))
    }

    /// The raw handle, valid while `self` is alive. From now on, the drop waits for the whole device.
    pub fn cu_surf_object(&self) -> sys::CUsurfObject {
        *self.0.exposed_handle()
    }
}

impl<T, S> Pass for &Surface<T, S> {
    fn kind(&self) -> Kind {
        Kind::Handle("surface")
    }

    fn pass<'a>(&'a mut self, call: &mut Call<'a>) {
        self.0.pass(call, Access::Write);
    }
}

// SAFETY: the argument is a handle that lives in the surface, which the builder borrows.
unsafe impl<'a, T, S> PushKernelArg<&'a Surface<T, S>> for LaunchArgs<'a> {
    fn arg(&mut self, surface: &'a Surface<T, S>) -> &mut Self {
        self.arg(surface.0.exposed_handle())
    }
}
