//! A progress bar on the standard error, for work that takes a while, on a terminal only.

use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

use indicatif::{HumanBytes, ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::output::Stream;
use crate::util::progress::{BYTES_READ, FILES_READ, FILES_WANTED};

const PATIENCE: Duration = Duration::from_millis(500);
const REFRESH: Duration = Duration::from_millis(100);

/// Dropping it clears the bar.
pub struct Progress(Option<(ProgressBar, Sender<()>, JoinHandle<()>)>);

impl Progress {
    pub fn start(wanted: bool) -> Self {
        if !wanted || !Stream::Err.is_terminal() {
            return Self(None);
        }
        let style =
            ProgressStyle::with_template("{bar:30} {prefix}{msg}").unwrap_or_else(|_| ProgressStyle::default_bar());
        let (bar, (stop, stopped)) = (ProgressBar::hidden().with_style(style), channel());
        let drawn = bar.clone();
        let draw = move || {
            let mut wait = PATIENCE;
            while stopped.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                if std::mem::replace(&mut wait, REFRESH) == PATIENCE {
                    drawn.set_draw_target(ProgressDrawTarget::stderr());
                }
                if drawn.prefix().is_empty() {
                    drawn.set_length(FILES_WANTED.get());
                    drawn.set_position(FILES_READ.get());
                }
                drawn.set_message(format!("{} files, {} read", FILES_READ.get(), HumanBytes(BYTES_READ.get())));
            }
            drawn.finish_and_clear();
        };
        Self(std::thread::Builder::new().spawn(draw).ok().map(|thread| (bar, stop, thread)))
    }

    pub fn count_bundles(&self, done: usize, all: usize) {
        if let Some((bar, ..)) = self.0.as_ref().filter(|_| all > 1) {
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
