//! Turns the lines of `instructions.txt` into kernels.

use std::fmt::Write;

use crate::cases::Tolerance;
use crate::inputs;

const KINDS: &str = "hrlneEfdap";

pub(crate) struct Line {
    pub(crate) text: String,
    pub(crate) tolerance: Tolerance,
}

pub(crate) fn lines() -> Vec<Line> {
    let table = include_str!("instructions.txt").lines();
    let line = |text: String| {
        let (text, tolerance) = text.split_once(" ~").unwrap_or((&text, ""));
        let width = inputs::bits(kind_of(text, 0).expect("every line has a result"));
        let tolerance = match tolerance.split_once(' ') {
            Some((tilde, bits)) => {
                Tolerance::Near { width, bits: bits.parse().unwrap(), floor: tilde.len() as f64 }
            }
            None => Tolerance::Exact,
        };
        Line { text: text.to_owned(), tolerance }
    };
    table
        .filter(|text| !text.is_empty() && !text.starts_with('#'))
        .flat_map(expand)
        .map(line)
        .collect()
}

fn expand(text: &str) -> Vec<String> {
    let Some((before, rest)) = text.split_once('<') else { return vec![text.to_owned()] };
    let (choices, after) = rest.split_once('>').expect("every < is closed");
    choices.split(',').flat_map(|choice| expand(&format!("{before}{choice}{after}"))).collect()
}

/// The letter of the register with this number.
pub(crate) fn kind_of(text: &str, number: usize) -> Option<char> {
    let words = text.split(|c: char| !c.is_alphanumeric());
    KINDS.chars().find(|kind| words.clone().any(|word| word == format!("{kind}{number}")))
}

/// A module with a kernel `line_N(results, inputs)` for each line. A thread's inputs lie together.
pub(crate) fn ptx(lines: &[Line]) -> String {
    let mut ptx = String::from(".version 7.8\n.target sm_75\n.address_size 64\n");
    for (index, Line { text, .. }) in lines.iter().enumerate() {
        let declare = |kind| match kind {
            'p' => ".reg .pred p<9>;".to_owned(),
            _ => format!(".reg .b{} {kind}<9>;", inputs::bits(kind)),
        };
        let load = |number| {
            let place = format!("[in+{}]", 8 * (number - 1));
            Some(match kind_of(text, number)? {
                'p' => format!("ld.global.s32 t, {place}; setp.lt.s32 p{number}, t, 0;"),
                kind => format!("ld.global.b{} {kind}{number}, {place};", inputs::bits(kind)),
            })
        };
        let widen = match kind_of(text, 0).unwrap() {
            'p' => "selp.b64 in, 1, 0, p0".to_owned(),
            kind => format!("cvt.u64.u{} in, {kind}0", inputs::bits(kind)),
        };
        let registers: String = KINDS.chars().map(declare).collect();
        let loads: String = (1..=4).filter_map(load).collect();
        write!(
            ptx,
            ".entry line_{index}(.param .u64 results, .param .u64 inputs) {{
                .reg .b32 t, i; .reg .b64 m, s, in; .shared .b64 tile[64]; {registers}
                mov.u32 t, %tid.x; mov.u32 i, %ctaid.x; mad.lo.u32 i, i, 64, t;
                mov.u64 s, tile; mad.wide.u32 s, t, 8, s;
                ld.param.u64 m, [results]; mad.wide.u32 m, i, 8, m;
                ld.param.u64 in, [inputs]; mad.wide.u32 in, i, 32, in;
                {loads} {text}; {widen}; st.global.b64 [m], in;
            }}\n"
        )
        .unwrap();
    }
    ptx
}
