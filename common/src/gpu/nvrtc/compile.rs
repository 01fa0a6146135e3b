//! One run of the compiler. cudarc's safe wrapper gives only PTX, and drops warnings.

use std::ffi::{CStr, CString, c_char, c_int};
use std::ptr;

use cudarc::nvrtc::sys::nvrtcProgram;

use super::api::{Api, Status, call};
use super::inputs::Inputs;
use super::{Nvrtc, Target, advice, library};
use crate::description::{Error, Result};

/// The options of every compile, each in its two spellings.
const OPTIONS: [[&str; 2]; 2] = [
    // This changes no instruction, and lets compute-sanitizer name the line of a fault.
    ["--generate-line-info", "-lineinfo"],
    // Headers declare host functions, and `constexpr` helpers often lack `__device__`.
    ["--device-as-default-execution-space", "-default-device"],
];

/// What the compiler made of a [`Program`](super::Program).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Compiled {
    /// A CUBIN, or PTX text that ends in a NUL.
    pub image: Vec<u8>,
    /// Its warnings. Empty if there were none.
    pub log: String,
    /// The symbol of each expression that was asked for.
    pub(in crate::gpu) symbols: Vec<String>,
}

pub(super) fn run(nvrtc: &Nvrtc, inputs: &Inputs, target: Target) -> Result<Compiled> {
    let (api, file) = (library::api()?, inputs.main.name.clone());
    try_run(api, inputs, &inputs.expressions, target).map_err(|mut log| {
        if let Some((name, complaint)) = advice::bad_name(&log) {
            let (Target::Cubin(architecture) | Target::Ptx(architecture)) = target;
            let ptx = try_run(api, inputs, &[], Target::Ptx(architecture)).map(|ptx| ptx.image);
            let kernels =
                advice::kernel_names(inputs, &String::from_utf8_lossy(&ptx.unwrap_or_default()));
            let cast = "; name one by a cast, such as `(void (*)(float *))name`";
            let fix = if complaint.contains("overloaded") { cast } else { "" };
            let (name, reason) = (name.to_owned(), format!("{complaint}{fix}"));
            return Error::NoSuchKernel { name, file, reason, kernels };
        }
        log.extend(advice::for_log(&log, nvrtc).map(|fix| format!("\n{fix}")));
        Error::Compile { name: file, target: target.to_string(), log }
    })
}

