//! `evidence verify` and `evidence report`.

use std::path::PathBuf;

use clap::Args;

use super::flags::{Judging, Showing};
use super::output::{Exit, Stop, Stream};
use crate::render::{json, text};
use crate::report::Report;
use crate::verify::{self, archive_report};

#[derive(Args)]
pub struct Verify {
    /// A manifest, or the folder that holds one
    target: PathBuf,
    /// The git repository to look commits up in
    #[arg(long, value_name = "DIR")]
    repo: Option<PathBuf>,
    #[command(flatten)]
    judging: Judging,
    #[command(flatten)]
    showing: Showing,
}

impl Verify {
    pub fn run(self, summarise: bool) -> Result<Exit, Stop> {
        let mut options = self.judging.options()?;
        let outcome = match self.repo.as_deref().map(verify::open_repository).transpose() {
            Ok(repository) => {
                options.repository = repository.map(|repository| std::sync::Arc::new(repository) as _);
                verify::path(&self.target, &options)
            }
            Err(refusal) => *refusal,
        };
        let (report, summary) = if summarise {
            let (report, summary) = archive_report::build(outcome);
            (report, Some(summary))
        } else {
            (Report::new(outcome), None)
        };
        let stream = if self.showing.json || report.ok() { Stream::Out } else { Stream::Err };
        Exit::of(report.ok()).after(stream.write(|out| match (self.showing.json, &summary) {
            (true, Some(summary)) => json::pretty(out, &**summary),
            (true, None) => json::pretty(out, &json::verification(&report)),
            (false, _) => text::write(out, &report, self.showing.style(stream, summarise)),
        }))
    }
}
