//! `evidence verify` and `evidence report`.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;

use super::flags::Judging;
use super::output::{Exit, Stop};
use super::showing::Showing;
use crate::options::{Options, Revision};
use crate::render::Style;
use crate::report::{Item, Plan, Refused};
use crate::verify;
use crate::verify::batch::{self, Batch, Shard};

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
    judging: Judging,
    #[command(flatten)]
    showing: Showing,
}

impl Verify {
    /// A tree gives the same findings as a folder, so with --ref no commit is looked up.
    fn open_repository(&self, options: &mut Options) -> Result<(), Refused> {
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
        let many = self.recursive || self.targets.len() > 1 || self.shard.is_some();
        let style = Style { summary: summarise, many, now: options.now, ..self.showing.style() };
        let progress = self.showing.progress();
        if let Err(refusal) = self.open_repository(&mut options) {
            let (report, json) = batch::present(verify::conclude(*refusal, &options), summarise);
            return self.showing.print_all(
                style,
                &Plan::single(),
                [vec![Item { json, ..Item::result("--repo", report) }]],
                Vec::new(),
                &progress,
            );
        }
        let batch = Batch::new(&self.targets, self.recursive, self.shard, &options);
        let here = std::env::current_dir().unwrap_or_default();
        self.showing.print_all(
            style,
            &batch.plan,
            batch.rounds(summarise, &here, &options),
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
