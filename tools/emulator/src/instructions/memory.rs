//! Loads, stores, atomics and addresses.

use std::sync::atomic::{Ordering, fence};

use super::rounding::{Float, QUIET};
use crate::error::Result;
use crate::machine::{self, each};
use crate::program::{Action, Decoder, SINK, Source, ZERO, compute};
use crate::ptx::{Kind, Operand, Space, Type};

pub(super) fn decode_transfer(d: &mut Decoder) -> Result<Action> {
    let (is_store, may_poll) = (d.name == "st", take_hints(d));
    let [first, second] = d.exactly()?;
    let (place, data) = if is_store { (first, second) } else { (second, first) };
    let (space, address) = address(d, place)?;
    let (count, ty) = (vector(d, data)?, d.ty()?);
    let (size, bytes) = (ty.bytes(), count * ty.bytes());
    if is_store {
        let sources = d.sources(data.items(), ty)?;
        return compute(move |warp, lanes| {
            for lane in each(lanes) {
                let (buffer, at) = warp.access(lane, space, address, bytes, "write")?;
                for (i, &source) in sources.iter().enumerate() {
                    buffer.store(at + i * size, size, warp.get(source, lane));
                }
            }
            Ok(())
        });
    }
    let targets = d.targets(data)?;
    compute(move |warp, lanes| {
        if may_poll {
            warp.poll();
        }
        // A parameter is the same in every lane, and kernels start by reading theirs.
        let is_uniform = space == Some(Space::Parameter) && address.register == ZERO;
        let mut values = [[0; 32]; 4];
        for lane in each(lanes).take(if is_uniform { 1 } else { 32 }) {
            let (buffer, at) = warp.access(lane, space, address, bytes, "read")?;
            for (i, values) in values[..count].iter_mut().enumerate() {
                values[lane] = ty.widen(buffer.load(at + i * size, size));
                if is_uniform {
                    *values = [values[lane]; 32];
                }
            }
        }
        for (&target, values) in targets.iter().zip(&values) {
            warp.write(target, lanes, |lane| values[lane]);
        }
        Ok(())
    })
}

pub(super) fn decode_atomic(d: &mut Decoder) -> Result<Action> {
    take_hints(d);
    let (target, operands) = match d.operands {
        [to, rest @ ..] if d.name == "atom" => (d.target(to)?, rest),
        all => (SINK, all),
    };
    let ([place, b], c) = operands.split_first_chunk().ok_or_else(|| d.malformed())?;
    let ((space, address), ty) = (address(d, place)?, d.ty()?);
    let (b, c) =
        (d.source(b, ty)?, c.first().map_or(Ok(Source::constant(0)), |c| d.source(c, ty))?);
    let update = update(d, ty)?;
    compute(move |warp, lanes| {
        warp.poll();
        let mut old = [0; 32];
        for lane in each(lanes) {
            let (b, c) = (ty.cut(warp.get(b, lane)), warp.get(c, lane));
            let place = machine::generic(space, warp.get(address, lane));
            let is_global = ty.is_float() && warp.space_of(place) == Space::Global;
            let (buffer, at) = warp.access(lane, space, address, ty.bytes(), "atomic access")?;
            old[lane] = buffer.update(at, ty.bytes(), |old| {
                update(old, b, if ty.is_float() { is_global.into() } else { c })
            });
        }
        warp.write(target, lanes, |lane| old[lane]);
        Ok(())
    })
}

type Update = Box<dyn Fn(u64, u64, u64) -> u64 + Send + Sync>;

