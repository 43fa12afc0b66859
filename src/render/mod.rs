//! The output formats, one in each file. A renderer only receives reports that have been through the sanitizer.

mod annotations;
pub mod codes;
mod diagnostic;
mod github;
mod gitlab;
mod html;
mod job_summary;
pub mod json;
mod jsonl;
mod junit;
mod markdown;
mod marks;
mod patch;
mod record;
mod review;
mod sarif;
pub mod text;
mod view;
mod vsa;

use std::io::{self, Write};

pub use self::job_summary::with_job_summary;
use crate::model::{Item, Plan, Totals};
use crate::util::time::Time;

pub type Start = fn(Style) -> Box<dyn Renderer>;

/// The values of `--format`.
pub const OUTPUTS: &[(&str, Start)] = &[
    ("text", text::start),
    ("json", json::start),
    ("jsonl", jsonl::start),
    ("sarif", sarif::start),
    ("junit", junit::start),
    ("markdown", markdown::start),
    ("html", html::start),
    ("github", github::start),
    ("gitlab", gitlab::start),
    ("vsa", vsa::start),
];

pub fn start(name: &str, style: Style) -> Option<Box<dyn Renderer>> {
    OUTPUTS.iter().find(|(known, _)| *known == name).map(|(_, start)| start(style))
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    pub color_stdout: bool,
    pub color_stderr: bool,
    pub quiet: bool,
    /// Whether to add what a reviewer reads: the facts and the entries.
    pub summary: bool,
    /// Whether the caller asked about several targets, even if only one is found.
    pub many: bool,
    pub now: Time,
}

pub struct Streams<'a> {
    pub out: &'a mut dyn Write,
    /// Only a job summary and the text about a rejected target go here.
    pub err: &'a mut dyn Write,
}

/// A renderer receives the reports one by one, so that a format which streams need not keep them in memory.
pub trait Renderer {
    fn open(&mut self, _: &mut Streams<'_>, _: &Plan) -> io::Result<()> {
        Ok(())
    }

    fn item(&mut self, streams: &mut Streams<'_>, item: &Item) -> io::Result<()>;

    /// Receives the findings about the run as a whole. It is called before `close`, and only if there are any.
    fn run_findings(&mut self, streams: &mut Streams<'_>, run: &Item) -> io::Result<()> {
        self.item(streams, run)
    }

    fn close(&mut self, streams: &mut Streams<'_>, totals: &Totals) -> io::Result<()>;
}
