//! Loading the right NVRTC library, so that cudarc finds it.
//!
//! cudarc tries a list of bare file names, and panics if none loads. A library that was opened by
//! its full path answers to its bare name from then on, so we open the one we want first. We
//! cannot stop a name earlier in cudarc's list from winning, if the system's loader knows it.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{fmt, mem};

use cudarc::nvrtc::sys;
use libloading::Library;

use super::compile::check;
use super::folders;
use crate::description::{Error, Result};
use crate::gpu::{Version, driver_version};

/// The major versions that work, newest first, with the wheel that `fetch_nvrtc.sh` pins.
const WHEELS: [(u32, &str); 2] =
    [(13, "nvidia-cuda-nvrtc==13.0.88"), (12, "nvidia-cuda-nvrtc-cu12==12.9.86")];

const FUNCTIONS: &str = "
    nvrtcCompileProgram nvrtcCreateProgram nvrtcDestroyProgram nvrtcGetCUBIN nvrtcGetCUBINSize
    nvrtcGetNumSupportedArchs nvrtcGetProgramLog nvrtcGetProgramLogSize nvrtcGetPTX
    nvrtcGetPTXSize nvrtcGetSupportedArchs nvrtcVersion";

/// The run-time compiler that this process uses. [`Program`](super::Program) loads it as needed.
#[derive(Debug)]
pub struct Nvrtc {
    pub(super) version: Version,
    pub(super) location: String,
    pub(super) is_on_loader_path: bool,
    pub(super) architectures: Vec<u32>,
}

impl Nvrtc {
    /// Finds NVRTC, preferring one that suits the driver and a GPU of compute capability `gpu`.
    ///
    /// A process has one NVRTC, so the first call decides.
    pub fn load(gpu: Option<Version>) -> Result<&'static Self> {
        static LOADED: OnceLock<Result<Nvrtc>> = OnceLock::new();
        let find = || Self::find(newest_usable_major(driver_version().ok(), gpu));
        LOADED.get_or_init(find).as_ref().map_err(Error::clone)
    }

    /// Its version.
    pub fn version(&self) -> Version {
        self.version
    }

    /// Where it was found, in words.
    pub fn location(&self) -> &str {
        &self.location
    }

    fn find(newest_major: u32) -> Result<Self> {
        let names = cudarc::get_lib_name_candidates("nvrtc");
        let mut too_new = Vec::new();
        let mut rejected = String::new();
        for (major, path) in folders::search().flat_map(installs_in) {
            let Some(rank) = names.iter().position(|name| path.ends_with(name)) else {
                rejected += &format!("\n{}: cudarc is built for another CUDA", path.display());
                continue;
            };
            if major > newest_major {
                too_new.push(path);
                continue;
            }
            if let Some(name) = first_that_loads(&names[..rank]) {
                return Self::describe(format!("{name} on the loader's path"), true, newest_major);
            }
            match open_with_builtins(&path) {
                Ok(()) => return Self::describe(path.display().to_string(), false, newest_major),
                Err(reason) => rejected += &format!("\n{}: {reason}", path.display()),
            }
        }
        if let Some(name) = first_that_loads(&names) {
            return Self::describe(format!("{name} on the loader's path"), true, newest_major);
        }
        // One that is too new still compiles, and `target` explains why its code cannot run.
        if let Some(path) = too_new.iter().find(|path| open_with_builtins(path).is_ok()) {
            return Self::describe(path.display().to_string(), false, newest_major);
        }
        let (advice, places) = (fetch_advice(newest_major, false), folders::description());
        Err(Error::NoNvrtc { advice: format!("{advice}\nLooked in: {places}.{rejected}") })
    }

    /// Asks the library that cudarc now finds who it is.
    fn describe(location: String, is_on_loader_path: bool, newest_major: u32) -> Result<Self> {
        let unusable = |problem: String| Error::UnusableNvrtc {
            problem: format!("NVRTC ({location}) cannot be used: {problem}"),
            advice: fetch_advice(newest_major, is_on_loader_path),
        };
        let version = query_version().map_err(unusable)?;
        if version.major < 12 {
            return Err(unusable(format!("it is version {version}, and 12.0 or later is needed")));
        }
        let architectures = query_architectures().map_err(unusable)?;
        Ok(Self { version, location, is_on_loader_path, architectures })
    }
}

