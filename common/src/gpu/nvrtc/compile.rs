//! One run of the compiler. cudarc's safe wrapper gives only PTX, and drops warnings.

use std::ffi::{CString, c_char, c_int};
use std::ptr;

use cudarc::nvrtc::sys::nvrtcProgram;

use super::api::{Api, Status, call};
use super::{Program, Target, library};
use crate::description::{Error, Result};

/// What the compiler made of a [`Program`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Compiled {
    /// A CUBIN, or PTX text that ends in a NUL.
    pub image: Vec<u8>,
    /// Its warnings. Empty if there were none.
    pub log: String,
}

pub(super) fn run(program: &Program, target: Target) -> Result<Compiled> {
    try_run(library::api()?, program, target).map_err(|log| Error::Compile {
        name: program.main.name.clone(),
        target: target.to_string(),
        log,
    })
}

fn try_run(api: &Api, program: &Program, target: Target) -> Result<Compiled, String> {
    let owner = Owner::new(api, program)?;
    let handle = owner.handle;
    // NVRTC 12 and 13 both default to C++17.
    // Line numbers change no instruction, and let compute-sanitizer name the line of a fault.
    let ours = [format!("--gpu-architecture={target}"), "--generate-line-info".to_owned()];
    let options = CStrings::new(ours.iter().chain(&program.options))?;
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
    Ok(Compiled { image, log })
}

/// Owns an `nvrtcProgram`.
struct Owner<'a> {
    api: &'a Api,
    handle: nvrtcProgram,
}

impl<'a> Owner<'a> {
    fn new(api: &'a Api, program: &Program) -> Result<Self, String> {
        let main = CStrings::new([&program.main.text, &program.main.name])?;
        let texts = CStrings::new(program.headers.iter().map(|header| &header.text))?;
        let names = CStrings::new(program.headers.iter().map(|header| &header.name))?;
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
