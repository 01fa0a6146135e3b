//! What the model never does: approximate, or allocate for a lookup.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::hint::black_box;

use common::shape::{Cube, D3};
use common::{Read, model};

use super::*;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

// SAFETY: every call goes on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the same contract.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn a_lookup_allocates_nothing() -> Result<()> {
    let sampler = Sampler::normalized().filter(Filter::Linear);
    let chain = [Image::<f32, D3>::zeros([2; 3])?, Image::zeros([1; 3])?];
    let volume = model::Texture::mipmapped(&chain, sampler.mip_filter(Filter::Linear))?;
    let faces = Image::<[u8; 4], Cube>::zeros([2, 2, 6])?;
    let cube = model::Texture::new(&faces, sampler.read(Read::NormalizedFloat).srgb().seamless())?;
    let image = row(&[1.0_f32])?;
    let flat = model::Texture::for_gather(&image, sampler)?;

    let before = ALLOCATIONS.get();
    assert!(before > 0, "the counter is not in use");
    black_box(volume.sample_lod::<f32>([0.4; 3], 0.5));
    black_box(cube.sample::<[f32; 4]>([1.0, 0.9, 0.9]));
    black_box(flat.gather::<[f32; 4]>([0.5; 2], 0)?);
    assert_eq!(ALLOCATIONS.get(), before);
    Ok(())
}

#[test]
fn anisotropy_is_refused() -> Result<()> {
    let image = row(&[0.0_f32])?;
    let texture = model::Texture::new(&image, LINEAR.anisotropy(2));
    assert_says(texture, &["does not cover anisotropic filtering"]);
    Ok(())
}
