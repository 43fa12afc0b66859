//! `evidence payload` and `evidence index`, and how any exact bytes are printed.

use std::path::PathBuf;

use clap::Args;

use super::output::{Exit, Stop, Stream};
use super::showing::Showing;
use crate::options::Options;
use crate::produce::cargo::{Broken, Streamed};
use crate::produce::{Exact, derived};
use crate::render::{Style, text};
use crate::report::{Outcome, Refused, Report};
use crate::verify;

#[derive(Args)]
pub struct Payload {
    /// A manifest or an elizaOS certification, or the folder that holds one
    target: PathBuf,
    /// An elizaOS certification that lies outside its bundle
    #[arg(long, value_name = "FILE")]
    certification: Option<PathBuf>,
}

#[derive(Args)]
pub struct Index {
    /// A manifest, or the folder that holds one
    target: PathBuf,
}

impl Payload {
    pub fn run(self) -> Result<Exit, Stop> {
        let options = Options { certification: self.certification, ..Options::at(chrono::Utc::now()) };
        print(verify::open(&self.target, &options).and_then(|target| derived::payload(&target, &options)))
    }
}

impl Index {
    pub fn run(self) -> Result<Exit, Stop> {
        let options = Options::at(chrono::Utc::now());
        print(verify::open(&self.target, &options).and_then(|target| derived::index(&target, &options)))
    }
}

pub fn print(result: Result<Exact, Refused>) -> Result<Exit, Stop> {
    let mut exact = match result {
        Ok(exact) => exact,
        Err(refusal) => return refuse(*refusal),
    };
    let report = Report::new(Outcome::of(std::mem::take(&mut exact.warnings)));
    let _ = Stream::Err.write(|out| text::findings(out, &report.findings, Showing::default().style().color.1));
    Exit::Verified.after(Stream::Out.write(|out| out.write_all(exact.bytes())))
}

/// Prints a stream and then, on the standard error, what there is to say of it.
pub fn stream(result: Result<(impl Streamed, Outcome), Refused>) -> Result<Exit, Stop> {
    let (streamed, outcome) = match result {
        Ok(ready) => ready,
        Err(refusal) => return refuse(*refusal),
    };
    let written = Stream::Out.write(|out| match streamed.write(out) {
        Ok(()) => Ok(None),
        Err(Broken::Changed(refusal)) => Ok(Some(refusal)),
        Err(Broken::Output(error)) => Err(error),
    });
    match written {
        Ok(Some(refusal)) => refuse(*refusal),
        Ok(None) => {
            let report = Report::new(Outcome {
                entries: Vec::new(),
                headline: outcome.headline.clone().or(Some("packed".into())),
                ..outcome
            });
            let style = Style { summary: true, ..Showing::default().style() };
            let _ = Stream::Err.write(|out| text::write(out, &report, None, style, style.color.1));
            Ok(Exit::Verified)
        }
        Err(error) => Exit::Verified.after(Err(error)),
    }
}

pub fn refuse(mut outcome: Outcome) -> Result<Exit, Stop> {
    outcome.findings.sort_by_key(|finding| finding.severity);
    Showing::default().print("", Outcome { headline: Some("refused".into()), ..outcome })
}
