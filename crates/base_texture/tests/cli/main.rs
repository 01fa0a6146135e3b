//! The binary from the outside. What all five samples share is tested here, once.

mod flags;
#[cfg(target_os = "linux")]
mod installs;
mod output;
mod report;

const BINARY: &str = env!("CARGO_BIN_EXE_base_texture");

fn sample() -> testkit::Sample {
    testkit::Sample::new(BINARY)
}
