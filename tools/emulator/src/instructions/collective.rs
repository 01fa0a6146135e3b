//! What threads do together: barriers, shuffles and votes. `machine` does the waiting.

use crate::error::Result;
use crate::machine::{Lanes, Warp, each};
use crate::program::{Action, Decoder, Register, SINK, Source, compute};
use crate::ptx::Type;

const NOTHING: Source = Source::constant(0);

pub(super) fn decode(d: &mut Decoder) -> Result<Action> {
    if d.name == "activemask" {
        let (target, []) = d.ty().and_then(|ty| d.target_and_sources(ty))?;
        return compute(move |warp, lanes| {
            warp.write(target, lanes, |_| lanes.into());
            Ok(())
        });
    }
    if d.name.starts_with("bar") && !d.flag("warp") {
        return barrier(d);
    }
    d.choice("sync")?;
    if d.name == "bar" {
        let members = d.source(&d.exactly::<1>()?[0], Type::U32)?;
        return Ok(Action::Meet { members, offer: NOTHING, finish: Box::new(|_, _| Ok(())) });
    }
    let (to, rest) = d.operands.split_first().ok_or_else(|| d.malformed())?;
    let ((to, flag), ty) = (d.pair(to)?, d.ty()?);
    let targets = [d.target(to)?, flag];
    match (d.name, d.sources(rest, ty)?.as_slice()) {
        ("shfl", &[offer, b, c, members]) => {
            let mode = d.choice("up down bfly idx")?.to_owned();
            meet(targets, members, offer, move |warp, lane, _| {
                let (b, c) = (warp.get(b, lane) as i32, warp.get(c, lane) as i32);
                let from = shuffle(&mode, lane as i32, b & 31, c);
                (warp.offers[from.unwrap_or(lane)], from.is_some())
            })
        }
        ("vote", &[offer, members]) => {
            let mode = d.choice("all any uni ballot")?.to_owned();
            meet(targets, members, offer, move |warp, _, group| {
                let ayes = those(group, |lane| warp.offers[lane] & 1 == 1);
                let result = match mode.as_str() {
                    "all" => (ayes == group).into(),
                    "any" => (ayes != 0).into(),
                    "uni" => (ayes == 0 || ayes == group).into(),
                    _ => ayes,
                };
                (result.into(), false)
            })
        }
        ("match", &[offer, members]) => {
            let needs_all = d.choice("any all")? == "all";
            meet(targets, members, offer, move |warp, lane, group| {
                let alike = those(group, |i| ty.cut(warp.offers[i] ^ warp.offers[lane]) == 0);
                (if needs_all && alike != group { 0 } else { alike.into() }, alike == group)
            })
        }
        _ => Err(d.malformed()),
    }
}

/// `outcome` gives a lane its value and its predicate, from the lanes that took part.
fn meet(
    targets: [Register; 2],
    members: Source,
    offer: Source,
    outcome: impl Fn(&Warp, usize, Lanes) -> (u64, bool) + Send + Sync + 'static,
) -> Result<Action> {
    let finish = move |warp: &mut Warp, lanes| {
        for lane in each(lanes) {
            let (value, flag) = outcome(warp, lane, warp.members[lane] & warp.alive);
            warp.set(targets[0], lane, value);
            warp.set(targets[1], lane, flag.into());
        }
        Ok(())
    };
    Ok(Action::Meet { members, offer, finish: Box::new(finish) })
}

fn those(group: Lanes, is_wanted: impl Fn(usize) -> bool) -> Lanes {
    each(group).filter(|&lane| is_wanted(lane)).map(|lane| 1 << lane).sum()
}

/// The lane to read, unless it is outside the segment that `c` describes.
fn shuffle(mode: &str, lane: i32, b: i32, c: i32) -> Option<usize> {
    let segment = c >> 8 & 31;
    let bound = lane & segment | c & 31 & !segment;
    let from = match mode {
        "up" => return (lane - b >= bound).then(|| (lane - b) as usize),
        "down" => lane + b,
        "bfly" => lane ^ b,
        _ => lane & segment | b & !segment,
    };
    (from <= bound).then_some(from as usize)
}

fn barrier(d: &mut Decoder) -> Result<Action> {
    while d.flag("cta aligned") {}
    let kind = d.choice("sync arrive red")?;
    let (target, counts, vote, reduction) = match d.operands {
        [to, counts @ .., vote] if kind == "red" => {
            let (reduction, ty) = (d.choice("popc and or")?, d.ty()?);
            (d.target(to)?, counts, d.source(vote, ty)?, reduction.to_owned())
        }
        all => (SINK, all, NOTHING, String::new()),
    };
    let (id, threads) = match *d.sources(counts, Type::U32)? {
        [id] => (id, NOTHING),
        [id, threads] => (id, threads),
        _ => return Err(d.malformed()),
    };
    let finish = move |warp: &mut Warp, lanes| {
        let [ayes, noes] = warp.votes;
        let result = match reduction.as_str() {
            "and" => (noes == 0).into(),
            "or" => (ayes != 0).into(),
            _ => ayes.into(),
        };
        warp.write(target, lanes, |_| result);
        Ok(())
    };
    Ok(Action::Barrier { id, threads, vote, waits: kind != "arrive", finish: Box::new(finish) })
}
