//! Printing that survives a closed pipe, where `println!` would panic.

use std::fmt::Display;
use std::io::{self, Write};

/// Prints one line on stderr, so that stdout stays free for the report.
pub fn note(message: impl Display) {
    // With stderr gone there is nowhere left to complain.
    let _ = writeln!(io::stderr(), "note: {message}");
}
