//! One run of the compiler. cudarc's safe wrapper gives only PTX, and drops warnings.

use std::ffi::{CString, c_char, c_int};
use std::ptr;

use cudarc::nvrtc::sys::{self, nvrtcProgram, nvrtcResult};

use super::{Program, Target};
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

/// Compiles `program`. NVRTC must have been loaded.
pub(super) fn run(program: &Program, target: Target) -> Result<Compiled> {
    try_run(program, target).map_err(|log| Error::Compile {
        name: program.main.name.clone(),
        target: target.to_string(),
        log,
    })
}

fn try_run(program: &Program, target: Target) -> Result<Compiled, String> {
    let handle = Handle::new(program)?;
    // NVRTC 12 and 13 both default to C++17.
    let architecture = format!("--gpu-architecture={target}");
    let options = CStrings::new([&architecture].into_iter().chain(&program.options))?;
    // SAFETY: the handle is alive, and `options` holds as many C strings as it says.
    let status = unsafe { sys::nvrtcCompileProgram(handle.0, options.count(), options.as_ptr()) };

    let log = handle.output(sys::nvrtcGetProgramLogSize, sys::nvrtcGetProgramLog)?;
    let log = String::from_utf8_lossy(&log).trim_end_matches(['\0', '\n']).to_owned();
    check("nvrtcCompileProgram", status).map_err(|error| format!("{log}\n{error}"))?;
    let image = match target {
        Target::Cubin(_) => handle.output(sys::nvrtcGetCUBINSize, sys::nvrtcGetCUBIN)?,
        Target::Ptx(_) => handle.output(sys::nvrtcGetPTXSize, sys::nvrtcGetPTX)?,
    };
    if image.is_empty() {
        return Err("NVRTC made no code: see whether an option asks for another output".to_owned());
    }
    Ok(Compiled { image, log })
}

pub(super) fn check(call: &str, status: nvrtcResult) -> Result<(), String> {
    status.result().map_err(|_| format!("{call} returned {status:?}"))
}

/// Owns an `nvrtcProgram`.
struct Handle(nvrtcProgram);

impl Handle {
    fn new(program: &Program) -> Result<Self, String> {
        let main = CStrings::new([&program.main.text, &program.main.name])?;
        let texts = CStrings::new(program.headers.iter().map(|header| &header.text))?;
        let names = CStrings::new(program.headers.iter().map(|header| &header.name))?;
        let mut handle = ptr::null_mut();
        // SAFETY: every pointer is to a C string that outlives the call, and NVRTC copies them.
        let status = unsafe {
            let (text, name) = (main.pointers[0], main.pointers[1]);
            let headers = texts.count();
            sys::nvrtcCreateProgram(
                &mut handle,
                text,
                name,
                headers,
                texts.as_ptr(),
                names.as_ptr(),
            )
        };
        check("nvrtcCreateProgram", status)?;
        Ok(Self(handle))
    }

    /// NVRTC hands out each result through a pair of functions: one for its size, one for itself.
    fn output(
        &self,
        get_size: unsafe fn(nvrtcProgram, *mut usize) -> nvrtcResult,
        get: unsafe fn(nvrtcProgram, *mut c_char) -> nvrtcResult,
    ) -> Result<Vec<u8>, String> {
        let mut size = 0;
        // SAFETY: the handle is alive.
        check("measuring NVRTC's output", unsafe { get_size(self.0, &mut size) })?;
        let mut bytes = vec![0; size];
        if size > 0 {
            // SAFETY: the buffer has the size that NVRTC asked for.
            check("reading NVRTC's output", unsafe { get(self.0, bytes.as_mut_ptr().cast()) })?;
        }
        Ok(bytes)
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: the handle is alive, and is not used again.
        unsafe { sys::nvrtcDestroyProgram(&mut self.0) };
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
