//! Allocating, freeing and filling memory.

use super::{Driver, Out, export, give};
use crate::device::{Origin, card};
use crate::error::{Error, Result};

impl Driver {
    fn allocate(&mut self, place: Out<u64>, bytes: usize, origin: Origin) -> Result {
        self.check_context()?;
        self.check_no_capture("allocating")?;
        if bytes == 0 && origin != Origin::Pinned {
            return Err(Error::invalid("an allocation cannot have 0 bytes"));
        }
        give(place, self.memory.allocate(bytes.max(1), origin)?)
    }

    fn free(&mut self, address: u64, origins: &[Origin]) -> Result {
        let found = self.memory.nearest(address);
        if address != 0
            && !found.is_some_and(|a| a.address == address && origins.contains(&a.origin))
        {
            return Err(Error::invalid(format_args!(
                "no such allocation starts at {address:#x}, or it was freed"
            )));
        }
        self.memory.free(address);
        Ok(())
    }

    /// Writes `value` to `width` places in each of `height` rows.
    fn fill(
        &mut self,
        address: u64,
        pitch: usize,
        value: &[u8],
        [width, height]: [usize; 2],
        stream: u64,
    ) -> Result {
        if width == 0 || height == 0 {
            return Ok(());
        }
        let row = width.saturating_mul(value.len());
        let span = pitch.saturating_mul(height - 1).saturating_add(row);
        self.memory.find(address, span)?;
        if !(address as usize | pitch).is_multiple_of(value.len()) || (height > 1 && pitch < row) {
            return Err(Error::invalid("a fill's address or pitch does not suit its values"));
        }
        let piece = value.repeat(width.min(1 << 14));
        self.submit(stream, move |driver| {
            let (buffer, start) = driver.memory.find(address, span)?;
            for y in 0..height {
                for x in (0..row).step_by(piece.len()) {
                    buffer.write(start + y * pitch + x, &piece[..piece.len().min(row - x)]);
                }
            }
            Ok(())
        })
    }
}

export! {
    fn cuMemGetInfo_v2(driver, free: Out<usize>, total: Out<usize>) {
        driver.check_context()?;
        give(free, card::MEMORY_BYTES - driver.memory.used_bytes).and(give(total, card::MEMORY_BYTES))
    }
    fn cuMemAlloc_v2(driver, address: Out<u64>, bytes: usize) {
        driver.allocate(address, bytes, Origin::Device)
    }
    fn cuMemAllocPitch_v2(driver, address: Out<u64>, pitch: Out<usize>, width: usize, height: usize) {
        let padded = width.checked_next_multiple_of(card::ALIGNMENT).unwrap_or(usize::MAX);
        driver.allocate(address, padded.saturating_mul(height), Origin::Device).and(give(pitch, padded))
    }
    fn cuMemAllocManaged(driver, address: Out<u64>, bytes: usize) {
        driver.allocate(address, bytes, Origin::Managed)
    }
    fn cuMemHostAlloc | cuMemAllocHost_v2(driver, address: Out<u64>, bytes: usize) {
        driver.allocate(address, bytes, Origin::Pinned)
    }
    fn cuMemHostGetDevicePointer_v2(driver, address: Out<u64>, host: u64) {
        driver.memory.find(host, 0).and_then(|_| give(address, host))
    }
    fn cuMemGetAddressRange_v2(driver, start: Out<u64>, bytes: Out<usize>, address: u64) {
        let (buffer, at) = driver.memory.find(address, 1)?;
        give(start, address - at as u64).and(give(bytes, buffer.len()))
    }
    fn cuMemFree_v2(driver, address: u64) {
        driver.check_no_capture("freeing")?;
        driver.free(address, &[Origin::Device, Origin::Managed])
    }
    fn cuMemFreeHost(driver, address: u64) {
        driver.check_no_capture("freeing")?;
        driver.free(address, &[Origin::Pinned])
    }

    fn cuMemAllocAsync(driver, address: Out<u64>, bytes: usize, stream: u64) {
        driver.stream(stream)?;
        give(address, if bytes == 0 { 0 } else { driver.memory.allocate(bytes, Origin::Device)? })
    }
    fn cuMemFreeAsync(driver, address: u64, stream: u64) {
        match driver.stream(stream).map(|stream| stream.capture) {
            // Each replay uses the memory again, so it lasts as long as the graph.
            Ok(Some(graph)) => driver.on_last_use(graph, move || _ = cuMemFreeAsync(address, 0)),
            _ => driver.free(address, &[Origin::Device]),
        }
    }
}

macro_rules! fills {
    ($($type:ty: $row:ident $row_on_stream:ident $rows:ident $rows_on_stream:ident)*) => {$(export! {
        fn $row(driver, address: u64, value: $type, count: usize) {
            driver.fill(address, 0, &value.to_le_bytes(), [count, 1], 0)
        }
        fn $row_on_stream(driver, address: u64, value: $type, count: usize, stream: u64) {
            driver.fill(address, 0, &value.to_le_bytes(), [count, 1], stream)
        }
        fn $rows(driver, address: u64, pitch: usize, value: $type, width: usize, height: usize) {
            driver.fill(address, pitch, &value.to_le_bytes(), [width, height], 0)
        }
        fn $rows_on_stream(
            driver, address: u64, pitch: usize, value: $type, width: usize, height: usize, stream: u64
        ) {
            driver.fill(address, pitch, &value.to_le_bytes(), [width, height], stream)
        }
    })*};
}

fills! {
    u8: cuMemsetD8_v2 cuMemsetD8Async cuMemsetD2D8_v2 cuMemsetD2D8Async
    u16: cuMemsetD16_v2 cuMemsetD16Async cuMemsetD2D16_v2 cuMemsetD2D16Async
    u32: cuMemsetD32_v2 cuMemsetD32Async cuMemsetD2D32_v2 cuMemsetD2D32Async
}