/// The new value of an atomic, from the old one and the operands. Where floats are added, the last
/// is 1 for global memory. Its adder flushes an `f32`, and passes on an `f64` NaN as it is.
pub(super) fn update(d: &mut Decoder, ty: Type) -> Result<Update> {
    d.flag("noftz");
    let f = Float::plain(ty);
    let add = move |a, b, is_global: u64| {
        let f = Float { flushes: f.bits == 32 && is_global == 1, ..f };
        let nan = if is_global == 1 { [b, a] } else { [a, b] }
            .into_iter()
            .find(|&x| f.bits == 64 && f.read(x).is_nan());
        nan.map_or(
            f.write(f.read(a) + f.read(b)),
            |nan| if is_global == 1 { nan } else { nan | QUIET },
        )
    };
    Ok(match d.choice("add and or xor min max inc dec exch cas")? {
        "add" if ty.kind == Kind::Halves => {
            Box::new(move |old, b, c| add(old, b, c) | add(old >> 16, b >> 16, c) << 16)
        }
        "add" if ty.is_float() => Box::new(add),
        "exch" => Box::new(|_, b, _| b),
        _ if ty.is_float() => return Err(d.unknown()),
        "add" => Box::new(|old, b, _| old.wrapping_add(b)),
        "and" => Box::new(|old, b, _| old & b),
        "or" => Box::new(|old, b, _| old | b),
        "xor" => Box::new(|old, b, _| old ^ b),
        "min" => Box::new(move |old, b, _| ty.number(old).min(ty.number(b)) as u64),
        "max" => Box::new(move |old, b, _| ty.number(old).max(ty.number(b)) as u64),
        "inc" => Box::new(|old, b, _| if old >= b { 0 } else { old + 1 }),
        "dec" => Box::new(|old, b, _| if old == 0 || old > b { b } else { old - 1 }),
        _ => Box::new(|old, b, c| if old == b { c } else { old }),
    })
}

pub(super) fn decode_other(d: &mut Decoder) -> Result<Action> {
    take_hints(d);
    let name = d.name;
    match name {
        "cvta" if d.flag("to") => {
            let (window, ty) = (machine::window(d.take(Space::named)), d.ty()?);
            d.map(ty, move |[address]| address.wrapping_sub(window))
        }
        "cvta" => {
            let (space, ty) = (d.space(&d.exactly::<2>()?[1])?, d.ty()?);
            d.map(ty, move |[address]| machine::generic(space, address))
        }
        "isspacep" => {
            let space = d.take(Space::named).ok_or_else(|| d.unknown())?;
            let (target, [address]) = d.target_and_sources(Type::U64)?;
            compute(move |warp, lanes| {
                let spaces = warp.read(address).map(|address| warp.space_of(address));
                warp.write(target, lanes, |lane| (spaces[lane] == space).into());
                Ok(())
            })
        }
        "alloca" => {
            let ([to, size], _) = d.operands.split_first_chunk().ok_or_else(|| d.malformed())?;
            let (ty, target) = (d.ty()?, d.target(to)?);
            let size = d.source(size, ty)?;
            compute(move |warp, lanes| {
                each(lanes).try_for_each(|lane| {
                    let address = warp.grow_stack(lane, ty.cut(warp.get(size, lane)) as usize)?;
                    warp.set(target, lane, address);
                    Ok(())
                })
            })
        }
        "membar" | "fence" => compute(|warp, _| {
            warp.poll();
            fence(Ordering::SeqCst);
            Ok(())
        }),
        // A prefetch never faults, and there is no cache to fill.
        _ => {
            d.take(Space::named);
            compute(|_, _| Ok(()))
        }
    }
}

/// Takes the modifiers about caches and ordering: every access here is uncached and in order.
/// Says whether one of them suits a loop that waits for another thread.
pub(super) fn take_hints(d: &mut Decoder) -> bool {
    let mut may_poll = false;
    while d.flag("volatile relaxed acquire release acq_rel sc mmio cg cv cta gpu gl sys") {
        may_poll = true;
    }
    while d.flag("weak nc ca cs lu wb wt") {}
    while d.take(|name| (name.starts_with("L1") || name.starts_with("L2")).then_some(())).is_some()
    {
    }
    may_poll
}

/// Takes `.v2` or `.v4`, and sees that `data` has that many items.
pub(super) fn vector(d: &mut Decoder, data: &Operand) -> Result<usize> {
    let count = d.option("v2 v4").map_or(1, |name| if name == "v2" { 2 } else { 4 });
    if data.items().len() == count { Ok(count) } else { Err(d.malformed()) }
}

fn address(d: &mut Decoder, operand: &Operand) -> Result<(Option<Space>, Source)> {
    match operand {
        Operand::Address(one) if one.len() == 1 => {
            Ok((d.space(&one[0])?, d.source(&one[0], Type::U64)?))
        }
        _ => Err(d.malformed()),
    }
}
