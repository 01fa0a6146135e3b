//! Pictures in, pictures and arrays out. `docs/images.md` lists the formats, notes and limits.
//!
//! Reading goes `input` (open), `survey` (walk to the end), `read` (decode).
//! Writing goes `output` (check), `encode` or `npy` (serialise), `atomic` (replace the file).

mod atomic;
mod encode;
mod format;
mod input;
mod npy;
mod output;
mod panics;
mod rare_tiff;
mod read;
mod survey;

use std::fmt::Display;

pub use output::Output;

/// An upright picture with 8 bits a channel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Picture {
    /// Width and height, in pixels.
    pub size: [usize; 2],
    /// RGBA with straight (not premultiplied) alpha, row by row from the top left.
    pub pixels: Vec<[u8; 4]>,
    /// The RGB ICC profile that says which colours the values stand for.
    pub icc_profile: Option<Vec<u8>>,
}

/// What a read or a write had to drop, one line each.
type Notes = Vec<String>;

/// Escapes control characters, which file names and bytes quoted from a damaged file may hold.
fn one_line(text: impl Display) -> String {
    let mut line = String::new();
    for character in text.to_string().trim_end_matches('\n').chars() {
        if character.is_control() {
            line.extend(character.escape_default());
        } else {
            line.push(character);
        }
    }
    line
}
