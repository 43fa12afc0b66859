//! `evidence verify` and `evidence report`.

use std::path::PathBuf;

use clap::Args;

use super::args::CheckArgs;
use super::output::{CliError, Exit};
use super::output_args::OutputArgs;
use crate::commands::batch::{self, Batch, Selection, Shard, Sites};
use crate::gather;
use crate::model::{Plan, Totals};
use crate::options::Job;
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
    /// The git repository to look commits up in, and that of --since, --diff and --policy-ref
    #[arg(long, value_name = "DIR")]
    repo: Option<PathBuf>,
    /// Read TARGET from this commit's tree in --repo, not from disk
    #[arg(long = "ref", id = "revision", value_name = "REF", requires = "repo")]
    revision: Option<String>,
    #[command(flatten)]
    check_args: CheckArgs,
    #[command(flatten)]
    output_args: OutputArgs,
}

impl Verify {
    pub fn run(mut self, archive_report: bool) -> Result<Exit, CliError> {
        // With --ref the target is an evidence branch, and --since is about the history of that.
        let earlier_tip = self.check_args.change_args.since.take_if(|_| self.revision.is_some());
        let is_repo_shared = self.check_args.change_args.is_given();
        let mut verifier = self.check_args.verifier(self.repo.as_deref())?.earlier_tip(earlier_tip);
        self.output_args.ask_for_what_it_shows(verifier.shown());
        verifier.shown().items |= archive_report;
        // A commit's tree must give the same findings as a folder, so with --ref no commit is looked up.
        if let (Some(folder), None) = (&self.repo, &self.revision) {
            verifier = verifier.commits_in(folder, is_repo_shared);
        }
        let run = verifier.run(Job::Verify);
        let revision =
            self.repo.zip(self.revision).map(|(folder, name)| gather::open_revision(&folder, &name)).transpose();
        let (paths, recursive, shard) = (self.targets.as_slice(), self.recursive, self.shard);
        let selection = Selection {
            paths,
            revision: revision.as_ref().ok().and_then(Option::as_ref),
            recursive,
            shard,
            archive_report,
        };
        let (output, reader) = (&self.output_args, &run.options.reader);
        let style =
            Style { summary: archive_report, many: selection.is_many(), now: run.options.now, ..output.style() };
        let progress = output.progress(&reader.progress);
        if let Err(rejection) = &revision {
            let sites = Sites::around(&run.options);
            let item =
                batch::verify_opened(Err(rejection.clone()), "--repo".as_ref(), &sites, &run, reader, archive_report);
            return output.print_all(style, &Plan::single(), [vec![item]], Totals::single(), &progress);
        }
        let Batch { plan, totals, rounds } = Batch::new(&selection, &run);
        output.print_all(style, &plan, rounds, totals, &progress)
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
