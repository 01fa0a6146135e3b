//! Surfaces: the bytes of an array, with no filter and no conversion.

use common::shape::ShapeKind;

use super::memory::{take_hints, update, vector};
use super::texture::{Place, dead, freed, place};
use crate::device::Buffer;
use crate::error::{Error, Result, Status};
use crate::machine::{Warp, each};
use crate::program::{Action, Decoder, compute};
use crate::ptx::Type;

/// What a position outside the array means.
#[derive(Clone, Copy, PartialEq)]
enum Boundary {
    Trap,
    Clamp,
    Zero,
}

pub(super) fn decode(d: &mut Decoder) -> Result<Action> {
    d.choice("b")?;
    take_hints(d);
    let [first, second] = d.exactly()?;
    let (at, data) = if d.name == "suld" { (second, first) } else { (first, second) };
    let (count, ty, place) = (vector(d, data)?, d.ty()?, place(d, at, Type::U32)?);
    let boundary = match d.choice("trap clamp zero")? {
        "trap" => Boundary::Trap,
        "clamp" => Boundary::Clamp,
        _ => Boundary::Zero,
    };
    let (size, bytes) = (ty.bytes(), count * ty.bytes());
    if d.name == "suld" {
        let targets = d.targets(data)?;
        return compute(move |warp, lanes| {
            for lane in each(lanes) {
                let found = locate(warp, lane, &place, bytes, boundary)?;
                for (i, &target) in targets.iter().enumerate() {
                    warp.set(
                        target,
                        lane,
                        found.map_or(0, |(buffer, at)| buffer.load(at + i * size, size)),
                    );
                }
            }
            Ok(())
        });
    }
    let sources = d.sources(data.items(), ty)?;
    let update = (d.name == "sured").then(|| update(d, ty)).transpose()?;
    compute(move |warp, lanes| {
        for lane in each(lanes) {
            let Some((buffer, at)) = locate(warp, lane, &place, bytes, boundary)? else { continue };
            for (i, value) in sources.iter().map(|&source| warp.get(source, lane)).enumerate() {
                match &update {
                    Some(update) => drop(buffer.update(at, size, |old| update(old, value, 0))),
                    None => buffer.store(at + i * size, size, value),
                }
            }
        }
        Ok(())
    })
}

/// `None` where a read gives zeros, and a write is dropped.
fn locate<'a>(
    warp: &Warp<'a>,
    lane: usize,
    place: &Place,
    bytes: usize,
    boundary: Boundary,
) -> Result<Option<(&'a Buffer, usize)>> {
    let fault = |status, message: String| Err(warp.blame(lane, Error::new(status, message)));
    let handle = warp.get(place.handle, lane);
    let array = warp
        .launch
        .surfaces
        .get(&handle)
        .ok_or_else(|| warp.blame(lane, dead("surface", handle)))?;
    let (layout, [row, height, slices]) = (array.layout, array.byte_extent());
    // Kernels name the faces of a cubemap as layers.
    let is_cube = matches!(layout.shape(), ShapeKind::Cube | ShapeKind::LayeredCube);
    let shape = if is_cube { ShapeKind::Layered2D } else { layout.shape() };
    if place.shape != shape {
        warp.warn(
            lane,
            format_args!("a {} access does not suit a surface over {layout}", place.shape),
        );
        if (place.shape, shape) != (ShapeKind::D2, ShapeKind::Layered2D) {
            return Ok(None);
        }
    }

    let [x, y, z] = place.point.map(|source| i64::from(warp.get(source, lane) as i32));
    let wanted = [x, y, z + i64::from(warp.get(place.layer, lane) as u16)];
    if x % bytes as i64 != 0 {
        let message =
            format!("{bytes}-byte surface access at x = {x} is misaligned: x counts bytes");
        return fault(Status::CUDA_ERROR_MISALIGNED_ADDRESS, message);
    }
    let last = [(row / bytes * bytes).saturating_sub(bytes), height - 1, slices - 1];
    let inside = [0, 1, 2].map(|axis| wanted[axis].clamp(0, last[axis] as i64));
    if (inside != wanted && boundary != Boundary::Clamp) || bytes > row {
        let message = format!(
            "{bytes}-byte surface access at {wanted:?} is out of bounds of {layout}: x counts bytes"
        );
        return if boundary == Boundary::Zero {
            Ok(None)
        } else {
            fault(Status::CUDA_ERROR_ILLEGAL_ADDRESS, message)
        };
    }
    let [x, y, z] = inside.map(|index| index as usize);
    let address = array.address + ((z * height + y) * row + x) as u64;
    let found = warp.launch.memory.find(address, bytes);
    found.map(Some).map_err(|_| warp.blame(lane, freed("surface")))
}
