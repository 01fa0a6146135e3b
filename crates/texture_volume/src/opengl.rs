//! The same painting, into a 3D texture that OpenGL owns: register it once, and map it each frame.

use common::cudarc::driver::CudaStream;
use common::graphics::{self, GlObject, GlResource};
use common::{Array3D, Pitched3D, Result, Storage};

/// Registering is slow, so it is done once. It takes only the name of OpenGL's texture.
pub(crate) fn register(stream: &CudaStream, name: u32) -> Result<GlResource> {
    GlResource::register(stream, GlObject::Texture3D(name))
}

/// Paints `volume` with `launch`, which is that of either kernel, and hands the result to OpenGL.
pub(crate) fn paint(
    texture: &mut GlResource,
    volume: &Pitched3D<[u8; 4]>,
    launch: impl FnOnce(&Pitched3D<[u8; 4]>) -> Result<()>,
) -> Result<()> {
    // An array has no address, so the kernel paints pitched memory. That is CUDA's own, so OpenGL
    // may go on drawing with the texture meanwhile.
    launch(volume)?;

    // The map orders the two APIs: the copy starts once OpenGL has finished with the old texels,
    // and OpenGL's next draw sees the new ones.
    graphics::map(volume.stream(), [texture], |[texture]| {
        // Until this closure ends, it is an ordinary array. A wrong texel type is an error.
        let array: Array3D<[u8; 4]> = texture.array()?;

        // This copy stays on the GPU.
        array.copy_from(volume)
    })
}
