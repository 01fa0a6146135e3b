//! The driver's texture and surface objects, with the rules for making them.
//!
//! An object shares its storage, so the memory outlives it. Dropping one waits for the device,
//! destroys the object, and only then lets go of the storage.

use std::{mem, ptr};

use cudarc::driver::{LaunchArgs, PushKernelArg, sys};

use super::descriptor;
use crate::description::{Placement, Result, Sampler};
use crate::gpu::Check;
use crate::memory::{Limits, Place, UntypedStorage, wait_until_unused};

#[derive(Debug)]
pub(super) struct Object {
    pub(super) handle: u64,
    destroy: unsafe fn(u64) -> sys::CUresult,
    storage: UntypedStorage,
}

impl Object {
    fn texture(storage: &UntypedStorage, sampler: Sampler) -> Result<Self> {
        let (layout, context) = (storage.layout, storage.stream().context());
        sampler.check(&layout)?;
        // An array had to meet its limits to exist. Plain memory meets a texture's only now.
        if let Place::Memory { address, pitch } = storage.place {
            let limits = Limits::of(context);
            limits.check_texture_base(address)?;
            if layout.placement == Placement::Linear {
                let width = Limits::linear_width(context, layout.format)?;
                layout
                    .check_limits([width, 1, 1], "a texture over linear memory on this device")?;
            } else {
                limits.check_pitched_texture(&layout, pitch)?;
            }
        }
        context.bind_to_thread().check("cuCtxSetCurrent")?;
        let resource = descriptor::resource(storage);
        let sampling = descriptor::sampling(&sampler, &layout);
        let mut handle = 0;
        // SAFETY: the context is current, and the resource is storage that the object keeps alive.
        unsafe { sys::cuTexObjectCreate(&mut handle, &resource, &sampling, ptr::null()) }
            .check(format_args!("making a texture over {layout}: cuTexObjectCreate"))?;
        Ok(Self { handle, destroy: sys::cuTexObjectDestroy, storage: storage.share() })
    }

    pub(super) fn surface(storage: &UntypedStorage) -> Result<Self> {
        let (layout, context) = (storage.layout, storage.stream().context());
        Limits::of(context).check_surface(&layout)?;
        if !storage.allows_surfaces()? {
            let fix = "its owner must make or register it with the surface load/store flag";
            return Err(layout.unsupported("a surface", fix));
        }
        context.bind_to_thread().check("cuCtxSetCurrent")?;
        let mut handle = 0;
        // SAFETY: the context is current, and the resource is storage that the object keeps alive.
        unsafe { sys::cuSurfObjectCreate(&mut handle, &descriptor::resource(storage)) }
            .check(format_args!("making a surface over {layout}: cuSurfObjectCreate"))?;
        Ok(Self { handle, destroy: sys::cuSurfObjectDestroy, storage: storage.share() })
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        let stream = self.storage.stream();
        if !wait_until_unused(stream) {
            return mem::forget(self.storage.share());
        }
        // SAFETY: `destroy` goes with this handle, which is alive, and no work is in flight.
        stream.context().record_err(unsafe { (self.destroy)(self.handle) }.result());
    }
}

/// A [`Texture`](crate::Texture) over [`UntypedStorage`].
#[derive(Debug)]
pub struct UntypedTexture(Object);

impl UntypedTexture {
    /// A texture that reads `storage` as `sampler` says.
    pub fn new(storage: &UntypedStorage, sampler: Sampler) -> Result<Self> {
        Object::texture(storage, sampler).map(Self)
    }

    /// The raw handle, valid while `self` is alive.
    pub fn cu_tex_object(&self) -> sys::CUtexObject {
        self.0.handle
    }
}

// SAFETY: the argument is a handle that lives in the texture, which the builder borrows.
unsafe impl<'a> PushKernelArg<&'a UntypedTexture> for LaunchArgs<'a> {
    fn arg(&mut self, texture: &'a UntypedTexture) -> &mut Self {
        self.arg(&texture.0.handle)
    }
}
