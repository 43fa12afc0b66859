//! `evidence payload` and `evidence index`, and how any exact bytes are printed.

use std::path::{Path, PathBuf};

use clap::Args;

use super::output::{CliError, Exit, Stream};
use super::output_args::OutputArgs;
use crate::commands::verified_files::{StreamError, Streamed};
use crate::commands::{ScannedBytes, payload};
use crate::gather::{self, Gatherer};
use crate::model::{Refusal, Report, Verdict};
use crate::read::Reader;
use crate::render::{Style, text};
use crate::source::Target;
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
        let certification = self.certification.map(|path| LoadedFile::read(&path));
        print_for(&self.target, |target, gatherer| payload::payload(target, certification.as_ref(), gatherer))
    }
}

impl Index {
    pub fn run(self) -> Result<Exit, CliError> {
        print_for(&self.target, payload::index)
    }
}

fn print_for(
    path: &Path,
    make: impl Fn(&Target, &Gatherer<'_>) -> Result<ScannedBytes, Refusal>,
) -> Result<Exit, CliError> {
    let gatherer = Gatherer::plain(chrono::Utc::now(), Reader::on_all_cores());
    print(gather::open(path, None, &gatherer.reader).map_err(Refusal::from).and_then(|target| make(&target, &gatherer)))
}

pub fn print(result: Result<ScannedBytes, Refusal>) -> Result<Exit, CliError> {
    let scanned = match result {
        Ok(scanned) => scanned,
        Err(refusal) => return refuse(*refusal),
    };
    // A standard error that is closed must not cost the caller the bytes.
    let _ = Stream::Err
        .write(|out| text::findings(out, scanned.report.findings(), OutputArgs::default().style().color_stderr));
    Exit::Verified.after(Stream::Out.write(|out| out.write_all(scanned.bytes())))
}

/// Prints a stream and then, on the standard error, what there is to say of it.
pub fn stream(result: Result<(impl Streamed, Verdict), Refusal>) -> Result<Exit, CliError> {
    let (streamed, mut verdict) = match result {
        Ok(ready) => ready,
        Err(refusal) => return refuse(*refusal),
    };
    let written = Stream::Out.write(|out| match streamed.write(out) {
        Ok(()) => Ok(None),
        Err(StreamError::Changed(rejection)) => Ok(Some(rejection)),
        Err(StreamError::Output(error)) => Err(error),
    });
    match written {
        Ok(Some(rejection)) => refuse(Verdict::refusal(rejection)),
        Ok(None) => {
            verdict.outcome_mut().entries.clear();
            verdict.outcome_mut().headline.get_or_insert_with(|| "packed".into());
            let report = Report::new(verdict);
            let style = Style { summary: true, ..OutputArgs::default().style() };
            let _ = Stream::Err.write(|out| text::write(out, &report, None, style, style.color_stderr));
            Ok(Exit::Verified)
        }
        Err(error) => Exit::Verified.after(Err(error)),
    }
}

pub fn refuse(verdict: Verdict) -> Result<Exit, CliError> {
    OutputArgs::default().print("", verdict.titled("refused"))
}
