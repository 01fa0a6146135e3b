//! Vulkan and CUDA each work out where a texel is. They must agree for every kind of texture.

use anyhow::{Result, ensure};
use common::cudarc::driver::LaunchConfig;
use common::shape::{D1, D2, D3, Layered2D, Shape};
use common::{Mipmapped, Sampler, Storage, Surface, Texel, Texture, f16};
use wgpu::TextureFormat::{self, *};
use wgpu::{Device, TextureDescriptor, TextureDimension, TextureUsages};
use wgpu_interop::Interop;

use crate::support::*;

/// wgpu writes every level, CUDA reads it and writes it back reversed, and wgpu reads that.
fn round_trip<T: Texel, S: Shape>(
    device: &Device,
    interop: &mut Interop,
    descriptor: &TextureDescriptor,
) -> Result<()> {
    let stream = interop.context().default_stream();
    let mut texture = interop.create_texture(descriptor)?;
    let levels = 0..descriptor.mip_level_count;
    let written: Vec<_> = levels.clone().map(|at| write_random(device, &texture, at)).collect();
    interop.map(&stream, [&mut texture], |[texture]| {
        let chain = texture.mipmapped::<T, S>()?;
        for (level, written) in written.iter().enumerate() {
            let mut image = chain.level(level)?.download()?;
            let bytes: &mut [u8] = bytemuck::cast_slice_mut(image.texels_mut());
            ensure!(bytes == written, "CUDA misread level {level}");
            bytes.reverse();
            chain.level(level)?.upload(&image)?;
        }
        Ok(())
    })?;
    for (level, written) in levels.zip(&written) {
        let is_reversed = read_level(device, &texture, level)?.iter().eq(written.iter().rev());
        ensure!(is_reversed, "wgpu misread level {level}");
    }
    Ok(())
}

type RoundTrip = fn(&Device, &mut Interop, &TextureDescriptor) -> Result<()>;

/// Tries them all, and lists those that fail.
fn assert_exact(cases: &[(RoundTrip, TextureDescriptor)]) -> Result<()> {
    validated(Setup::Semaphores, |_, device, queue| {
        // Newer layers warn of wgpu's barriers on any volume that it can render to.
        let is_volume_target = |descriptor: &&TextureDescriptor| {
            descriptor.dimension == TextureDimension::D3
                && descriptor.usage.contains(TextureUsages::RENDER_ATTACHMENT)
        };
        if let Some(volume) = cases.iter().map(|case| &case.1).rfind(is_volume_target) {
            read_level(device, &device.create_texture(volume), 0)?;
            excuse_complaints_so_far();
        }
        let mut interop = Interop::new(device, queue)?;
        let failure = |(round_trip, descriptor): &(RoundTrip, TextureDescriptor)| {
            let error = round_trip(device, &mut interop, descriptor).err()?;
            let layout = wgpu_interop::layout_of(descriptor).ok()?;
            Some(format!("{layout}, {} levels, {:?}: {error}", layout.levels(), descriptor.usage))
        };
        cases
            .iter()
            .try_for_each(|(_, descriptor)| wgpu_interop::layout_of(descriptor).map(drop))?;
        let failures: Vec<_> = cases.iter().filter_map(failure).collect();
        println!("{} of {} textures are exact", cases.len() - failures.len(), cases.len());
        ensure!(failures.is_empty(), "{}", failures.join("\n"));
        Ok(())
    })
}

/// Each size with texels of 1, 4 and 16 bytes, alone and as a chain, with and without `usage`.
fn cases<S: Shape>(
    dimension: TextureDimension,
    usage: TextureUsages,
    sizes: &[[u32; 3]],
) -> Vec<(RoundTrip, TextureDescriptor<'static>)> {
    let formats: [(RoundTrip, _); 3] = [
        (round_trip::<u8, S>, R8Unorm),
        (round_trip::<[u8; 4], S>, Rgba8Unorm),
        (round_trip::<[f32; 4], S>, Rgba32Float),
    ];
    let mut cases = Vec::new();
    for (&size, (round_trip, format)) in sizes.iter().flat_map(|size| formats.map(|f| (size, f))) {
        let plain = TextureDescriptor { dimension, ..plain(format, size) };
        let usage = plain.usage
            | (usage & format.guaranteed_format_features(Default::default()).allowed_usages);
        let mip_level_count = plain.size.max_mips(dimension);
        cases.push((round_trip, TextureDescriptor { mip_level_count, ..plain.clone() }));
        cases.push((round_trip, TextureDescriptor { mip_level_count, usage, ..plain.clone() }));
        cases.push((round_trip, TextureDescriptor { usage, ..plain.clone() }));
        cases.push((round_trip, plain));
    }
    cases
}

const WRITTEN: TextureUsages =
    TextureUsages::RENDER_ATTACHMENT.union(TextureUsages::STORAGE_BINDING);

