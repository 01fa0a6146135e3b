//! A wgpu device, paired with the CUDA context on its GPU.

use std::fmt;
use std::sync::Arc;

use common::Result;
use common::cudarc::driver::CudaContext;
use common::graphics::external::device_with_uuid;

use crate::SharedTexture;
use crate::device::Device;
use crate::timeline::Timeline;

/// Makes textures that a wgpu device shares with CUDA, and passes them to and fro.
pub struct Interop {
    pub(crate) timeline: Option<Timeline>,
    pub(crate) device: Device,
    context: Arc<CudaContext>,
}

impl Interop {
    /// Opens CUDA on the GPU that `device` is on. Another backend than Vulkan, or another vendor's
    /// adapter, is an error.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Self> {
        let device = Device::new(device, queue)?;
        let context = device_with_uuid(device.uuid())?.open()?;
        let timeline =
            device.exports_semaphores.then(|| Timeline::new(&device, &context.default_stream()));
        Ok(Self { timeline: timeline.transpose()?, device, context })
    }

    /// The GPU's primary context, which is also the one that `CudaContext::new` gives for it.
    pub fn context(&self) -> &Arc<CudaContext> {
        &self.context
    }

    /// Whether [`map`](Self::map) orders the two APIs on the GPU, and not by waiting on the host.
    pub fn uses_semaphores(&self) -> bool {
        self.timeline.is_some()
    }

    /// [`wgpu::Device::create_texture`], for a texture of zeros that CUDA can use too.
    /// [`layout_of`](crate::layout_of) says which textures it can, and as what.
    pub fn create_texture(&self, descriptor: &wgpu::TextureDescriptor) -> Result<SharedTexture> {
        SharedTexture::new(&self.device, &self.context.default_stream(), descriptor)
    }
}

impl fmt::Debug for Interop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Interop({}, CUDA device {})", self.device, self.context.ordinal())
    }
}
