//! Launch sizes.

use cudarc::driver::LaunchConfig;

/// Enough blocks of `block` threads to give each element of `size` a thread, in 1, 2 or 3 axes.
///
/// The grid rounds up, so the kernel must check its bounds. One too large for CUDA fails at launch.
///
/// ```
/// let config = common::gpu::cover([18, 18], [16, 16]);
/// assert_eq!(config.grid_dim, (2, 2, 1));
/// ```
pub fn cover<const AXES: usize>(size: [usize; AXES], block: [u32; AXES]) -> LaunchConfig {
    const { assert!(AXES >= 1 && AXES <= 3, "a grid has 1, 2 or 3 axes") };
    let (mut grid_dim, mut block_dim) = ([1; 3], [1; 3]);
    for axis in 0..AXES {
        let blocks = size[axis].div_ceil(block[axis].max(1) as usize);
        grid_dim[axis] = blocks.try_into().unwrap_or(u32::MAX);
        block_dim[axis] = block[axis];
    }
    LaunchConfig { grid_dim: grid_dim.into(), block_dim: block_dim.into(), shared_mem_bytes: 0 }
}
