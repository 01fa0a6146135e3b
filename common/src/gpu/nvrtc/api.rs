//! The functions of one NVRTC library.
//!
//! cudarc's bindings take the first NVRTC that the system's loader knows, suitable or not, and
//! cannot be pointed at another. So we call the library that we chose through its own handle.

use std::ffi::{CStr, c_char, c_int};

use cudarc::nvrtc::sys::nvrtcProgram;
use libloading::Library;

use crate::gpu::Version;

/// An `nvrtcResult` as a plain number: a newer NVRTC may return one that cudarc's enum lacks.
type Status = c_int;
type Text = *const c_char;
type Texts = *const Text;

/// NVRTC hands out each result through a pair of functions: one for its size, one for itself.
pub(super) type Getters = (
    unsafe extern "C" fn(nvrtcProgram, *mut usize) -> Status,
    unsafe extern "C" fn(nvrtcProgram, *mut c_char) -> Status,
);

pub(super) struct Api {
    pub(super) create:
        unsafe extern "C" fn(*mut nvrtcProgram, Text, Text, c_int, Texts, Texts) -> Status,
    pub(super) compile: unsafe extern "C" fn(nvrtcProgram, c_int, Texts) -> Status,
    pub(super) destroy: unsafe extern "C" fn(*mut nvrtcProgram) -> Status,
    pub(super) log: Getters,
    pub(super) cubin: Getters,
    pub(super) ptx: Getters,
    error_name: unsafe extern "C" fn(Status) -> Text,
    version: unsafe extern "C" fn(*mut c_int, *mut c_int) -> Status,
    count_architectures: unsafe extern "C" fn(*mut c_int) -> Status,
    list_architectures: unsafe extern "C" fn(*mut c_int) -> Status,
    /// Keeps the functions loaded.
    _library: Library,
}

impl Api {
    /// Fails if `library` lacks a function.
    pub(super) fn new(library: Library) -> Result<Self, String> {
        macro_rules! function {
            ($name:literal) => {
                // SAFETY: each field has the type that `nvrtc.h` gives its function.
                *unsafe { library.get($name) }.map_err(|_| concat!("it has no function ", $name))?
            };
        }
        Ok(Self {
            create: function!("nvrtcCreateProgram"),
            compile: function!("nvrtcCompileProgram"),
            destroy: function!("nvrtcDestroyProgram"),
            log: (function!("nvrtcGetProgramLogSize"), function!("nvrtcGetProgramLog")),
            cubin: (function!("nvrtcGetCUBINSize"), function!("nvrtcGetCUBIN")),
            ptx: (function!("nvrtcGetPTXSize"), function!("nvrtcGetPTX")),
            error_name: function!("nvrtcGetErrorString"),
            version: function!("nvrtcVersion"),
            count_architectures: function!("nvrtcGetNumSupportedArchs"),
            list_architectures: function!("nvrtcGetSupportedArchs"),
            _library: library,
        })
    }

    pub(super) fn check(&self, call: &str, status: Status) -> Result<(), String> {
        if status == 0 {
            return Ok(());
        }
        // SAFETY: the function takes any number, and returns a static string or null.
        let name = unsafe { (self.error_name)(status).as_ref().map(|name| CStr::from_ptr(name)) };
        let name = name.unwrap_or(c"an error").to_string_lossy();
        Err(format!("{call} returned {name} ({status})"))
    }

    pub(super) fn version(&self) -> Result<Version, String> {
        let (mut major, mut minor) = (0, 0);
        // SAFETY: the function writes two integers.
        self.check("nvrtcVersion", unsafe { (self.version)(&mut major, &mut minor) })?;
        Ok(Version { major: major.unsigned_abs(), minor: minor.unsigned_abs() })
    }

    /// The architectures that it compiles for, numbered as in `sm_90`.
    pub(super) fn architectures(&self) -> Result<Vec<u32>, String> {
        let mut count = 0;
        // SAFETY: the function writes one integer.
        self.check("nvrtcGetNumSupportedArchs", unsafe { (self.count_architectures)(&mut count) })?;
        let mut numbers = vec![0; count.unsigned_abs() as usize];
        // SAFETY: the function writes `count` integers.
        let status = unsafe { (self.list_architectures)(numbers.as_mut_ptr()) };
        self.check("nvrtcGetSupportedArchs", status)?;
        Ok(numbers.into_iter().map(i32::unsigned_abs).collect())
    }
}