#[test]
#[ignore = "needs a GPU"]
fn gpu_2d_textures_of_odd_sizes_are_exact() -> Result<()> {
    let sizes =
        [[1, 1], [5, 3], [1, 257], [257, 1], [67, 9], [33, 23], [130, 47], [99, 87], [641, 479]];
    assert_exact(&cases::<D2>(TextureDimension::D2, WRITTEN, &sizes.map(|[x, y]| [x, y, 1])))
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_3d_textures_of_odd_sizes_are_exact() -> Result<()> {
    let sizes =
        [[1, 1, 1], [5, 3, 7], [67, 35, 1], [3, 3, 131], [70, 9, 2], [33, 130, 5], [65, 47, 23]];
    assert_exact(&cases::<D3>(TextureDimension::D3, TextureUsages::STORAGE_BINDING, &sizes))?;
    assert_exact(&cases::<D3>(TextureDimension::D3, WRITTEN, &sizes))
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_layers_cubemaps_and_rows_are_exact() -> Result<()> {
    let sizes = [[5, 3, 2], [33, 33, 6], [130, 47, 5], [99, 139, 3]];
    let layers = cases::<Layered2D>(TextureDimension::D2, WRITTEN, &sizes);
    let rows = cases::<D1>(
        TextureDimension::D1,
        TextureUsages::STORAGE_BINDING,
        &[[5, 1, 1], [4099, 1, 1]],
    );
    assert_exact(&[layers, rows].concat())
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_every_format_has_its_texel_type() -> Result<()> {
    fn of<T: Texel>(formats: &[TextureFormat]) -> Vec<(RoundTrip, TextureDescriptor<'static>)> {
        formats
            .iter()
            .map(|&format| (round_trip::<T, D2> as _, plain(format, [37, 21, 1])))
            .collect()
    }
    let mut viewed = of::<[u8; 4]>(&[Rgba8Unorm]);
    viewed[0].1.view_formats = &[Rgba8UnormSrgb];
    let cases = [
        viewed,
        of::<u8>(&[R8Unorm, R8Uint]),
        of::<[u8; 2]>(&[Rg8Unorm, Rg8Uint]),
        of::<[u8; 4]>(&[Rgba8Unorm, Rgba8UnormSrgb, Rgba8Uint, Bgra8Unorm, Bgra8UnormSrgb]),
        of::<i8>(&[R8Snorm, R8Sint]),
        of::<[i8; 2]>(&[Rg8Snorm, Rg8Sint]),
        of::<[i8; 4]>(&[Rgba8Snorm, Rgba8Sint]),
        of::<u16>(&[R16Unorm, R16Uint]),
        of::<[u16; 2]>(&[Rg16Unorm, Rg16Uint]),
        of::<[u16; 4]>(&[Rgba16Unorm, Rgba16Uint]),
        of::<i16>(&[R16Snorm, R16Sint]),
        of::<[i16; 2]>(&[Rg16Snorm, Rg16Sint]),
        of::<[i16; 4]>(&[Rgba16Snorm, Rgba16Sint]),
        of::<u32>(&[R32Uint]),
        of::<[u32; 2]>(&[Rg32Uint]),
        of::<[u32; 4]>(&[Rgba32Uint]),
        of::<i32>(&[R32Sint]),
        of::<[i32; 2]>(&[Rg32Sint]),
        of::<[i32; 4]>(&[Rgba32Sint]),
        of::<f16>(&[R16Float]),
        of::<[f16; 2]>(&[Rg16Float]),
        of::<[f16; 4]>(&[Rgba16Float]),
        of::<f32>(&[R32Float]),
        of::<[f32; 2]>(&[Rg32Float]),
        of::<[f32; 4]>(&[Rgba32Float]),
    ];
    assert_exact(&cases.concat())
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_a_kernel_reads_and_writes_each_level_of_a_volume() -> Result<()> {
    both_ways(|device, interop| {
        let (stream, invert) = (interop.context().new_stream()?, kernel(interop, "invert_level")?);
        let (dimension, mip_level_count) = (TextureDimension::D3, 7);
        let volume =
            TextureDescriptor { dimension, mip_level_count, ..plain(R32Uint, [67, 35, 19]) };
        let (mut input, mut output) =
            (interop.create_texture(&volume)?, interop.create_texture(&volume)?);
        let written: Vec<_> = (0..7).map(|level| write_random(device, &input, level)).collect();
        interop.map(&stream, [&mut input, &mut output], |[input, output]| {
            let (input, output): (Mipmapped<u32, D3>, Mipmapped<u32, D3>) =
                (input.mipmapped()?, output.mipmapped()?);
            let texture = Texture::new(&input, Sampler::normalized())?;
            (0..7).try_for_each(|level| {
                let array = output.level(level)?;
                let grid_dim = array.size().map(|length| length as u32).into();
                let config = LaunchConfig { grid_dim, block_dim: (1, 1, 1), shared_mem_bytes: 0 };
                let arguments = (&Surface::new(&array)?, &texture, level as f32);
                // SAFETY: there is a block for each texel.
                unsafe { invert.launch(&stream, config, arguments) }
            })
        })?;
        for (level, written) in (0..).zip(written) {
            let inverted: Vec<u8> = written.iter().map(|byte| !byte).collect();
            ensure!(read_level(device, &output, level)? == inverted, "level {level} is wrong");
        }
        Ok(())
    })
}
