//! The video instructions, such as `vabsdiff4`: arithmetic on the bytes or halves of a word.

use super::bits::{join, limit};
use super::compare::relation;
use crate::error::Result;
use crate::program::{Action, Decoder, Source, compute};
use crate::ptx::{Operand, Type};

type Operation = Box<dyn Fn(i128, i128) -> i128 + Send + Sync>;

pub(super) fn decode(d: &mut Decoder) -> Result<Action> {
    let name = d.name.trim_end_matches(['2', '4']);
    let count: u32 = d.name[name.len()..].parse().unwrap_or(1);
    let operation = operation(d, name)?;
    let result = if name == "vset" { Type::U32 } else { d.ty()? };
    let (types, saturates) = ([d.ty()?, d.ty()?], d.flag("sat"));
    // The last operand is either combined with the results, or has them merged into it.
    let combine = d.option("add min max").map(|name| self::operation(d, &format!("v{name}")));
    let combine = combine.transpose()?;

    let ([to, a, b], c) = d.operands.split_first_chunk().ok_or_else(|| d.malformed())?;
    let c = c.first().map_or(Ok(Source::constant(0)), |c| d.source(c, result))?;
    let (to, to_bits, places) = select(to, count, 0);
    let (a, a_bits, a_parts) = select(a, count, 0);
    let (b, b_bits, b_parts) = select(b, count, if count == 1 { 0 } else { count });
    let (target, sources) = (d.target(&to)?, [d.source(&a, result)?, d.source(&b, result)?, c]);
    // With a selector or `.sat`, the scalar forms do not do on the card what PTX says.
    let is_odd = count == 1 && (saturates || [to_bits, a_bits, b_bits] != [32; 3]);
    if is_odd || [a_parts.len(), b_parts.len()] != [count as usize; 2] {
        return Err(d.malformed());
    }
    let part = |ty, bits, word: u64, index: u32| Type { bits, ..ty }.number(word >> (bits * index));
    let one = move |a: u64, b: u64, c: u64| {
        // The parts of the SIMD forms may come from either word.
        let (a, b) = if count == 1 { (a, b) } else { (join(a, b), join(a, b)) };
        places.iter().fold(c, |c, &place| {
            let (i, to) = ((place % count) as usize, Type { bits: to_bits, ..result });
            let value = operation(
                part(types[0], a_bits, a, a_parts[i]),
                part(types[1], b_bits, b, b_parts[i]),
            );
            let value = if saturates { to.number(to.saturate(value)) } else { value };
            let shift = to_bits * place;
            match &combine {
                Some(combine) => combine(value, result.number(c)) as u64,
                None => c & !(to.cut(u64::MAX) << shift) | to.cut(value as u64) << shift,
            }
        })
    };
    compute(move |warp, lanes| {
        let [a, b, c] = sources.map(|source| warp.read(source));
        warp.write(target, lanes, |lane| one(a[lane], b[lane], c[lane]));
        Ok(())
    })
}

fn operation(d: &mut Decoder, name: &str) -> Result<Operation> {
    Ok(match name {
        "vadd" => Box::new(|a, b| a + b),
        "vsub" => Box::new(|a, b| a - b),
        "vavrg" => Box::new(|a, b| (a + b + i128::from(a + b >= 0)) >> 1),
        "vabsdiff" => Box::new(|a, b| (a - b).abs()),
        "vmin" => Box::new(i128::min),
        "vmax" => Box::new(i128::max),
        "vshl" | "vshr" => {
            let (limit, is_left) = (limit(d)?, name == "vshl");
            Box::new(move |a, b| if is_left { a << limit(b as u64) } else { a >> limit(b as u64) })
        }
        "vset" => {
            let holds = relation(d)?;
            Box::new(move |a, b| holds(Some(a.cmp(&b))).into())
        }
        _ => return Err(d.unknown()),
    })
}

/// Splits `r.b3210` into the register, the width of its parts, and their indices from the lowest.
/// With no selector there are `count` parts, from `first` on.
fn select(operand: &Operand, count: u32, first: u32) -> (Operand, u32, Vec<u32>) {
    if let Operand::Name(name, 0) = operand
        && let Some((register, selector)) = name.split_once('.')
        && let Some((kind @ ("b" | "h"), digits)) = selector.split_at_checked(1)
    {
        let indices = digits.chars().rev().filter_map(|digit| digit.to_digit(8)).collect();
        return (Operand::Name(register.into(), 0), if kind == "b" { 8 } else { 16 }, indices);
    }
    (operand.clone(), 32 / count, (first..first + count).collect())
}
