//! CUDA C++ source, from text to loaded kernels.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use cudarc::driver::{CudaContext, CudaFunction, CudaModule};
use cudarc::nvrtc::Ptx;

use super::cache::Entry;
use super::inputs::Inputs;
use super::{Compiled, Constant, Nvrtc, Target, compile};
use crate::description::{Error, Result};
use crate::gpu::launch::{CheckedKernel, Signature};
use crate::gpu::{Check, Version, driver_version};

pub(super) const BYTE_ORDER_MARK: char = '\u{feff}';

/// CUDA C++ that NVRTC compiles for the GPU that is to run it.
///
/// It finds the standard C headers and NVIDIA's own. The machine code is cached on disk, so only
/// the first run pays for the compiler.
///
/// ```no_run
/// use common::gpu::{self, Program};
///
/// let source = "template <class T> __global__ void scale(T *x) { x[threadIdx.x] *= FACTOR; }";
/// let context = gpu::open(None)?;
/// let program = Program::new("scale.cu", source).define("FACTOR", 3);
/// let scale = program.kernel(&context, "scale<float>")?;
/// # Ok::<(), common::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Program {
    pub(super) main: SourceFile,
    pub(super) headers: Vec<SourceFile>,
    pub(super) options: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct SourceFile {
    pub(super) name: String,
    pub(super) text: String,
}

impl SourceFile {
    pub(super) fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into().trim_start_matches(BYTE_ORDER_MARK).to_owned() }
    }
}

impl Program {
    /// C++17 `source`. The compiler's messages call it `name`.
    pub fn new(name: impl Into<String>, source: impl Into<String>) -> Self {
        Self { main: SourceFile::new(name, source), headers: Vec::new(), options: Vec::new() }
    }

    /// The program in a file. It can include the files beside it, which are read at each compile.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let refusal = |reason: String| Error::SourceFile { path: path.to_owned(), reason };
        let bytes = fs::read(path).map_err(|error| refusal(error.to_string()))?;
        if bytes.contains(&0) {
            return Err(refusal("it is binary or UTF-16: save it as UTF-8".to_owned()));
        }
        let folder = Path::new(".").join(path.parent().unwrap_or(path));
        // Other encodings differ from UTF-8 only in comments and strings.
        let program = Self::new(path.to_string_lossy(), String::from_utf8_lossy(&bytes));
        Ok(program.option(format!("-I{}", folder.display())))
    }

    /// Supplies the text for `#include "name"`. It wins over any other header of that name.
    pub fn header(mut self, name: impl Into<String>, source: impl Into<String>) -> Self {
        self.headers.push(SourceFile::new(name, source));
        self
    }

    /// Sets a compile-time constant, like `#define name value`.
    ///
    /// Every integer becomes a **signed** one, a `u32` too. Wrap it in
    /// [`Unsigned`](super::Unsigned) to get `8u`.
    pub fn define(self, name: &str, value: impl Constant) -> Self {
        self.option(format!("-D{name}={}", value.to_source()))
    }

    /// Adds an NVRTC option, such as `--fmad=false`, or `-Ifolder` for more headers.
    pub fn option(mut self, option: impl Into<String>) -> Self {
        self.options.push(option.into());
        self
    }

    /// Compiles the program for the context's GPU, and loads the kernel with this C++ name, such as
    /// `"blur"`, `"filters::blur"` or `"jacobi<32, 6>"`.
    ///
    /// This uses the program up, because a second load would have `__constant__` and `__device__`
    /// variables of its own. [`kernels`](Self::kernels) loads several that share them.
    pub fn kernel(self, context: &Arc<CudaContext>, name: &str) -> Result<CheckedKernel> {
        self.kernels(context, [name]).map(|[kernel]| kernel)
    }

    /// Like [`kernel`](Self::kernel), for several from one compile. They share their variables.
    pub fn kernels<const N: usize>(
        self,
        context: &Arc<CudaContext>,
        names: [&str; N],
    ) -> Result<[CheckedKernel; N]> {
        let expressions = names.iter().flat_map(|name| Signature::expressions(name)).collect();
        let (module, symbols) = self.load_with_symbols(context, expressions)?;
        let load = |(name, symbols)| {
            CheckedKernel::load(context, &module, (name, &self.main.name), symbols)
        };
        let kernels = names.into_iter().zip(symbols.chunks(Signature::EXPRESSIONS)).map(load);
        let kernels: Vec<_> = kernels.collect::<Result<_>>()?;
        Ok(kernels.try_into().expect("each name has its symbols"))
    }

    /// Loads the `extern "C"` kernel `name` for cudarc's launch builder, which checks nothing.
    ///
    /// **Each call loads the program anew**, with its own variables: a `__constant__` that was set
    /// through [`load`](Self::load) is still 0 here. Take the function from that module, or use
    /// [`kernel`](Self::kernel) and [`CheckedKernel::set`].
    pub fn function(&self, context: &Arc<CudaContext>, name: &str) -> Result<CudaFunction> {
        // cudarc panics on a NUL. With it escaped, the driver reports that it knows no such name.
        let name = name.replace('\0', "\\0");
        let file = &self.main.name;
        self.load(context)?
            .load_function(&name)
            .check(format_args!("finding an extern \"C\" kernel named {name} in {file}"))
    }

    /// Compiles the program for the context's GPU, and loads all of it as a cudarc module.
    ///
    /// **Each call loads the program anew.** Only functions from this very module see its variables.
    pub fn load(&self, context: &Arc<CudaContext>) -> Result<Arc<CudaModule>> {
        Ok(self.load_with_symbols(context, Vec::new())?.0)
    }

    /// Compiles the program for any architecture, past the cache. This needs no GPU or driver.
    pub fn compile(&self, target: Target) -> Result<Compiled> {
        self.compile_with_symbols(target, Vec::new())
    }

    pub(in crate::gpu) fn compile_with_symbols(
        &self,
        target: Target,
        expressions: Vec<String>,
    ) -> Result<Compiled> {
        let nvrtc = Nvrtc::load(None)?;
        compile::run(nvrtc, &Inputs::of(self, expressions, &nvrtc.header_folders()), target)
    }

    fn load_with_symbols(
        &self,
        context: &Arc<CudaContext>,
        expressions: Vec<String>,
    ) -> Result<(Arc<CudaModule>, Vec<String>)> {
        let (major, minor) = context.compute_capability().check("cuDeviceGetAttribute")?;
        let gpu = Version { major: major.unsigned_abs(), minor: minor.unsigned_abs() };
        let nvrtc = Nvrtc::load(Some(gpu))?;
        let target = nvrtc.target(gpu, driver_version()?)?.unless_ptx_is_forced();

        let inputs = Inputs::of(self, expressions, &nvrtc.header_folders());
        let entry = Entry::for_inputs(&inputs, target, nvrtc.version());
        let Compiled { image, symbols, .. } = match entry.as_ref().and_then(Entry::read) {
            Some(compiled) => compiled,
            None => compile::run(nvrtc, &inputs, target)
                .inspect(|compiled| entry.iter().for_each(|entry| entry.write(compiled)))?,
        };
        let (file, version) = (&self.main.name, nvrtc.version());
        let module = context
            .load_module(Ptx::from_binary(image))
            .check(format_args!("loading {file}, compiled for {target} by NVRTC {version},"))?;
        Ok((module, symbols))
    }
}
