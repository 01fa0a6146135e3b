//! The commands that clear an image, and that pass it between Vulkan and CUDA.
//!
//! Vulkan's specification ("External Resource Sharing") leaves the texels undefined unless the owner
//! releases the image, the release is waited for, and the other side acquires it. It names no layout
//! for an opaque descriptor, so CUDA gets `GENERAL`, the one that allows every access.
//!
//! wgpu tracks layouts, and cannot mix its own commands with raw ones in one buffer. So each step is
//! two buffers: wgpu's, which sets the layout and keeps the image alive, and ours, which changes
//! nothing that wgpu tracks.

use ash::vk::{self, AccessFlags, PipelineStageFlags};
use common::Result;
use wgpu::hal::api::Vulkan;
use wgpu::{CommandBuffer, SubmissionIndex, TextureUses};

use crate::SharedTexture;
use crate::device::Device;

/// Vulkan requires `GENERAL` of a storage image, so this is how to ask wgpu for that layout.
const GENERAL: TextureUses = TextureUses::STORAGE_READ_WRITE;

const EVERYTHING: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    base_mip_level: 0,
    level_count: vk::REMAINING_MIP_LEVELS,
    base_array_layer: 0,
    layer_count: vk::REMAINING_ARRAY_LAYERS,
};

pub(crate) fn clear(device: &Device, texture: &SharedTexture) -> Result<SubmissionIndex> {
    let (layout, zeros) = (vk::ImageLayout::TRANSFER_DST_OPTIMAL, vk::ClearColorValue::default());
    // SAFETY: the buffer before it gives the image that layout, and keeps it alive.
    let clear = record(device, |buffer| unsafe {
        device.raw.cmd_clear_color_image(buffer, texture.image.raw, layout, &zeros, &[EVERYTHING]);
    });
    device.submit([transition(device, &[texture], TextureUses::COPY_DST), clear])
}

pub(crate) fn release(device: &Device, textures: &[&SharedTexture]) -> Result<SubmissionIndex> {
    let barrier = vk::ImageMemoryBarrier::default()
        .src_access_mask(AccessFlags::MEMORY_WRITE)
        .src_queue_family_index(device.queue_family)
        .dst_queue_family_index(vk::QUEUE_FAMILY_EXTERNAL);
    device.submit([transition(device, textures, GENERAL), transfer(device, textures, barrier)])
}

pub(crate) fn acquire(device: &Device, textures: &[&SharedTexture]) -> Result<SubmissionIndex> {
    let barrier = vk::ImageMemoryBarrier::default()
        .dst_access_mask(AccessFlags::MEMORY_READ | AccessFlags::MEMORY_WRITE)
        .src_queue_family_index(vk::QUEUE_FAMILY_EXTERNAL)
        .dst_queue_family_index(device.queue_family);
    device.submit([transfer(device, textures, barrier), transition(device, textures, GENERAL)])
}

fn transition(device: &Device, textures: &[&SharedTexture], state: TextureUses) -> CommandBuffer {
    let mut encoder = device.wgpu.create_command_encoder(&Default::default());
    let transitions = textures.iter().map(|shared| wgpu::TextureTransition {
        texture: &shared.texture,
        selector: None,
        state,
    });
    encoder.transition_resources(std::iter::empty(), transitions);
    encoder.finish()
}

fn transfer(
    device: &Device,
    textures: &[&SharedTexture],
    barrier: vk::ImageMemoryBarrier,
) -> CommandBuffer {
    let (layout, all) = (vk::ImageLayout::GENERAL, PipelineStageFlags::ALL_COMMANDS);
    let barrier = barrier.old_layout(layout).new_layout(layout).subresource_range(EVERYTHING);
    let barriers: Vec<_> = textures.iter().map(|shared| barrier.image(shared.image.raw)).collect();
    // SAFETY: the images have that layout, and the same submission keeps them alive.
    record(device, |buffer| unsafe {
        device.raw.cmd_pipeline_barrier(buffer, all, all, Default::default(), &[], &[], &barriers);
    })
}

/// On a lost device this records nothing, and the submission fails.
fn record(device: &Device, commands: impl FnOnce(vk::CommandBuffer)) -> CommandBuffer {
    let mut encoder = device.wgpu.create_command_encoder(&Default::default());
    // SAFETY: the buffer is only recorded to, and wgpu ends it.
    unsafe { encoder.as_hal_mut::<Vulkan, _, _>(|hal| hal.map(|hal| commands(hal.raw_handle()))) };
    encoder.finish()
}
