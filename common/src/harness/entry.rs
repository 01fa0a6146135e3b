//! From the command line to the exit code.

use std::env;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow};
use clap::{Args, FromArgMatches, Parser};

use super::flags::{self, SharedFlags};
use super::{Harness, console, device_list, report};
use crate::Error;

const PASSED: u8 = 0;
const FAILED: u8 = 1;
/// This machine cannot run the sample, which is neither a pass nor a failure.
const WAIVED: u8 = 2;

/// A sample's `main`: parses its `Flags` with the shared ones, calls `sample`, and reports.
///
/// The exit code is 0 for a pass, 2 if a GPU was asked for and there is none or it has no NVRTC,
/// or OpenGL was and there is none, and 1 for all else.
///
/// It takes charge of the process. On Unix it holds back signals while a file is written, and under
/// a `ulimit` it starts rayon's global pool with as many threads as fit.
pub fn main<Flags: Parser>(sample: fn(Flags, &mut Harness) -> Result<()>) -> ExitCode {
    pictures::send_notes_to(|note| console::note(note));
    #[cfg(unix)]
    pictures::guard_writes_with(super::signals::held_back);
    let mut command = flags::with_version(SharedFlags::augment_args(Flags::command()));
    let name = command.get_name().to_owned();
    let args = flags::normalize(&command, env::args_os());
    let json = args.iter().any(|arg| arg == "--json");

    if let Some(flag) = flags::clash(&Flags::command()) {
        let error = anyhow!("every sample has a flag like `{flag}` already: rename this one's");
        return ExitCode::from(report_error(&name, &error, json));
    }
    let outcome = match command.try_get_matches_from_mut(args) {
        Ok(matches) => {
            let both = || {
                anyhow::Ok((
                    Flags::from_arg_matches(&matches)?,
                    SharedFlags::from_arg_matches(&matches)?,
                ))
            };
            both().and_then(|(own, shared)| run(&name, &shared, |harness| sample(own, harness)))
        }
        Err(help) if !help.use_stderr() => {
            let _ = help.print();
            Ok(PASSED)
        }
        Err(usage) => {
            Err(anyhow!("{}", usage.to_string().trim_start_matches("error: ").trim_end()))
        }
    };
    console::end_progress();
    ExitCode::from(outcome.unwrap_or_else(|error| report_error(&name, &error, json)))
}

/// Asks the driver for two work queues to the GPU in place of eight, unless the user has set
/// `CUDA_DEVICE_MAX_CONNECTIONS`. The process then starts and ends sooner, and takes less host memory.
///
/// This suits a sample with one stream. Several streams may have to wait for each other.
///
/// # Safety
/// It changes the environment, so no other thread may be running. Call it first in `main`.
pub unsafe fn use_fewer_work_queues() {
    const QUEUES: &str = "CUDA_DEVICE_MAX_CONNECTIONS";
    if env::var_os(QUEUES).is_none() {
        // A single queue would start sooner still, but it makes some short kernels 4% slower.
        // SAFETY: the caller has no other thread that could read the environment.
        unsafe { env::set_var(QUEUES, "2") };
    }
}

fn run(
    name: &str,
    flags: &SharedFlags,
    sample: impl FnOnce(&mut Harness) -> Result<()>,
) -> Result<u8> {
    let (text, code) = if flags.list_devices {
        (device_list::describe(flags)?, PASSED)
    } else {
        console::show_progress_if_slow();
        let mut harness = Harness::new(name, flags)?;
        #[cfg(unix)]
        super::workers::start_within_ulimit()?;
        sample(&mut harness)?;
        let report = harness.into_report();
        let text = if flags.json { serde_json::to_string(&report)? } else { report.to_string() };
        (text, if report.passed { PASSED } else { FAILED })
    };
    console::end_progress();
    console::print(text).context("cannot print the report")?;
    Ok(code)
}

fn report_error(name: &str, error: &anyhow::Error, json: bool) -> u8 {
    let waived = matches!(
        error.downcast_ref(),
        Some(Error::NoGpu { .. } | Error::NoNvrtc { .. } | Error::NoOpenGl { .. })
    );
    let message = format!("{error:#}");
    console::complain(format_args!("{}: {message}", if waived { "waived" } else { "error" }));
    if json {
        let _ = console::print(report::error_report(name, waived, &message));
    }
    if waived { WAIVED } else { FAILED }
}
