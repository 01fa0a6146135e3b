//! What cannot be shared. None of this needs a GPU.

use anyhow::Result;
use wgpu::TextureFormat::*;
use wgpu::{TextureDescriptor, TextureDimension, TextureUsages};
use wgpu_interop::{Interop, layout_of, request_device};

use crate::support::*;

#[test]
fn a_format_that_cuda_lacks_is_named() {
    for format in
        [Rgb10a2Unorm, Rg11b10Ufloat, Rgb9e5Ufloat, R64Uint, Depth32Float, Bc7RgbaUnorm, NV12]
    {
        let words =
            format!("cannot share a texture of {format:?} with CUDA: CUDA has no such texels");
        assert_says(layout_of(&plain(format, [8, 8, 1])), &words);
    }
}

#[test]
fn so_is_a_texture_that_it_cannot_address() {
    let scene = TextureDescriptor { label: Some("scene"), ..plain(Rgba8Unorm, [8, 8, 1]) };
    let multisampled = TextureDescriptor { sample_count: 4, ..scene.clone() };
    assert_says(
        layout_of(&multisampled),
        "Rgba8Unorm texture \"scene\" with CUDA: it is multisampled",
    );
    let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::TRANSIENT_ATTACHMENT;
    assert_says(layout_of(&TextureDescriptor { usage, ..scene.clone() }), "transient");
    assert_says(layout_of(&TextureDescriptor { mip_level_count: 5, ..scene }), "1 to 4 levels");
    assert_says(layout_of(&plain(R8Unorm, [8, 0, 1])), "the height is 0");
}

#[test]
fn a_descriptor_gives_its_shape_and_texel_type() -> Result<()> {
    let layout = |dimension, format, size| {
        layout_of(&TextureDescriptor { dimension, ..plain(format, size) }).map(|l| l.to_string())
    };
    let (d2, d3) = (TextureDimension::D2, TextureDimension::D3);
    assert_eq!(layout(d2, Bgra8UnormSrgb, [5, 3, 1])?, "a mipmapped 2D array of 5x3 [u8; 4]");
    assert_eq!(layout(d2, Rg16Snorm, [5, 5, 6])?, "a mipmapped layered 2D array of 5x5x6 [i16; 2]");
    assert_eq!(layout(d3, R16Float, [5, 3, 1])?, "a mipmapped 3D array of 5x3x1 f16");
    Ok(())
}

#[test]
fn another_backend_is_named() -> Result<()> {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.backends = wgpu::Backends::NOOP;
    descriptor.backend_options.noop.enable = true;
    let instance = wgpu::Instance::new(descriptor);
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let words = "cannot share wgpu's Noop backend with CUDA: only Vulkan";
    assert_says(request_device(&adapter, &Default::default()), words);
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
    assert_says(Interop::new(&device, &queue), words);
    Ok(())
}

#[test]
#[ignore = "needs Mesa's Vulkan driver"]
fn mesa_is_named_as_another_vendor() -> Result<()> {
    validated(Setup::Mesa, |adapter, device, queue| {
        let name = adapter.get_info().name;
        let words = format!("cannot share {name} with CUDA: it is not an NVIDIA GPU");
        assert_says(Interop::new(device, queue), &words);
        Ok(())
    })
}

#[test]
#[ignore = "needs Mesa's Vulkan driver"]
fn mesa_refuses_a_strange_queue_and_limits_that_it_lacks() -> Result<()> {
    validated(Setup::Mesa, |adapter, device, _| {
        let (_, queue) = request_device(adapter, &Default::default())?;
        assert_says(Interop::new(device, &queue), "the queue is another device's");
        let mut greedy = wgpu::DeviceDescriptor::default();
        greedy.required_limits.max_texture_dimension_2d = u32::MAX;
        assert_says(request_device(adapter, &greedy), "max_texture_dimension_2d");
        Ok(())
    })
}
