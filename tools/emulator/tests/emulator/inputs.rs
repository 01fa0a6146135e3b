//! Awkward values for each kind of register in `instructions.txt`.

use fastrand::Rng;

pub(crate) fn bits(kind: char) -> u32 {
    match kind {
        'h' | 'e' => 16,
        'l' | 'd' => 64,
        _ => 32,
    }
}

/// The values of input `number`. The first two inputs start with every pair of edge cases.
pub(crate) fn values(kind: char, number: usize, count: usize) -> Vec<u64> {
    let (edges, mut rng) = (edges(kind), Rng::with_seed(number as u64));
    let value = |i: usize| match number {
        _ if i >= edges.len().pow(2) => random(kind, &mut rng),
        1 => edges[i % edges.len()],
        2 => edges[i / edges.len()],
        _ => edges[rng.usize(..edges.len())],
    };
    (0..count).map(value).collect()
}

fn fraction_bits(kind: char) -> Option<u32> {
    [('e', 10), ('f', 23), ('d', 52)].iter().find(|format| format.0 == kind).map(|format| format.1)
}

fn edges(kind: char) -> Vec<u64> {
    let sign = 1 << (bits(kind) - 1);
    if let Some(fraction) = fraction_bits(kind) {
        let (unit, half) = (1 << fraction, 1 << (fraction - 1));
        let (infinity, one) = (sign - unit, sign / 2 - unit);
        let tiny = [0, 1, unit - 1, unit, unit + 1];
        let near_one = [one - unit, one - 1, one, one + 1, one + half, one + unit + half / 2];
        let huge = [infinity - unit, infinity - 1, infinity, infinity + 5, infinity + half + 9];
        // The limits of the integers, and of the narrower floats.
        let limits = [8, 16, 31, 32, 63, 64, 128].map(|power| (one + power * unit).min(infinity));
        let all =
            [&tiny[..], &near_one, &huge, &limits, &limits.map(|limit| limit - 1)[1..]].concat();
        return all.iter().flat_map(|&x| [x, x | sign]).collect();
    }
    match kind {
        'h' | 'r' | 'l' => {
            let positive =
                [0, 1, 2, 7, 127, 128, 255, 256, 0x7FFF, 0x80_0000, 1 << 31, 1 << 32, sign - 1];
            positive.iter().flat_map(|&x| [x, !x]).collect()
        }
        _ => Vec::new(),
    }
}

fn random(kind: char, rng: &mut Rng) -> u64 {
    match (kind, fraction_bits(kind)) {
        ('n', _) if rng.u8(..16) != 0 => rng.u64(..70),
        ('a', _) => (8.0 * rng.f32() - 4.0).to_bits().into(),
        ('E', _) => rng.u32(..).into(),
        // Numbers of like size, which cancel and tie, and others of any size.
        (_, Some(fraction)) if rng.bool() => {
            let exponent = (1 << (bits(kind) - fraction - 2)) + rng.u64(..12) - 6;
            let significand = rng.u64(..1 << fraction) & !0 << rng.u32(..fraction);
            u64::from(rng.bool()) << (bits(kind) - 1) | exponent << fraction | significand
        }
        ('h' | 'r' | 'l', _) => (rng.i64(..) >> (64 - bits(kind) + rng.u32(..bits(kind)))) as u64,
        _ => rng.u64(..),
    }
}
