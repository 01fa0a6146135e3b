//! CUDA installs, whole and broken, made of stand-in libraries.

mod cache;
mod devices;
mod driver;
mod nvrtc;
mod runs;
mod wheels;

use testkit::{Machine, skip};

use crate::BINARY;

fn machine() -> Machine {
    Machine::complete(BINARY)
}

/// Whether the system's own folders hold a `"driver"` or an `"nvrtc"`. If so, says that the test
/// is skipped.
fn is_skipped_for_a_real(library: &str) -> bool {
    let listing = Machine::bare(BINARY).run("--list-devices");
    let is_installed = match library {
        "driver" => !listing.stdout.contains("no CUDA driver was found"),
        _ => !listing.json()[library].is_null(),
    };
    if is_installed {
        skip(&format!("this machine's own {library} cannot be hidden"));
    }
    is_installed
}
