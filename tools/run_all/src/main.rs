//! Runs the samples that lie beside it, and prints one summary. `scripts/run_all.sh` starts it.

mod flags;
mod sample;
mod summary;

use std::ffi::{OsStr, OsString};
use std::io::{self, IsTerminal, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::{env, fs};

use anyhow::{Context, Result};
use serde_json::json;

use flags::Flags;
use sample::{Outcome, Verdict};

fn main() -> ExitCode {
    let arguments: Vec<OsString> = env::args_os().skip(1).collect();
    let json = arguments.iter().any(|argument| argument == "--json" || argument == "-json");
    run(&arguments, json).unwrap_or_else(|error| {
        if json {
            print(json!({"passed": false, "samples": [], "error": format!("{error:#}")}));
        }
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn run(arguments: &[OsString], json: bool) -> Result<ExitCode> {
    let flags = Flags::parse(arguments)?;
    let (scripts, names) = env::var_os("RUN_ALL_SCRIPTS")
        .zip(env::var("RUN_ALL_SAMPLES").ok())
        .context("start this with scripts/run_all.sh")?;
    if let Some(folder) = &flags.output {
        let cannot = || format!("cannot create the folder {}", folder.display());
        fs::create_dir_all(folder).with_context(cannot)?;
    }
    let program = env::current_exe()?;
    let samples: Vec<_> =
        names.split(' ').map(|name| (name, program.with_file_name(name))).collect();

    let (mut why_cpu, mut library_path) = ("--backend cpu was given".to_owned(), None);
    if !flags.is_cpu {
        // Whatever goes wrong here goes wrong in the samples too, and they explain it.
        let listing =
            Command::new(&samples[0].1).arg("--list-devices").args(&flags.shared).output();
        let listing = listing.map(|done| done.stdout).unwrap_or_default();
        let listing = String::from_utf8_lossy(&listing);
        let reason = listing.lines().find_map(|line| line.strip_prefix("No GPU: "));
        why_cpu = reason.unwrap_or("no GPU was found").to_owned();
        library_path = library_path_with_nvrtc(&PathBuf::from(scripts), &listing);
    }

    let mut outcomes = Vec::new();
    for (name, program) in samples {
        if io::stderr().is_terminal() {
            eprintln!("Running {name}");
        }
        let mut command = Command::new(program);
        command.arg("--json").args(&flags.shared);
        command.args(
            flags
                .output
                .iter()
                .map(|folder| flags::tied("output", &folder.join(name).with_extension("png"))),
        );
        command.envs(library_path.iter().map(|path| ("LD_LIBRARY_PATH", path)));
        outcomes.push(Outcome::of(name, command));
    }

    let worst = outcomes.iter().map(|outcome| outcome.verdict).max().unwrap_or(Verdict::Failed);
    if json {
        let reports: Vec<_> = outcomes.iter().map(|outcome| &outcome.json).collect();
        print(json!({"passed": worst == Verdict::Passed, "samples": reports}));
    } else {
        print(summary::text(&outcomes, &why_cpu));
        if let Some(folder) = flags.output.filter(|_| worst == Verdict::Passed) {
            print(format_args!("The pictures are in {}", folder.display()));
        }
    }
    eprint!("{}", summary::remarks(&outcomes));
    Ok(ExitCode::from(worst.exit_code()))
}

/// The other scripts fetch NVRTC too, so the rule for when, and which, is in `lib.sh`.
fn library_path_with_nvrtc(scripts: &Path, listing: &str) -> Option<OsString> {
    let script = r#"source "$0" && fetch_nvrtc_if_needed "$1" && printf %s "$LD_LIBRARY_PATH""#;
    let mut bash = Command::new("bash");
    bash.args(["-c", script]).arg(scripts.join("lib.sh")).arg(listing).stderr(Stdio::inherit());
    let Some(done) = bash.output().ok().filter(|done| done.status.success()) else {
        eprintln!("warning: NVRTC could not be fetched");
        return None;
    };
    (!done.stdout.is_empty()).then(|| OsStr::from_bytes(&done.stdout).into())
}

/// A reader that has left, as `head` does, is no failure.
fn print(text: impl std::fmt::Display) {
    let _ = writeln!(io::stdout(), "{text}");
}
