//! What a sample prints, as JSON or as a table.

use std::fmt;

use serde::Serialize;

use crate::description::Dimensions;

#[derive(Debug, Serialize)]
pub(super) struct Report {
    pub(super) sample: String,
    pub(super) backend: &'static str,
    pub(super) device: Option<String>,
    pub(super) passed: bool,
    pub(super) runs: Vec<Run>,
    pub(super) skipped: Vec<Skipped>,
    pub(super) notes: Vec<String>,
    /// Text that only the table has.
    #[serde(skip)]
    pub(super) appendix: Vec<String>,
}

#[derive(Debug, Serialize)]
pub(super) struct Run {
    pub(super) name: &'static str,
    pub(super) kernel: Option<String>,
    pub(super) size: Vec<usize>,
    pub(super) microseconds: f64,
    pub(super) gigabytes_per_second: f64,
    pub(super) million_texels_per_second: f64,
    pub(super) checked: usize,
    pub(super) mismatches: usize,
    pub(super) failure: Option<String>,
    /// Such as "Mpix/s".
    #[serde(skip)]
    pub(super) rate_unit: &'static str,
}

#[derive(Debug, Serialize)]
pub(super) struct Skipped {
    pub(super) name: &'static str,
    pub(super) kernel: String,
    pub(super) reason: String,
}

impl Run {
    fn cells(&self) -> [String; 7] {
        let check = match (&self.failure, self.checked) {
            (Some(failure), _) => failure.clone(),
            (None, 0) => "not checked".to_owned(),
            (None, checked) => format!("{checked} exact"),
        };
        [
            self.name.to_owned(),
            self.kernel.clone().unwrap_or_else(|| "CPU".to_owned()),
            Dimensions(self.size.clone()).to_string(),
            format!("{:.2}", self.microseconds),
            format!("{:.2}", self.gigabytes_per_second),
            format!("{:.1}", self.million_texels_per_second),
            check,
        ]
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (place, time) = match &self.device {
            Some(device) => (device.as_str(), "us/launch"),
            None => ("the CPU model of the texture unit; no GPU was used", "us (wall)"),
        };
        writeln!(f, "{} on {place}\n", self.sample)?;

        let rate = self.runs.first().map_or("", |run| run.rate_unit);
        let heading = ["run", "kernel", "size", time, "GB/s", rate, "check"].map(String::from);
        let rows: Vec<_> = [heading].into_iter().chain(self.runs.iter().map(Run::cells)).collect();
        let width = |column: usize| rows.iter().map(|row| row[column].len()).max().unwrap_or(0);
        for row in &rows {
            (0..3).try_for_each(|column| write!(f, "{:<1$}  ", row[column], width(column)))?;
            (3..6).try_for_each(|column| write!(f, "{:>1$}  ", row[column], width(column)))?;
            writeln!(f, "{}", row[6])?;
        }
        for Skipped { name, kernel, reason } in &self.skipped {
            writeln!(f, "{name}, {kernel}: skipped, because {reason}")?;
        }
        for text in self.notes.iter().chain(&self.appendix) {
            writeln!(f, "\n{text}")?;
        }
        f.write_str(match (self.passed, self.runs.iter().all(|run| run.checked > 0)) {
            (false, _) => "\nFAILED",
            (true, true) => "\nPASSED",
            (true, false) => "\nDONE, but not checked",
        })
    }
}
