//! Notes and progress on stderr, and printing that survives a closed pipe.

use std::fmt::{self, Display};
use std::io::{self, IsTerminal, Write};
use std::sync::LazyLock;
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressState, ProgressStyle};

/// A run that ends sooner than this shows no progress.
const PATIENCE: Duration = Duration::from_secs(2);

/// A process has one stderr, so it has one status line.
static STATUS: LazyLock<ProgressBar> = LazyLock::new(ProgressBar::hidden);

/// A stage of the work. On a terminal, a long run shows the current one.
#[derive(Debug)]
pub struct Progress(());

impl Progress {
    /// Starts a stage of `steps` steps, or of unknown length if that is 0.
    pub fn stage(name: impl Display, steps: usize) -> Self {
        // The count goes first, or the new name would show with the last stage's 100%.
        let progress = Self::within_stage(steps);
        STATUS.set_message(name.to_string());
        progress
    }

    /// Counts `steps` steps for the stage that is under way.
    pub fn within_stage(steps: usize) -> Self {
        STATUS.set_position(0);
        STATUS.set_length(steps as u64);
        Self(())
    }

    /// Marks steps as done. Any thread may call it.
    pub fn advance(&self, steps: usize) {
        STATUS.inc(steps as u64);
    }
}

pub(super) fn show_progress_if_slow() {
    if !io::stderr().is_terminal() {
        return;
    }
    let percent = |state: &ProgressState, out: &mut dyn fmt::Write| {
        if state.len().is_some_and(|steps| steps > 0) {
            let _ = write!(out, "{:.0}%", 100.0 * state.fraction());
        }
    };
    let style = ProgressStyle::with_template("{spinner} {elapsed} {msg} {done}");
    STATUS.set_style(style.expect("the template is valid").with_key("done", percent));
    // With no room for a thread, the run goes on in silence.
    let _ = thread::Builder::new().spawn(|| {
        thread::sleep(PATIENCE);
        STATUS.set_draw_target(ProgressDrawTarget::stderr());
        STATUS.enable_steady_tick(Duration::from_millis(200));
    });
}

pub(super) fn end_progress() {
    STATUS.finish_and_clear();
}

/// Prints one line on stderr, so that stdout stays free for the report.
pub(super) fn note(message: impl Display) {
    complain(format_args!("note: {message}"));
}

pub(super) fn complain(message: impl Display) {
    // With stderr gone there is nowhere left to complain.
    let _ = STATUS.suspend(|| writeln!(io::stderr(), "{message}"));
}

/// Prints on stdout. A reader that has left, as `head` does, is no failure.
pub(super) fn print(text: impl Display) -> io::Result<()> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}
