//! Which of wgpu's textures CUDA can use, and as what.

use common::Result;
use common::shape::ShapeKind;
use common::untyped::{Format, Layout, Placement, Scalar};
use wgpu::{TextureDescriptor, TextureDimension, TextureFormat, TextureUsages};

use crate::refusal;

/// What CUDA sees of such a texture, or why it cannot be shared. This needs no device.
///
/// | wgpu | CUDA |
/// |---|---|
/// | `R`, `Rg`, `Rgba`, `Bgra` | 1, 2 or 4 channels, in that order in memory |
/// | `Unorm`, `UnormSrgb`, `Uint` | `u8`, `u16` or `u32` |
/// | `Snorm`, `Sint` | `i8`, `i16` or `i32` |
/// | `Float` | `f16` or `f32` |
/// | 1D, 2D, 3D | the same shape |
/// | 2D with several layers, cubemaps included | layered 2D |
///
/// Packed, compressed, depth, multisampled and transient textures cannot be shared.
pub fn layout_of(descriptor: &TextureDescriptor) -> Result<Layout> {
    let refuse = |problem| Err(refusal(name_of(descriptor), problem));
    let Some(scalar) = scalar_of(descriptor.format) else {
        return refuse(
            "CUDA has no such texels; use 1, 2 or 4 channels of 8, 16 or 32 bits, such as \
             Rgba8Unorm or R32Float, that are not depth or compressed",
        );
    };
    if descriptor.sample_count != 1 {
        return refuse("it is multisampled; share the texture that it resolves into");
    }
    if descriptor.usage.contains(TextureUsages::TRANSIENT_ATTACHMENT) {
        return refuse("a transient attachment has no memory; remove that usage");
    }
    let wgpu::Extent3d { width, height, depth_or_array_layers } = descriptor.size;
    let size = [width, height, depth_or_array_layers].map(|length| length as usize);
    let (shape, axes) = match descriptor.dimension {
        TextureDimension::D1 => (ShapeKind::D1, 1),
        TextureDimension::D2 if depth_or_array_layers == 1 => (ShapeKind::D2, 2),
        TextureDimension::D2 => (ShapeKind::Layered2D, 3),
        TextureDimension::D3 => (ShapeKind::D3, 3),
    };
    let format = Format::new(scalar, descriptor.format.components().into())?;
    let levels = descriptor.mip_level_count as usize;
    Layout::new(format, shape, &size[..axes], Placement::Mipmapped { levels })
}

/// For messages.
pub(crate) fn name_of(descriptor: &TextureDescriptor) -> String {
    match descriptor.label {
        Some(label) => format!("the {:?} texture {label:?}", descriptor.format),
        None => format!("a texture of {:?}", descriptor.format),
    }
}

fn scalar_of(format: TextureFormat) -> Option<Scalar> {
    use TextureFormat::*;
    Some(match format.remove_srgb_suffix() {
        R8Unorm | Rg8Unorm | Rgba8Unorm | Bgra8Unorm | R8Uint | Rg8Uint | Rgba8Uint => Scalar::U8,
        R8Snorm | Rg8Snorm | Rgba8Snorm | R8Sint | Rg8Sint | Rgba8Sint => Scalar::I8,
        R16Unorm | Rg16Unorm | Rgba16Unorm | R16Uint | Rg16Uint | Rgba16Uint => Scalar::U16,
        R16Snorm | Rg16Snorm | Rgba16Snorm | R16Sint | Rg16Sint | Rgba16Sint => Scalar::I16,
        R32Uint | Rg32Uint | Rgba32Uint => Scalar::U32,
        R32Sint | Rg32Sint | Rgba32Sint => Scalar::I32,
        R16Float | Rg16Float | Rgba16Float => Scalar::F16,
        R32Float | Rg32Float | Rgba32Float => Scalar::F32,
        _ => return None,
    })
}
