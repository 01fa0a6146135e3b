//! What does this lookup return? Reads cases, one JSON object a line, and prints one line for each.
//!
//! `docs/texture-unit.md` describes the format.

mod case;
mod gpu;
mod job;
mod random;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, ensure};
use clap::{Parser, ValueEnum};
use common::Error;
use serde_json::{Value, json};

use case::Case;
use gpu::Prober;
use job::Job;

/// Answers texture lookups with the CPU model or with the GPU.
#[derive(Parser)]
struct Flags {
    /// Who answers
    #[arg(long, default_value = "cpu")]
    backend: Backend,

    /// The GPU to use [default: the fastest]
    #[arg(long, value_name = "N")]
    device: Option<usize>,

    /// Print each case whole, with its results, to be replayed later
    #[arg(long)]
    record: bool,

    /// Print this many small random cases, and answer none
    #[arg(long, value_name = "COUNT", conflicts_with_all = ["cases", "record", "backend"])]
    random: Option<u64>,

    /// A file of cases, or - for standard input
    #[arg(required_unless_present = "random")]
    cases: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Backend {
    Cpu,
    Gpu,
}

fn main() -> ExitCode {
    let flags = match Flags::try_parse() {
        Ok(flags) => flags,
        Err(usage) => {
            let _ = usage.print();
            return ExitCode::from(u8::from(usage.use_stderr()));
        }
    };
    let Err(error) = run(&flags) else { return ExitCode::SUCCESS };
    if error.downcast_ref::<io::Error>().is_some_and(|e| e.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    eprintln!("error: {error:#}");
    // As in the samples, 2 means that this machine cannot run it.
    let waived = matches!(error.downcast_ref(), Some(Error::NoGpu { .. } | Error::NoNvrtc { .. }));
    ExitCode::from(if waived { 2 } else { 1 })
}

fn run(flags: &Flags) -> Result<()> {
    let mut out = io::stdout().lock();
    let Some(path) = &flags.cases else {
        for seed in 0..flags.random.unwrap_or(0) {
            writeln!(out, "{}", serde_json::to_string(&random::small_case(seed))?)?;
        }
        return Ok(());
    };
    let on_gpu = flags.backend == Backend::Gpu;
    ensure!(on_gpu || flags.device.is_none(), "--device needs --backend gpu");
    let unreadable = || format!("cannot read {}", path.display());
    let input: Box<dyn BufRead> = match path.to_str() {
        Some("-") => Box::new(io::stdin().lock()),
        _ => Box::new(BufReader::new(File::open(path).with_context(unreadable)?)),
    };
    let prober = on_gpu.then(|| Prober::new(flags.device)).transpose()?;
    prober.iter().for_each(|prober| eprintln!("answered by {}", prober.device.name));

    answer_lines(input, out, path, |line| answer(line, prober.as_ref(), flags.record))
}

/// Writes one line for each line of `input` that is not blank. A refused case does not stop the rest.
fn answer_lines(
    input: impl BufRead,
    mut out: impl Write,
    path: &Path,
    answer: impl Fn(&str) -> Result<Value>,
) -> Result<()> {
    for (index, line) in input.split(b'\n').enumerate() {
        let line = line.with_context(|| format!("cannot read {}", path.display()))?;
        let is_utf16 = index == 0 && matches!(line[..], [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]);
        ensure!(!is_utf16, "{} is UTF-16: save it as UTF-8", path.display());
        let line = String::from_utf8_lossy(&line);
        let line = line.trim_start_matches('\u{FEFF}').trim();
        if !line.is_empty() {
            let refusal = |error| json!({"error": format!("line {}: {error:#}", index + 1)});
            writeln!(out, "{}", answer(line).unwrap_or_else(refusal))?;
        }
    }
    Ok(())
}

fn answer(line: &str, prober: Option<&Prober>, record: bool) -> Result<Value> {
    let case: Case = serde_json::from_str(line)
        .map_err(|error| anyhow!("not a case: {}", error.to_string().replace(" line 1 ", " ")))?;
    let job = Job::new(&case)?;
    let results = match prober {
        Some(prober) => prober.answer(&job)?,
        None => job.answer_with_model()?,
    };
    let mut answer = if record { serde_json::from_str(line)? } else { json!({}) };
    answer["results"] = json!(results);
    Ok(answer)
}
