//! How a run ended, and assertions about it.

use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};

/// A run that ended by itself: it did not hang, panic or abort.
#[derive(Debug)]
pub struct Outcome {
    /// Its exit code.
    pub code: i32,
    /// What it printed on stdout.
    pub stdout: String,
    /// What it printed on stderr.
    pub stderr: String,
}

impl Outcome {
    /// Runs `command`, whose output must be valid UTF-8.
    #[track_caller]
    pub fn of(command: Command) -> Self {
        let line = format!("{command:?}");
        let mut command = assert_cmd::Command::from_std(command);
        let output = command.timeout(Duration::from_secs(120)).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|s| String::from_utf8(s).unwrap());
        let code = output.status.code().filter(|_| !stderr.contains("panicked"));
        let Some(code) = code else { panic!("{line} crashed ({}):\n{stderr}", output.status) };
        Self { code, stdout, stderr }
    }

    /// Asserts the exit code.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{self:#?}");
        self
    }

    /// Asserts that stderr holds each of `parts`.
    #[track_caller]
    pub fn says(self, parts: &[&str]) -> Self {
        for part in parts {
            assert!(self.stderr.contains(part), "no {part:?} in {self:#?}");
        }
        self
    }

    /// All of stdout, which must be one JSON object.
    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(object @ Value::Object(_)) => object,
            _ => panic!("stdout is not one JSON object: {self:#?}"),
        }
    }

    /// One field of each run in the JSON report.
    #[track_caller]
    pub fn runs(&self, field: &str) -> Vec<Value> {
        self.json()["runs"].as_array().unwrap().iter().map(|run| run[field].clone()).collect()
    }

    /// Asserts that a `--json` run stopped before any work, with an error that holds `parts`.
    #[track_caller]
    pub fn refuses(self, code: i32, parts: &[&str]) -> Self {
        let this = self.exits(code).says(parts);
        let (report, word) = (this.json(), if code == 2 { "waived" } else { "error" });
        assert_eq!(this.stderr, format!("{word}: {}\n", report["error"].as_str().unwrap()));
        assert_eq!(report["passed"], false);
        assert_eq!(report["waived"], code == 2);
        assert_eq!(report["runs"], json!([]));
        this
    }

    /// Asserts the whole JSON report of a CPU run that checked every texel and passed.
    #[track_caller]
    pub fn passes_on_the_cpu(self, sample: &str, runs: &[&str], size: &[usize]) -> Self {
        let this = self.exits(0);
        let report = this.json();
        assert_eq!(report["sample"], sample);
        assert_eq!(report["backend"], "cpu");
        assert_eq!(report.get("device"), Some(&Value::Null));
        assert_eq!(report["passed"], true);
        assert_eq!(this.runs("name"), runs);
        for run in report["runs"].as_array().unwrap() {
            assert_eq!(run.get("kernel"), Some(&Value::Null));
            assert_eq!(run["size"], json!(size));
            assert_eq!(run["checked"], size.iter().product::<usize>());
            assert_eq!(run["mismatches"], 0);
            assert!(run["microseconds"].as_f64().unwrap() > 0.0);
            assert!(run["gigabytes_per_second"].as_f64().unwrap() > 0.0);
        }
        this
    }
}
