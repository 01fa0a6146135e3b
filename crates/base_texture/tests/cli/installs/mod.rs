//! CUDA installs, whole and broken, made of stand-in libraries.

mod cache;
mod devices;
mod driver;
mod nvrtc;
mod runs;
mod wheels;

use testkit::Machine;

use crate::BINARY;

fn machine() -> Machine {
    Machine::complete(BINARY)
}