fn try_run(
    api: &Api,
    inputs: &Inputs,
    expressions: &[String],
    target: Target,
) -> Result<Compiled, String> {
    let owner = Owner::new(api, inputs)?;
    let handle = owner.handle;
    let expressions = CStrings::new(expressions)?;
    for &expression in &expressions.pointers {
        // SAFETY: the handle is alive, and the expression is a C string.
        let status = unsafe { call!(api, nvrtcAddNameExpression(handle, expression)) };
        api.check("nvrtcAddNameExpression", status)?;
    }
    // NVRTC 12 and 13 both default to C++17.
    let architecture = format!("--gpu-architecture={target}");
    // Early releases refuse an option the second time.
    let is_given =
        |names: &[&str; 2]| inputs.options.iter().any(|option| names.contains(&&**option));
    let ours = OPTIONS.iter().filter(|names| !is_given(names)).map(|names| names[0].to_owned());
    let ours: Vec<String> = [architecture].into_iter().chain(ours).collect();
    let options = CStrings::new(ours.iter().chain(&inputs.options))?;
    // SAFETY: the handle is alive, and `options` holds as many C strings as it says.
    let status =
        unsafe { call!(api, nvrtcCompileProgram(handle, options.count(), options.as_ptr())) };

    // NVRTC hands out each result through a pair of functions: one for its size, one for itself.
    macro_rules! output {
        ($get_size:ident, $get:ident) => {{
            let mut size = 0;
            // SAFETY: the handle is alive.
            let status = unsafe { call!(api, $get_size(handle, &raw mut size)) };
            api.check(stringify!($get_size), status)?;
            let mut bytes = vec![0_u8; size];
            if size > 0 {
                let buffer = bytes.as_mut_ptr().cast::<c_char>();
                // SAFETY: the buffer has the size that NVRTC asked for.
                let status = unsafe { call!(api, $get(handle, buffer)) };
                api.check(stringify!($get), status)?;
            }
            bytes
        }};
    }
    let log = output!(nvrtcGetProgramLogSize, nvrtcGetProgramLog);
    let log = String::from_utf8_lossy(&log).trim_end_matches(['\0', '\n']).to_owned();
    api.check("nvrtcCompileProgram", status).map_err(|error| format!("{log}\n{error}"))?;
    let image = match target {
        Target::Cubin(_) => output!(nvrtcGetCUBINSize, nvrtcGetCUBIN),
        Target::Ptx(_) => output!(nvrtcGetPTXSize, nvrtcGetPTX),
    };
    if image.is_empty() {
        return Err("NVRTC made no code: see whether an option asks for another output".to_owned());
    }
    let symbol = |&expression: &*const c_char| {
        let mut symbol = ptr::null::<c_char>();
        // SAFETY: the handle is alive, and the expression is a C string.
        let status =
            unsafe { call!(api, nvrtcGetLoweredName(handle, expression, &raw mut symbol)) };
        api.check("nvrtcGetLoweredName", status)?;
        // SAFETY: NVRTC gave a C string that lasts as long as the handle.
        Ok(unsafe { CStr::from_ptr(symbol) }.to_string_lossy().into_owned())
    };
    let symbols = expressions.pointers.iter().map(symbol).collect::<Result<_, String>>()?;
    Ok(Compiled { image, log, symbols })
}

/// Owns an `nvrtcProgram`.
struct Owner<'a> {
    api: &'a Api,
    handle: nvrtcProgram,
}

impl<'a> Owner<'a> {
    fn new(api: &'a Api, inputs: &Inputs) -> Result<Self, String> {
        let main = CStrings::new([&inputs.main.text, &inputs.main.name])?;
        let texts = CStrings::new(inputs.headers.iter().map(|header| &header.text))?;
        let names = CStrings::new(inputs.headers.iter().map(|header| &header.name))?;
        let mut handle = ptr::null_mut();
        // SAFETY: every pointer is to a C string that outlives the call, and NVRTC copies them.
        let status = unsafe {
            let (text, name) = (main.pointers[0], main.pointers[1]);
            let (headers, texts, names) = (texts.count(), texts.as_ptr(), names.as_ptr());
            call!(api, nvrtcCreateProgram(&raw mut handle, text, name, headers, texts, names))
        };
        api.check("nvrtcCreateProgram", status)?;
        Ok(Self { api, handle })
    }
}

impl Drop for Owner<'_> {
    fn drop(&mut self) {
        // SAFETY: the handle is alive, and is not used again.
        unsafe { call!(self.api, nvrtcDestroyProgram(&raw mut self.handle)) };
    }
}

/// An array of C strings.
struct CStrings {
    pointers: Vec<*const c_char>,
    _owners: Vec<CString>,
}

impl CStrings {
    fn new<'a>(texts: impl IntoIterator<Item = &'a String>) -> Result<Self, String> {
        let owners: Vec<CString> = texts
            .into_iter()
            .map(|text| CString::new(text.as_str()))
            .collect::<Result<_, _>>()
            .map_err(|_| "a source, name or option holds a NUL character".to_owned())?;
        Ok(Self { pointers: owners.iter().map(|text| text.as_ptr()).collect(), _owners: owners })
    }

    fn count(&self) -> c_int {
        self.pointers.len() as c_int
    }

    fn as_ptr(&self) -> *const *const c_char {
        if self.pointers.is_empty() { ptr::null() } else { self.pointers.as_ptr() }
    }
}
