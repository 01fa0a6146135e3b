//! One run of one sample.

use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use common::harness::report::{Report, error_report};
use serde_json::Value;

/// From the best to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Verdict {
    Passed,
    Waived,
    Failed,
}

impl Verdict {
    pub(crate) fn exit_code(self) -> u8 {
        [0, 2, 1][self as usize]
    }

    pub(crate) fn word(self) -> &'static str {
        ["passed", "waived", "FAILED"][self as usize]
    }
}

pub(crate) struct Outcome<'a> {
    pub(crate) name: &'a str,
    /// From the exit code alone.
    pub(crate) verdict: Verdict,
    /// What it printed, or an error report in its place.
    pub(crate) json: Value,
    /// `None` after an error.
    pub(crate) report: Option<Report>,
    /// What the user should read.
    pub(crate) messages: String,
}

impl<'a> Outcome<'a> {
    pub(crate) fn of(name: &'a str, mut command: Command) -> Self {
        // The codes for a signal and for a program that cannot start are those of a shell.
        let (code, stdout, stderr) = match command.output() {
            Ok(done) => {
                let code = done.status.code().unwrap_or(128 + done.status.signal().unwrap_or(0));
                (code, done.stdout, String::from_utf8_lossy(&done.stderr).into_owned())
            }
            Err(error) => (127, Vec::new(), error.to_string()),
        };
        let verdict = match code {
            0 => Verdict::Passed,
            2 => Verdict::Waived,
            _ => Verdict::Failed,
        };
        let json = serde_json::from_slice(&stdout)
            .ok()
            .filter(|json: &Value| json.is_object() && code <= 2);
        let report: Option<Report> =
            json.clone().and_then(|json| serde_json::from_value(json).ok());

        // The heading says once what each sample says here.
        let lines = stderr.lines().filter(|line| !line.starts_with("note: running on the CPU"));
        let failures =
            report.iter().flat_map(|report| &report.runs).flat_map(|run| run.failure.as_deref());
        let crash = json.is_none().then(|| format!("it ended abnormally, with exit code {code}"));
        let messages = lines.chain(failures).chain(crash.as_deref()).collect::<Vec<_>>().join("\n");
        let json = json.unwrap_or_else(|| error_report(name, code == 2, &messages));
        Self { name, verdict, json, report, messages }
    }
}
