//! A progress bar on the standard error, for work that takes a while, on a terminal only.

use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

use indicatif::{HumanBytes, ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::output::Stream;
use crate::util::progress;

const PATIENCE: Duration = Duration::from_millis(500);
const REFRESH: Duration = Duration::from_millis(100);

/// Dropping it clears the bar.
pub struct Progress(Option<(ProgressBar, Sender<()>, JoinHandle<()>)>);

impl Progress {
    pub fn none() -> Self {
        Self(None)
    }

    /// The bar appears only once the work has taken longer than a moment.
    pub fn watch(counts: Arc<progress::Progress>) -> Self {
        if !Stream::Err.is_terminal() {
            return Self::none();
        }
        #[expect(clippy::expect_used, reason = "the template is a constant")]
        let style = ProgressStyle::with_template("{bar:30} {prefix}{msg}").expect("the template is valid");
        let (bar, (stop, stopped)) = (ProgressBar::hidden().with_style(style), channel());
        let drawn = bar.clone();
        let draw = move || {
            let mut wait = PATIENCE;
            while stopped.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                if wait == PATIENCE {
                    drawn.set_draw_target(ProgressDrawTarget::stderr());
                    wait = REFRESH;
                }
                let (files, wanted) = match counts.downloads_met.get() {
                    0 => (counts.files_read.get(), counts.files_wanted.get()),
                    met => (counts.downloads_done.get(), met),
                };
                let bytes = HumanBytes(counts.bytes_read.get());
                // With many bundles, the prefix is set and the bar counts those.
                if drawn.prefix().is_empty() {
                    drawn.set_length(wanted);
                    drawn.set_position(files);
                }
                drawn.set_message(format!("{files} files, {bytes} read"));
            }
            drawn.finish_and_clear();
        };
        // If no thread can be started, the work goes on without a bar.
        Self(std::thread::Builder::new().spawn(draw).ok().map(|thread| (bar, stop, thread)))
    }

    pub fn count_bundles(&self, done: usize, all: usize) {
        if let Some((bar, ..)) = &self.0
            && all > 1
        {
            bar.set_prefix(format!("{done} of {all} bundles, "));
            bar.set_length(all as u64);
            bar.set_position(done as u64);
        }
    }

    /// Takes the bar away while something is printed.
    pub fn pause<T>(&self, print: impl FnOnce() -> T) -> T {
        match &self.0 {
            Some((bar, ..)) => bar.suspend(print),
            None => print(),
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((_, stop, thread)) = self.0.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}
