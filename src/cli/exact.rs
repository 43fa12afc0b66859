//! `evidence payload` and `evidence index`, and how any exact bytes are printed.

use std::path::PathBuf;

use clap::Args;

use super::flags::Showing;
use super::output::{Exit, Stop, Stream};
use crate::options::Options;
use crate::produce::{Exact, Refused, derived};
use crate::render::text;
use crate::report::{Outcome, Report};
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
        print(verify::open(&self.target).and_then(|target| derived::payload(&target, &options)))
    }
}

impl Index {
    pub fn run(self) -> Result<Exit, Stop> {
        print(verify::open(&self.target).and_then(|target| derived::index(&target, &Options::at(chrono::Utc::now()))))
    }
}

pub fn print(result: Result<Exact, Refused>) -> Result<Exit, Stop> {
    let mut exact = match result {
        Ok(exact) => exact,
        Err(refusal) => return refuse(*refusal),
    };
    let report = Report::new(Outcome::of(std::mem::take(&mut exact.warnings)));
    let _ = Stream::Err
        .write(|out| text::findings(out, &report.findings, Showing::default().style(Stream::Err, false).color));
    Exit::Verified.after(Stream::Out.write(|out| out.write_all(exact.bytes())))
}

pub fn refuse(mut outcome: Outcome) -> Result<Exit, Stop> {
    outcome.findings.sort_by_key(|finding| finding.severity);
    Showing::default().print(Outcome { headline: Some("refused".into()), ..outcome })
}
