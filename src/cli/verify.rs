//! `evidence verify` and `evidence report`.

use std::path::PathBuf;

use clap::Args;

use super::args::{CheckArgs, PolicyUse};
use super::output::{CliError, Exit};
use super::output_args::OutputArgs;
use crate::commands::batch::{self, Batch, Selection, Shard};
use crate::model::Plan;
use crate::pipeline::{Request, Revision};
use crate::render::Style;

#[derive(Args)]
pub struct Verify {
    /// A manifest, a folder that holds one, or a zip or tar of such a folder
    #[arg(required = true, value_name = "TARGET")]
    targets: Vec<PathBuf>,
    /// Verify every bundle beneath the folders
    #[arg(long, short)]
    recursive: bool,
    /// Verify only the K-th of N stable parts of the bundles; see `evidence merge`
    #[arg(long, value_name = "K/N", value_parser = shard)]
    shard: Option<Shard>,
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
    check_args: CheckArgs,
    #[command(flatten)]
    output_args: OutputArgs,
}

impl Verify {
    pub fn run(self, archive_report: bool) -> Result<Exit, CliError> {
        let mut verifier = self.check_args.verifier(PolicyUse::Whole, self.repo.as_deref())?;
        self.output_args.ask_for_what_it_shows(&mut verifier.base);
        verifier.base.needs_items |= archive_report;
        // A commit's tree must give the same findings as a folder, so with --ref no commit is looked up.
        if let (Some(folder), None) = (&self.repo, &self.revision) {
            verifier = verifier.repo(folder);
        }
        let request = verifier.request();
        let opened = match (&self.repo, &self.revision) {
            (Some(folder), Some(name)) => Revision::resolve(folder, name).map(|revision| Request {
                revision: Some(Revision { since: self.since, ..revision }),
                ..request.clone()
            }),
            _ => verifier.with_repository(&request),
        };
        let selection =
            Selection { paths: &self.targets, recursive: self.recursive, shard: self.shard, archive_report };
        let output = &self.output_args;
        let style = Style { summary: archive_report, many: selection.is_many(), now: request.now, ..output.style() };
        let progress = output.progress(&request.reader.progress);
        let request = match opened {
            Ok(request) => request,
            Err(rejection) => {
                let item = batch::rejected(rejection, &request, archive_report);
                return output.print_all(style, &Plan::single(), [vec![item]], Vec::new(), &progress);
            }
        };
        let Batch { plan, findings, rounds } = Batch::new(&selection, &request);
        output.print_all(style, &plan, rounds, findings, &progress)
    }
}

fn shard(text: &str) -> Result<Shard, String> {
    if let Some((number, of)) = text.split_once('/')
        && let (Ok(number), Ok(of)) = (number.trim().parse(), of.trim().parse())
        && (1..=of).contains(&number)
    {
        return Ok(Shard { number, of });
    }
    Err("expected K/N with K from 1 to N, as in 2/8".into())
}
