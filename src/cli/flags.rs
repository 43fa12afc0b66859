//! Flags that several commands share.

use std::num::NonZeroUsize;

use clap::{Args, ColorChoice};

use super::output::{Stop, Stream};
use crate::base::time::{self, Time};
use crate::options::Options;
use crate::render::text::Style;

/// How a target is judged.
#[derive(Args, Default)]
#[command(next_help_heading = "Checks")]
pub struct Judging {
    /// The moment for expiry, waivers, age and keys; a date will do [default: the clock]
    #[arg(long, value_name = "TIME", value_parser = time::parse_typed)]
    pub now: Option<Time>,
    /// Fail unless the evidence is for this version
    #[arg(long, value_name = "VERSION")]
    expect_version: Option<String>,
    /// Fail unless the evidence is for this commit
    #[arg(long, value_name = "SHA", value_parser = commit_id)]
    expect_commit: Option<String>,
    /// Let warnings fail
    #[arg(long)]
    strict: bool,
    /// Verify a second time from fresh reads [default for evidence bundles]
    #[arg(long, overrides_with = "no_replay")]
    replay: bool,
    /// Skip the second pass
    #[arg(long)]
    no_replay: bool,
    /// Files to read at once [default: the number of cores]
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
}

pub fn commit_id(text: &str) -> Result<String, String> {
    let id = text.trim();
    let valid = (7..=64).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    valid.then(|| id.to_ascii_lowercase()).ok_or_else(|| "expected a commit id of 7 to 64 hex digits".into())
}

impl Judging {
    pub fn options(self) -> Result<Options, Stop> {
        let defaults = Options::at(self.now.unwrap_or_else(chrono::Utc::now));
        Ok(Options {
            now_given: self.now.is_some(),
            expect_version: self.expect_version.map(|version| version.trim().to_owned()),
            expect_commit: self.expect_commit,
            strict: self.strict,
            replay: (self.replay || self.no_replay).then_some(self.replay),
            jobs: self.jobs.map_or(defaults.jobs, usize::from),
            ..defaults
        })
    }
}

/// How a result is shown.
#[derive(Args, Default)]
#[command(next_help_heading = "Output")]
pub struct Showing {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// In text, print nothing but the codes of a rejection
    #[arg(long, short)]
    pub quiet: bool,
    /// When to use colour; NO_COLOR turns auto off
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    color: ColorChoice,
}

impl Showing {
    pub fn style(&self, stream: Stream, summary: bool) -> Style {
        let unwanted = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
        let dumb = std::env::var_os("TERM").is_some_and(|terminal| terminal == "dumb");
        let color = match self.color {
            ColorChoice::Auto => stream.is_terminal() && !unwanted && !dumb,
            choice => choice == ColorChoice::Always,
        };
        Style { color, quiet: self.quiet, summary }
    }
}
