//! How the caller wants a target judged. Nothing in here ever comes from the target.

use crate::base::time::Time;

#[derive(Clone, Debug)]
pub struct Options {
    pub now: Time,
    /// Only a time that the caller chose goes into the report; the clock would make it differ.
    pub now_given: bool,
    pub expect_version: Option<String>,
    pub expect_commit: Option<String>,
    pub strict: bool,
    /// Absent: as the format prefers.
    pub replay: Option<bool>,
    pub jobs: usize,
    /// The format to read the target as, whatever it looks like.
    pub kind: Option<String>,
}

impl Options {
    pub fn at(now: Time) -> Self {
        Self {
            now,
            now_given: false,
            expect_version: None,
            expect_commit: None,
            strict: false,
            replay: None,
            jobs: std::thread::available_parallelism().map_or(1, usize::from),
            kind: None,
        }
    }
}
