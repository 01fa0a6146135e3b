//! The binary from the outside. base_texture's tests cover what the samples share.

mod flags;
mod images;
#[cfg(target_os = "linux")]
mod stand_in_gpu;

const BINARY: &str = env!("CARGO_BIN_EXE_post_process");

fn sample() -> testkit::Sample {
    testkit::Sample::new(BINARY)
}
