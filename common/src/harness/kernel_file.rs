//! The samples' kernels, built into their binaries.

/// The [`Program`](crate::gpu::Program) in a file of this repository's `kernels/`, with the headers
/// there that follow it. It is for the crates in `crates/`.
///
/// Elsewhere, write what it stands for: `Program::new(name, include_str!(path))`, and then
/// `.header(name, include_str!(path))` for each header.
#[doc(hidden)]
#[macro_export]
macro_rules! kernel_file {
    (@text $file:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/../../kernels/", $file))
    };
    ($file:literal $(, $header:literal)* $(,)?) => {
        $crate::gpu::Program::new(concat!("kernels/", $file), $crate::kernel_file!(@text $file))
            $(.header($header, $crate::kernel_file!(@text $header)))*
    };
}
