//! One image that is both wgpu's texture and CUDA's array.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use common::Result;
use common::cudarc::driver::CudaStream;
use common::graphics::external::{Allocation, Binding, ExternalMemory};
use common::untyped::UntypedStorage;
use wgpu::hal::api::Vulkan;
use wgpu::hal::vulkan::TextureMemory;
use wgpu::{TextureDescriptor, TextureUsages, TextureUses};

use crate::device::Device;
use crate::formats::name_of;
use crate::image::Image;
use crate::{commands, layout_of};

/// A [`wgpu::Texture`] that [`Interop::map`](crate::Interop::map) can lend to CUDA.
///
/// Keep it from frame to frame: making one is slow, and its drop waits for all of CUDA's work. Its
/// views and clones stay valid for wgpu after that, and the last of them frees the memory.
///
/// wgpu cannot clear a texture that it did not allocate. So use a render pass in place of
/// `clear_texture`, and do not read the texture after a pass that ends in `StoreOp::Discard`.
pub struct SharedTexture {
    // These drop in order: CUDA lets go first, and `texture` keeps the device alive for `image`.
    pub(crate) storage: UntypedStorage,
    pub(crate) image: Arc<Image>,
    pub(crate) texture: wgpu::Texture,
    pub(crate) device: wgpu::Device,
    pub(crate) name: String,
}

impl SharedTexture {
    pub(crate) fn new(
        device: &Device,
        stream: &Arc<CudaStream>,
        descriptor: &TextureDescriptor,
    ) -> Result<Self> {
        let layout = layout_of(descriptor)?;
        let (image, fd) = Image::new(device, descriptor)?;
        let is_color_attachment = descriptor.usage.contains(TextureUsages::RENDER_ATTACHMENT);
        // SAFETY: the image and the layout come from one descriptor, and only `map` lends it out.
        let storage = unsafe {
            ExternalMemory::import(stream, fd, image.bytes, Allocation::Dedicated)?
                .untyped(layout, Binding { offset: 0, is_color_attachment })
        }?;
        let image = Arc::new(image);
        // SAFETY: the image comes from this descriptor, and is cleared before anyone else has it.
        let texture = unsafe { wrap(device, image.clone(), descriptor) };
        let name = name_of(descriptor);
        let shared = Self { storage, image, texture, device: device.wgpu.clone(), name };
        commands::clear(device, &shared)?;
        Ok(shared)
    }

    pub(crate) fn is_destroyed(&self) -> bool {
        // SAFETY: nothing is done with it.
        unsafe { self.texture.as_hal::<Vulkan>() }.is_none()
    }
}

/// # Safety
/// `image` must be as `descriptor` says, and be cleared before it is read.
unsafe fn wrap(
    device: &Device,
    image: Arc<Image>,
    descriptor: &TextureDescriptor,
) -> wgpu::Texture {
    // Of these, wrapping takes only the label, the size and the format.
    let hal_descriptor = wgpu::hal::TextureDescriptor {
        label: descriptor.label,
        size: descriptor.size,
        mip_level_count: descriptor.mip_level_count,
        sample_count: 1,
        dimension: descriptor.dimension,
        format: descriptor.format,
        usage: TextureUses::empty(),
        memory_flags: wgpu::hal::MemoryFlags::empty(),
        texture_binding_view_dimension: None,
        view_formats: Vec::new(),
    };
    let (raw, let_go) = (image.raw, Box::new(move || drop(image)));
    // SAFETY: the caller vouches for the image, which lives until wgpu lets go of it.
    unsafe {
        let hal = device.hal().texture_from_raw(
            raw,
            &hal_descriptor,
            Some(let_go),
            TextureMemory::External,
        );
        device.wgpu.create_texture_from_hal::<Vulkan>(
            hal,
            descriptor,
            TextureUses::UNINITIALIZED,
            true,
        )
    }
}

impl Deref for SharedTexture {
    type Target = wgpu::Texture;

    fn deref(&self) -> &wgpu::Texture {
        &self.texture
    }
}

impl fmt::Debug for SharedTexture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SharedTexture({}, {})", self.name, self.storage.layout())
    }
}
