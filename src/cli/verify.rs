//! `evidence verify` and `evidence report`.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;

use super::args::CheckArgs;
use super::output::{CliError, Exit};
use super::output_args::OutputArgs;
use crate::commands::batch::{self, Batch, Shard};
use crate::model::{Item, Plan, Rejection};
use crate::pipeline;
use crate::pipeline::request::{Request, Revision};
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
    /// A tree gives the same findings as a folder, so with --ref no commit is looked up.
    fn open_repository(&self, request: &mut Request) -> Result<(), Rejection> {
        let Some(repository) = self.repo.as_deref().map(pipeline::open_repository).transpose()?.map(Arc::new) else {
            return Ok(());
        };
        match &self.revision {
            None => request.repository = Some(repository),
            Some(name) => {
                let commit = repository.objects().resolve(name).map_err(pipeline::git_refusal)?;
                request.revision = Some(Revision { repository, name: name.clone(), commit, since: self.since.clone() });
            }
        }
        Ok(())
    }

    pub fn run(mut self, summarise: bool) -> Result<Exit, CliError> {
        let mut request = std::mem::take(&mut self.check_args).request()?;
        let many = self.recursive || self.targets.len() > 1 || self.shard.is_some();
        let style = Style { summary: summarise, many, now: request.now, ..self.output_args.style() };
        let progress = self.output_args.progress();
        if let Err(refusal) = self.open_repository(&mut request) {
            let (report, json) = batch::present(pipeline::apply_waivers(*refusal, &request), summarise);
            return self.output_args.print_all(
                style,
                &Plan::single(),
                [vec![Item { json, ..Item::result("--repo", report) }]],
                Vec::new(),
                &progress,
            );
        }
        let batch = Batch::new(&self.targets, self.recursive, self.shard, &request);
        let here = std::env::current_dir().unwrap_or_default();
        self.output_args.print_all(
            style,
            &batch.plan,
            batch.rounds(summarise, &here, &request),
            batch.trouble.clone(),
            &progress,
        )
    }
}

fn shard(text: &str) -> Result<Shard, String> {
    let parsed = text
        .split_once('/')
        .and_then(|(number, of)| Some(Shard { number: number.trim().parse().ok()?, of: of.trim().parse().ok()? }));
    parsed
        .filter(|shard| (1..=shard.of).contains(&shard.number))
        .ok_or_else(|| "expected K/N with K from 1 to N, as in 2/8".into())
}
