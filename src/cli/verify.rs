//! `evidence verify` and `evidence report`.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;

use super::flags::{Judging, Showing};
use super::output::{Exit, Stop, Stream};
use crate::options::{Options, Revision};
use crate::render::{json, text};
use crate::report::{Outcome, Report};
use crate::verify::{self, archive_report};

#[derive(Args)]
pub struct Verify {
    /// A manifest, or the folder that holds one
    target: PathBuf,
    /// The git repository to look commits up in
    #[arg(long, value_name = "DIR")]
    repo: Option<PathBuf>,
    /// Read TARGET from this commit's tree in --repo, not from disk
    #[arg(long = "ref", id = "revision", value_name = "REF", requires = "repo")]
    revision: Option<String>,
    /// An earlier tip of the evidence branch, which its history must still hold
    #[arg(long, value_name = "COMMIT", requires = "revision")]
    since: Option<String>,
    #[command(flatten)]
    judging: Judging,
    #[command(flatten)]
    showing: Showing,
}

impl Verify {
    /// A tree gives the same findings as a folder, so with --ref no commit is looked up.
    fn open_repository(&self, options: &mut Options) -> Result<(), Box<Outcome>> {
        let Some(repository) = self.repo.as_deref().map(verify::open_repository).transpose()?.map(Arc::new) else {
            return Ok(());
        };
        match &self.revision {
            None => options.repository = Some(repository),
            Some(name) => {
                let commit = repository.objects().resolve(name).map_err(verify::git_refusal)?;
                options.revision = Some(Revision { repository, name: name.clone(), commit, since: self.since.clone() });
            }
        }
        Ok(())
    }

    pub fn run(mut self, summarise: bool) -> Result<Exit, Stop> {
        let mut options = std::mem::take(&mut self.judging).options()?;
        let outcome = self
            .open_repository(&mut options)
            .map_or_else(|refusal| *refusal, |()| verify::path(&self.target, &options));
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
