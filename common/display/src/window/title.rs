//! The window's title: the settings at once, and figures that hold still long enough to be read.

use std::time::{Duration, Instant};

const FIGURES_LAST: Duration = Duration::from_millis(500);

pub(super) struct Title {
    name: &'static str,
    shown: String,
    figures: String,
    since: Instant,
    frames: u32,
}

impl Title {
    pub(super) fn new(name: &'static str) -> Self {
        let (shown, figures) = Default::default();
        Self { name, shown, figures, since: Instant::now(), frames: 0 }
    }

    /// The title, if it has changed.
    pub(super) fn after_frame(&mut self, settings: &str, kernel: Option<f64>) -> Option<String> {
        self.frames += 1;
        if self.since.elapsed() >= FIGURES_LAST {
            let rate = f64::from(self.frames) / self.since.elapsed().as_secs_f64();
            let kernel = kernel.map_or(String::new(), |time| format!(" | kernel {time:.0} us"));
            self.figures = format!(" | {rate:.0} fps{kernel}");
            (self.since, self.frames) = (Instant::now(), 0);
        }
        let title = format!("{} | {settings}{}", self.name, self.figures);
        (title != self.shown).then(|| {
            self.shown.clone_from(&title);
            title
        })
    }
}
