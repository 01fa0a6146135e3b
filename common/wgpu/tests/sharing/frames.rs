//! Frame after frame: wgpu draws, CUDA checks that and answers, and wgpu checks the answer.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::time::Instant;

use anyhow::Result;
use common::cudarc::driver::LaunchConfig;
use common::{Array2D, Linear, Sampler, Storage, Surface, Texture};
use wgpu::{BindingResource, BufferUsages, Device, TextureFormat, TextureUsages};
use wgpu_interop::Interop;

use crate::support::*;

/// wgpu's side.
struct Painter {
    device: Device,
    paint: (wgpu::RenderPipeline, wgpu::BindGroup),
    check: (wgpu::ComputePipeline, wgpu::BindGroup),
    target: wgpu::TextureView,
    frame: wgpu::Buffer,
    matches: wgpu::Buffer,
}

impl Painter {
    fn new(device: &Device, drawn: &wgpu::Texture, answer: &wgpu::Texture, frames: u32) -> Self {
        // Given the text, wgpu would put it in the SPIR-V, as a language that older layers reject.
        let parsed = wgpu::naga::front::wgsl::parse_str(include_str!("frames.wgsl")).unwrap();
        let source = wgpu::ShaderSource::Naga(Cow::Owned(parsed));
        let module =
            &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        let paint = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &[],
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[Some(drawn.format().into())],
            }),
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        });
        let check = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module,
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        let frame = buffer(device, 4, BufferUsages::UNIFORM | BufferUsages::COPY_DST);
        let matches = buffer(device, 4 * frames, BufferUsages::STORAGE | BufferUsages::COPY_SRC);
        let [target, answer] = [drawn, answer].map(|each| each.create_view(&Default::default()));
        let entries = [
            (0, frame.as_entire_binding()),
            (1, BindingResource::TextureView(&answer)),
            (2, matches.as_entire_binding()),
        ];
        let entries = entries.map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource });
        let group = |layout: &wgpu::BindGroupLayout, entries| {
            device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries })
        };
        let paint_group = group(&paint.get_bind_group_layout(0), &entries[..1]);
        let check_group = group(&check.get_bind_group_layout(0), &entries);
        let (paint, check) = ((paint, paint_group), (check, check_group));
        Self { device: device.clone(), paint, check, target, frame, matches }
    }

    fn paint(&self, frame: u32) {
        self.device.queue().write_buffer(&self.frame, 0, &frame.to_ne_bytes());
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &self.target,
                depth_slice: None,
                resolve_target: None,
                ops: Default::default(),
            })],
            ..Default::default()
        });
        pass.set_pipeline(&self.paint.0);
        pass.set_bind_group(0, &self.paint.1, &[]);
        pass.draw(0..3, 0..1);
        drop(pass);
        self.device.queue().submit([encoder.finish()]);
    }

    fn check(&self) {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.check.0);
        pass.set_bind_group(0, &self.check.1, &[]);
        pass.dispatch_workgroups(self.target.texture().height(), 1, 1);
        drop(pass);
        self.device.queue().submit([encoder.finish()]);
    }
}

fn picture([width, height]: [u32; 2]) -> wgpu::TextureDescriptor<'static> {
    let mut descriptor = plain(TextureFormat::Rgba8Unorm, [width, height, 1]);
    descriptor.usage |= TextureUsages::RENDER_ATTACHMENT;
    descriptor
}

/// Each side counts the right pixels of every frame. Nothing but the map orders them.
fn exchange(
    device: &Device,
    interop: &mut Interop,
    size: [u32; 2],
    frames: u32,
    pause: i64,
) -> Result<()> {
    let context = interop.context().clone();
    let streams = [context.new_stream()?, context.new_stream()?, context.default_stream()];
    let kernel = kernel(interop, "check_and_answer")?;
    let config =
        LaunchConfig { grid_dim: (size[1], 1, 1), block_dim: (128, 1, 1), shared_mem_bytes: 0 };
    let mut drawn = interop.create_texture(&picture(size))?;
    let mut answer = interop.create_texture(&picture(size))?;
    let painter = Painter::new(device, &drawn, &answer, frames);
    let matches = Linear::<u32>::zeros(&streams[0], [frames as usize])?;

    let (mut in_flight, mut warm, start) = (VecDeque::new(), None, Instant::now());
    for frame in 0..frames {
        painter.paint(frame);
        // Of every three frames, one launches on the map's own stream, and two on another.
        let (stream, launch_stream) = (&streams[frame as usize % 3], &streams[0]);
        let views = interop.map(stream, [&mut drawn, &mut answer], |[drawn, answer]| {
            let (drawn, answer): (Array2D<[u8; 4]>, Array2D<[u8; 4]>) =
                (drawn.array()?, answer.array()?);
            let views = (Texture::new(&drawn, Sampler::pixels())?, Surface::new(&answer)?);
            let arguments = (&matches, &views.0, &views.1, size[0], frame, pause);
            // SAFETY: there is a block for each row, and a count for each frame.
            unsafe { kernel.launch(launch_stream, config, arguments) }.map(|()| views)
        })?;
        if pause > 0 && interop.uses_semaphores() {
            assert!(!launch_stream.record_event(None)?.is_complete(), "the host should not wait");
        }
        painter.check();
        // Dropping these now would wait for the kernel, and hide a missing semaphore.
        in_flight.push_back(views);
        if in_flight.len() > 3 {
            in_flight.pop_front();
        }
        if frame == 100 {
            warm = Some(resources(device, interop)?);
        }
    }
    let end = resources(device, interop)?;
    let (each, semaphores) = (start.elapsed() / frames, interop.uses_semaphores());
    println!(
        "{size:?}, semaphores {semaphores}: {each:?} a frame; (free, files) {warm:?}, {end:?}"
    );
    if let Some(warm) = warm {
        assert!(end.0 + (8 << 20) > warm.0 && end.1 <= warm.1, "from {warm:?} to {end:?}");
    }
    let all = vec![size[0] * size[1]; frames as usize];
    assert_eq!(matches.download()?.texels(), all, "what CUDA saw");
    assert_eq!(read_words(device, &painter.matches)?, all, "what wgpu saw");
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_a_thousand_4k_frames_are_exact_both_ways_in_level_memory() -> Result<()> {
    both_ways(|device, interop| exchange(device, interop, [3840, 2160], 1000, 0))
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_wgpu_waits_for_a_slow_kernel() -> Result<()> {
    both_ways(|device, interop| exchange(device, interop, [641, 479], 4, PAUSE))
}

/// The check of the check: it must count the right pattern, and no other.
#[test]
#[ignore = "needs Mesa's Vulkan driver"]
fn mesa_the_painter_counts_only_right_pixels() -> Result<()> {
    validated(Setup::Mesa, |_, device, queue| {
        let [drawn, answer] = [(); 2].map(|()| device.create_texture(&picture([67, 1])));
        let pattern = |seed: u32| -> Vec<u8> {
            let bits =
                |x: u32| x.wrapping_mul(2654435761).wrapping_add(seed.wrapping_mul(2246822519));
            (0..67).map(bits).flat_map(|bits| (bits ^ bits >> 15).to_le_bytes()).collect()
        };
        queue.write_texture(answer.as_image_copy(), &pattern(3), Default::default(), answer.size());
        let painter = Painter::new(device, &drawn, &answer, 3);
        for frame in 0..3 {
            painter.paint(frame);
            painter.check();
        }
        assert_eq!(read_words(device, &painter.matches)?, [0, 67, 0]);
        assert_eq!(read_level(device, &drawn, 0)?, pattern(4));
        Ok(())
    })
}
