//! A made-up CUDA install for a sample to run on.

use std::ffi::OsString;
use std::fs;
use std::ops::Deref;
use std::path::Path;

use crate::{Outcome, Sample, stand_ins};

/// A [`Sample`] with an environment of its own. Its home, cache, `PATH` (`bin`) and
/// `LD_LIBRARY_PATH` (`lib`) all lie in the working folder.
///
/// A real driver or toolkit in the system's folders cannot be hidden, only outranked. A test that
/// needs there to be none is ignored and named `bare_*`.
#[derive(Debug)]
pub struct Machine {
    sample: Sample,
    variables: Vec<(&'static str, OsString)>,
}

impl Machine {
    /// A machine with nothing installed.
    pub fn bare(binary: &str) -> Self {
        let sample = Sample::new(binary);
        let places = [
            ("HOME", ""),
            ("TMPDIR", ""),
            ("PATH", "bin"),
            ("LD_LIBRARY_PATH", "lib"),
            ("STAND_IN_LOG", "log"),
        ];
        let variables = places.map(|(name, place)| (name, sample.path(place).into())).into();
        Self { sample, variables }
    }

    /// A machine with a CUDA 13.0 driver and an sm_90 GPU.
    pub fn with_driver(binary: &str) -> Self {
        Self::bare(binary).file("lib/libcuda.so", stand_ins::driver())
    }

    /// The same, with NVRTC 13 in `CUDA_HOME`, where it outranks any real one.
    pub fn complete(binary: &str) -> Self {
        Self::with_driver(binary).nvrtc(13, "toolkit/lib64").point("CUDA_HOME", "toolkit")
    }

    /// Sets a variable. `stand_ins/driver.rs` lists those that steer the driver.
    pub fn set(mut self, name: &'static str, value: impl Into<OsString>) -> Self {
        self.variables.push((name, value.into()));
        self
    }

    /// Sets a variable to a place in the working folder.
    pub fn point(self, name: &'static str, place: impl AsRef<Path>) -> Self {
        let path = self.path(place);
        self.set(name, path)
    }

    /// Writes a file, with its folders.
    pub fn file(self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> Self {
        fs::create_dir_all(self.path(&name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
        self
    }

    /// Makes a symbolic link, with its folders.
    pub fn link(self, name: &str, target: impl AsRef<Path>) -> Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(target, self.path(name)).unwrap();
        self
    }

    /// Puts NVRTC `major`.42 and its builtins in a folder.
    pub fn nvrtc(self, major: u32, folder: impl AsRef<Path>) -> Self {
        let add = |this: Self, (name, bytes)| this.file(folder.as_ref().join(name), bytes);
        stand_ins::nvrtc(major).into_iter().fold(self, add)
    }

    /// Runs with just these arguments.
    #[track_caller]
    pub fn run_as_text(&self, arguments: &str) -> Outcome {
        fs::write(self.path("log"), "").unwrap();
        let mut command = self.command(arguments);
        command.env_clear().envs(self.variables.iter().cloned());
        Outcome::of(command)
    }

    /// Runs with `--json`.
    #[track_caller]
    pub fn run(&self, arguments: &str) -> Outcome {
        self.run_as_text(&format!("--json {arguments}"))
    }

    /// The rest of each line that the stand-ins logged with `verb` in the last run.
    pub fn logged(&self, verb: &str) -> Vec<String> {
        let log = fs::read_to_string(self.path("log")).unwrap();
        log.lines().filter_map(|line| Some(line.strip_prefix(verb)?.trim().to_owned())).collect()
    }

    /// Asserts that each kernel reaches its check and, having done nothing, gets every texel wrong.
    ///
    /// cudarc panics at a function that the stand-in lacks. So this also shows that a whole run,
    /// with the cache cold or warm, calls only what the stand-in has.
    #[track_caller]
    pub fn assert_idle_kernels_fail(&self, arguments: &str, runs: &[&str], kernels: &[&str]) {
        for is_cached in [false, true] {
            let outcome = self.run(&format!("--kernel all {arguments}")).exits(1);
            assert_eq!(outcome.runs("name"), runs, "{outcome:#?}");
            assert_eq!(outcome.runs("kernel"), kernels);
            assert_eq!(outcome.runs("mismatches"), outcome.runs("checked"));
            assert!(outcome.runs("checked").iter().all(|count| count.as_u64() > Some(0)));
            assert_eq!(outcome.json()["passed"], false);
            assert_eq!(self.logged("compile").is_empty(), is_cached);
        }
    }
}

impl Deref for Machine {
    type Target = Sample;

    fn deref(&self) -> &Sample {
        &self.sample
    }
}
