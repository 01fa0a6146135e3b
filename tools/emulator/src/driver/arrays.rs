//! Arrays and mip chains.

use common::cudarc::driver::sys::{CUDA_ARRAY_DESCRIPTOR, CUDA_ARRAY3D_DESCRIPTOR};

use super::{Driver, Out, export, find, give, remove};
use crate::device::Array;
use crate::error::{Error, Result};

impl Driver {
    fn create_array(
        &mut self,
        place: Out<u64>,
        descriptor: CUDA_ARRAY3D_DESCRIPTOR,
        levels: Option<usize>,
    ) -> Result {
        self.check_context()?;
        self.check_no_capture("allocating")?;
        let array = Array::new(self.new_handle(), descriptor, levels, &mut self.memory)?;
        let table = if levels.is_some() { &mut self.chains } else { &mut self.arrays };
        table.insert(array.handle, array);
        give(place, array.handle)
    }
}

export! {
    fn cuArray3DCreate_v2(driver, array: Out<u64>, descriptor: &CUDA_ARRAY3D_DESCRIPTOR) {
        driver.create_array(array, *descriptor, None)
    }
    fn cuArrayCreate_v2(driver, array: Out<u64>, descriptor: &CUDA_ARRAY_DESCRIPTOR) {
        let CUDA_ARRAY_DESCRIPTOR { Width, Height, Format, NumChannels } = *descriptor;
        let flat = CUDA_ARRAY3D_DESCRIPTOR { Width, Height, Depth: 0, Format, NumChannels, Flags: 0 };
        driver.create_array(array, flat, None)
    }
    fn cuArray3DGetDescriptor_v2(driver, descriptor: Out<CUDA_ARRAY3D_DESCRIPTOR>, array: u64) {
        give(descriptor, find(&mut driver.arrays, array, "array")?.descriptor)
    }
    fn cuArrayDestroy(driver, array: u64) {
        driver.check_no_capture("freeing")?;
        if driver.chains.keys().any(|chain| array & !0xFF == *chain) {
            return Err(Error::invalid("a mip level belongs to its chain"));
        }
        remove(&mut driver.arrays, array, "array").map(|array| driver.memory.free(array.address))
    }

    fn cuMipmappedArrayCreate(
        driver, chain: Out<u64>, descriptor: &CUDA_ARRAY3D_DESCRIPTOR, levels: u32
    ) {
        driver.create_array(chain, *descriptor, Some(levels as usize))
    }
    fn cuMipmappedArrayGetLevel(driver, array: Out<u64>, chain: u64, level: u32) {
        let level = find(&mut driver.chains, chain, "mipmapped array")?.level(level as usize)?;
        driver.arrays.insert(level.handle, level);
        give(array, level.handle)
    }
    fn cuMipmappedArrayDestroy(driver, chain: u64) {
        driver.check_no_capture("freeing")?;
        let chain = remove(&mut driver.chains, chain, "mipmapped array")?;
        for level in 0..chain.layout.levels() {
            driver.arrays.remove(&chain.level(level)?.handle);
        }
        driver.memory.free(chain.address);
        Ok(())
    }
}
