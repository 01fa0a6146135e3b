//! CUDA C++ source, from text to a loaded function.

use std::sync::Arc;

use cudarc::driver::{CudaContext, CudaFunction, CudaModule};
use cudarc::nvrtc::Ptx;

use super::cache::Entry;
use super::{Compiled, Constant, Nvrtc, Target, compile};
use crate::description::Result;
use crate::gpu::{Check, Version, driver_version};

/// CUDA C++ that NVRTC compiles for the GPU that is to run it.
///
/// The machine code is cached on disk, so only the first run pays for the compiler.
///
/// ```no_run
/// use common::gpu::{self, Program};
///
/// let source = r#"extern "C" __global__ void scale(float *x) { x[threadIdx.x] *= FACTOR; }"#;
/// let context = gpu::open(None)?;
/// let scale = Program::new("scale.cu", source).define("FACTOR", 3).function(&context, "scale")?;
/// # Ok::<(), common::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Program {
    pub(super) main: SourceFile,
    pub(super) headers: Vec<SourceFile>,
    pub(super) options: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct SourceFile {
    pub(super) name: String,
    pub(super) text: String,
}

impl Program {
    /// C++17 `source`. The compiler's messages call it `name`.
    pub fn new(name: impl Into<String>, source: impl Into<String>) -> Self {
        let main = SourceFile { name: name.into(), text: source.into() };
        Self { main, headers: Vec::new(), options: Vec::new() }
    }

    /// Supplies the text for `#include "name"`.
    pub fn header(mut self, name: impl Into<String>, source: impl Into<String>) -> Self {
        self.headers.push(SourceFile { name: name.into(), text: source.into() });
        self
    }

    /// Sets a compile-time constant, like `#define name value`.
    pub fn define(self, name: &str, value: impl Constant) -> Self {
        self.option(format!("-D{name}={}", value.to_source()))
    }

    /// Adds an NVRTC option, such as `--fmad=false`.
    ///
    /// A program with an include path is never cached, since the files there may change.
    pub fn option(mut self, option: impl Into<String>) -> Self {
        self.options.push(option.into());
        self
    }

    /// Compiles the program for the context's GPU, and loads the `extern "C"` kernel `name`.
    pub fn function(&self, context: &Arc<CudaContext>, name: &str) -> Result<CudaFunction> {
        // cudarc panics on a NUL. With it escaped, the driver reports that it knows no such name.
        let name = name.replace('\0', "\\0");
        let file = &self.main.name;
        self.load(context)?
            .load_function(&name)
            .check(format_args!("finding an extern \"C\" kernel named {name} in {file}"))
    }

    /// Compiles the program for the context's GPU, and loads all of it.
    pub fn load(&self, context: &Arc<CudaContext>) -> Result<Arc<CudaModule>> {
        let (major, minor) = context.compute_capability().check("cuDeviceGetAttribute")?;
        let gpu = Version { major: major.unsigned_abs(), minor: minor.unsigned_abs() };
        let nvrtc = Nvrtc::load(Some(gpu))?;
        let target = nvrtc.target(gpu, driver_version()?)?.unless_ptx_is_forced();

        let entry = Entry::for_program(self, target, nvrtc.version());
        let image = match entry.as_ref().and_then(Entry::read) {
            Some(image) => image,
            None => {
                let image = compile::run(self, target)?.image;
                entry.inspect(|entry| entry.write(&image));
                image
            }
        };
        let (file, version) = (&self.main.name, nvrtc.version());
        context
            .load_module(Ptx::from_binary(image))
            .check(format_args!("loading {file}, compiled for {target} by NVRTC {version},"))
    }

    /// Compiles the program for any architecture, past the cache. This needs no GPU or driver.
    pub fn compile(&self, target: Target) -> Result<Compiled> {
        compile::run(self, target)
    }
}
