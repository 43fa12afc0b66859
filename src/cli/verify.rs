//! `evidence verify` and `evidence report`.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;

use super::args::CheckArgs;
use super::baseline_args::revision;
use super::output::{CliError, Exit};
use super::output_args::OutputArgs;
use crate::commands::batch::{self, Batch, Selection, Shard};
use crate::model::{Item, Plan, Rejection};
use crate::pipeline::{self, Request, Revision};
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
    /// A commit's tree must give the same findings as a folder, so with --ref no commit is looked up.
    fn open_repository(&self, request: &mut Request) -> Result<(), Rejection> {
        let Some(folder) = &self.repo else { return Ok(()) };
        match &self.revision {
            None => request.repository = Some(Arc::new(pipeline::open_repository(folder)?)),
            Some(name) => request.revision = Some(Revision { since: self.since.clone(), ..revision(folder, name)? }),
        }
        Ok(())
    }

    pub fn run(mut self, archive_report: bool) -> Result<Exit, CliError> {
        let mut request = std::mem::take(&mut self.check_args).request(self.repo.as_deref())?;
        self.output_args.ask_for_what_it_shows(&mut request);
        request.needs_items |= archive_report;
        // Without a working folder, only the paths of annotations change: they are then shown in full.
        let working_folder = std::env::current_dir().unwrap_or_default();
        let selection = Selection {
            paths: &self.targets,
            recursive: self.recursive,
            shard: self.shard,
            archive_report,
            working_folder: &working_folder,
        };
        let output = &self.output_args;
        let style = Style { summary: archive_report, many: selection.is_many(), now: request.now, ..output.style() };
        let progress = output.progress(&request.reader.progress);
        if let Err(rejection) = self.open_repository(&mut request) {
            let (report, json) = batch::present(pipeline::reject(*rejection, &request), archive_report);
            let item = Item { json, ..Item::result("--repo", report) };
            return output.print_all(style, &Plan::single(), [vec![item]], Vec::new(), &progress);
        }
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
