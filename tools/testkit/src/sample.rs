//! A sample's binary, a folder to run it in, and the files that it leaves there.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use image::RgbaImage;
use tempfile::TempDir;

use crate::Outcome;

/// A binary, and an empty working folder for it. Arguments are given as one line, split at spaces.
#[derive(Debug)]
pub struct Sample {
    binary: PathBuf,
    folder: TempDir,
}

impl Sample {
    /// `binary` comes from `env!("CARGO_BIN_EXE_<name>")`.
    pub fn new(binary: &str) -> Self {
        Self { binary: binary.into(), folder: TempDir::new().unwrap() }
    }

    /// A path in the working folder.
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    /// A command with just these arguments.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(&self.binary);
        command.args(arguments.split_whitespace()).current_dir(&self.folder);
        command
    }

    /// Runs with `--backend cpu --json`.
    #[track_caller]
    pub fn run(&self, arguments: &str) -> Outcome {
        Outcome::of(self.command(&format!("--backend cpu --json {arguments}")))
    }

    /// The shape and the values of the `.npy` file that a run writes.
    #[track_caller]
    pub fn array<T: npyz::Deserialize>(&self, arguments: &str) -> (Vec<u64>, Vec<T>) {
        self.run(&format!("{arguments} --output result.npy")).exits(0);
        let file = npyz::NpyFile::new(File::open(self.path("result.npy")).unwrap()).unwrap();
        assert_eq!(file.order(), npyz::Order::C);
        (file.shape().to_vec(), file.into_vec().unwrap())
    }

    /// The picture that a run writes.
    #[track_caller]
    pub fn picture(&self, arguments: &str) -> RgbaImage {
        self.run(&format!("{arguments} --output result.png")).exits(0);
        self.open("result.png")
    }

    /// Decodes a picture in the working folder.
    #[track_caller]
    pub fn open(&self, name: impl AsRef<Path>) -> RgbaImage {
        decode(&self.path(name))
    }

    /// Saves a picture in the working folder.
    #[track_caller]
    pub fn save(&self, name: impl AsRef<Path>, image: &RgbaImage) {
        encode(&self.path(name), image);
    }

    /// Runs on the CPU under `ulimit {limit}`.
    #[cfg(target_os = "linux")]
    #[track_caller]
    pub fn run_under_ulimit(&self, limit: &str, arguments: &str) -> Outcome {
        let script = format!("ulimit {limit} && exec \"$0\" --backend cpu --json {arguments}");
        let mut shell = Command::new("sh");
        shell.args(["-c", &script]).arg(&self.binary).current_dir(&self.folder);
        Outcome::of(shell)
    }

    /// Asserts that a job of a few dozen MiB is done or refused, whatever `ulimit -v` says.
    #[cfg(target_os = "linux")]
    #[track_caller]
    pub fn assert_no_ulimit_aborts(&self, arguments: &str) {
        let mebibytes = (24..1024).step_by(6);
        let outcomes =
            mebibytes.map(|m| self.run_under_ulimit(&format!("-v {}", m << 10), arguments));
        for (refusals, outcome) in outcomes.enumerate() {
            if outcome.code == 0 {
                return assert!(refusals > 0, "the job is too small to meet a limit");
            }
            outcome.refuses(1, &["host memory", "use a smaller size"]);
        }
        panic!("the job was refused even with 1 GiB");
    }
}

// These are not generic, so the codecs are compiled once, and not for each test program.

#[track_caller]
fn decode(path: &Path) -> RgbaImage {
    image::open(path).unwrap().into_rgba8()
}

#[track_caller]
fn encode(path: &Path, image: &RgbaImage) {
    image.save(path).unwrap();
}