impl fmt::Display for Nvrtc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "NVRTC {} ({})", self.version, self.location)
    }
}

/// Code from NVRTC 13 needs a CUDA 13 driver, and a GPU from sm_75 up.
pub(super) fn newest_usable_major(driver: Option<Version>, gpu: Option<Version>) -> u32 {
    let old_driver = driver.is_some_and(|driver| driver.major < 13);
    let old_gpu = gpu.is_some_and(|gpu| gpu < Version { major: 7, minor: 5 });
    if old_driver || old_gpu { 12 } else { 13 }
}

/// How to get NVRTC of this major version. If `shadowed`, another one would win over it.
pub(super) fn fetch_advice(major: u32, shadowed: bool) -> String {
    let wheel = WHEELS.iter().find(|wheel| wheel.0 == major).unwrap_or(&WHEELS[0]).1;
    let mut advice = format!(
        "Fetch NVRTC {major} with:\n    scripts/fetch_nvrtc.sh {major}\n\
         Without that script, `pip install {wheel}` does as well."
    );
    if shadowed {
        let variable = folders::LOADER_PATH;
        advice += &format!(" Then put the folder that the script prints first in {variable}.");
    }
    advice
}

/// The NVRTC libraries in a folder, each with its major version.
fn installs_in(folder: PathBuf) -> impl Iterator<Item = (u32, PathBuf)> {
    let file = |major| match cfg!(windows) {
        true => format!("nvrtc64_{major}0_0.dll"),
        false => format!("libnvrtc.so.{major}"),
    };
    let candidates = WHEELS.map(|(major, _)| (major, folder.join(file(major))));
    candidates.into_iter().filter(|(_, path)| path.is_file())
}

/// NVRTC loads its builtins by bare name in the middle of a compile, so they are opened first too.
fn open_with_builtins(path: &Path) -> Result<(), String> {
    let pattern = if cfg!(windows) { "nvrtc-builtins64_*.dll" } else { "libnvrtc-builtins.so.*" };
    let builtins = folders::below(path.parent().unwrap_or(path), &[pattern]);
    if builtins.is_empty() {
        return Err(format!("its builtins library ({pattern}) is not beside it"));
    }
    builtins.iter().try_for_each(|builtins| open_for_good(builtins))?;
    open_for_good(path)
}

fn first_that_loads(names: &[String]) -> Option<&String> {
    names.iter().find(|name| open_for_good(Path::new(name)).is_ok())
}

fn open_for_good(path: &Path) -> Result<(), String> {
    // SAFETY: NVIDIA's libraries run only their own initialisers when loaded.
    let library = unsafe { Library::new(path) };
    library.map(mem::forget).map_err(|error| match std::error::Error::source(&error) {
        Some(cause) => cause.to_string(),
        None => error.to_string(),
    })
}

fn query_version() -> Result<Version, String> {
    for name in FUNCTIONS.split_whitespace() {
        // SAFETY: one of cudarc's names has loaded, and the symbol is never called.
        unsafe { sys::culib().get::<fn()>(name.as_bytes()) }
            .map_err(|_| format!("it has no function {name}"))?;
    }
    let (mut major, mut minor) = (0, 0);
    // SAFETY: the function exists, and writes two integers.
    check("nvrtcVersion", unsafe { sys::nvrtcVersion(&mut major, &mut minor) })?;
    Ok(Version { major: major.unsigned_abs(), minor: minor.unsigned_abs() })
}

fn query_architectures() -> Result<Vec<u32>, String> {
    let mut count = 0;
    // SAFETY: the function exists, and writes one integer.
    check("nvrtcGetNumSupportedArchs", unsafe { sys::nvrtcGetNumSupportedArchs(&mut count) })?;
    let mut numbers = vec![0; count.unsigned_abs() as usize];
    // SAFETY: the function exists, and writes `count` integers.
    check("nvrtcGetSupportedArchs", unsafe { sys::nvrtcGetSupportedArchs(numbers.as_mut_ptr()) })?;
    Ok(numbers.into_iter().map(i32::unsigned_abs).collect())
}
