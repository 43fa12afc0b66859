//! The error for options that cannot be used.

use std::fmt;

use crate::model::Clean;

/// An option that cannot be used, such as a policy with a mistake in it or a key file that cannot be read.
///
/// Evidence that is bad or absent is no error, but a [`Report`](super::Report) that fails. The text has a line for each
/// thing that is wrong, and is sanitized like a report.
#[derive(Clone, Debug)]
pub struct Error(String);

impl Error {
    pub(crate) fn new(message: impl AsRef<str>) -> Self {
        let lines: Vec<_> = message.as_ref().lines().map(|line| Clean::sentence(line).reopen()).collect();
        Self(lines.join("\n"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}
