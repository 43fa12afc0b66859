//! `evidence payload` and `evidence index`, and how any exact bytes are printed.

use std::path::PathBuf;

use clap::Args;

use super::output::{CliError, Exit, Stream};
use super::output_args::OutputArgs;
use crate::commands::verified_files::{StreamError, Streamed};
use crate::commands::{ScannedBytes, payload};
use crate::model::{Outcome, Rejection, Report};
use crate::pipeline::{self, Request};
use crate::render::{Style, text};
use crate::source::host::LoadedFile;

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
    pub fn run(self) -> Result<Exit, CliError> {
        let certification = self.certification.map(|path| LoadedFile::read(&path).into());
        let request = Request { certification, ..Request::at(chrono::Utc::now()) };
        print(pipeline::open(&self.target, &request).and_then(|target| payload::payload(&target, &request)))
    }
}

impl Index {
    pub fn run(self) -> Result<Exit, CliError> {
        let request = Request::at(chrono::Utc::now());
        print(pipeline::open(&self.target, &request).and_then(|target| payload::index(&target, &request)))
    }
}

pub fn print(result: Result<ScannedBytes, Rejection>) -> Result<Exit, CliError> {
    let mut scanned = match result {
        Ok(scanned) => scanned,
        Err(rejection) => return refuse(*rejection),
    };
    let report = Report::new(Outcome::of(std::mem::take(&mut scanned.warnings)));
    // A standard error that is closed must not cost the caller the bytes.
    let _ = Stream::Err.write(|out| text::findings(out, &report.findings, OutputArgs::default().style().color_stderr));
    Exit::Verified.after(Stream::Out.write(|out| out.write_all(scanned.bytes())))
}

/// Prints a stream and then, on the standard error, what there is to say of it.
pub fn stream(result: Result<(impl Streamed, Outcome), Rejection>) -> Result<Exit, CliError> {
    let (streamed, outcome) = match result {
        Ok(ready) => ready,
        Err(rejection) => return refuse(*rejection),
    };
    let written = Stream::Out.write(|out| match streamed.write(out) {
        Ok(()) => Ok(None),
        Err(StreamError::Changed(rejection)) => Ok(Some(rejection)),
        Err(StreamError::Output(error)) => Err(error),
    });
    match written {
        Ok(Some(rejection)) => refuse(*rejection),
        Ok(None) => {
            let report = Report::new(Outcome {
                entries: Vec::new(),
                headline: outcome.headline.clone().or(Some("packed".into())),
                ..outcome
            });
            let style = Style { summary: true, ..OutputArgs::default().style() };
            let _ = Stream::Err.write(|out| text::write(out, &report, None, style, style.color_stderr));
            Ok(Exit::Verified)
        }
        Err(error) => Exit::Verified.after(Err(error)),
    }
}

pub fn refuse(mut outcome: Outcome) -> Result<Exit, CliError> {
    outcome.findings.sort_by_key(|finding| finding.severity);
    OutputArgs::default().print("", Outcome { headline: Some("refused".into()), ..outcome })
}
