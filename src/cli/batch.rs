//! `evidence merge` and `evidence test`.

use std::path::PathBuf;

use clap::Args;

use super::args::CheckArgs;
use super::output::{CliError, Exit};
use super::output_args::OutputArgs;
use crate::api::Verifier;
use crate::commands::fixtures::{self, Fixture, Subject};
use crate::commands::merge;
use crate::gather::{self, Location};
use crate::model::Verdict;
use crate::options::Job;

#[derive(Args)]
pub struct Merge {
    /// The output of `verify --shard K/N --format jsonl`, for every K
    #[arg(required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    output_args: OutputArgs,
}

impl Merge {
    pub fn run(self) -> Result<Exit, CliError> {
        self.output_args.print("merge", merge::merge(&self.files))
    }
}

#[derive(Args)]
pub struct Test {
    /// A folder of fixtures, which are bundles or folders of reports, each NAME with its codes in NAME.expected.json
    dir: PathBuf,
    #[command(flatten)]
    check_args: CheckArgs,
    #[command(flatten)]
    output_args: OutputArgs,
}

impl Test {
    pub fn run(self) -> Result<Exit, CliError> {
        let mut verifier = self.check_args.verifier(None)?;
        verifier.shown().is_last_in_process = false;
        let run = verifier.run(Job::Verify);
        let (baseline, judge) = (run.options.baseline.as_ref(), |fixture: &Fixture| judge(fixture, verifier.clone()));
        let verdict = gather::open_folder(&self.dir)
            .map_or_else(Verdict::refusal, |root| fixtures::test(&root, baseline, &run.gatherer(), &judge));
        self.output_args.print(&self.dir.to_string_lossy(), verdict)
    }
}

fn judge(fixture: &Fixture, mut verifier: Verifier) -> Result<Verdict, String> {
    let Fixture { subject, now, baseline, change } = fixture;
    if let Some(now) = now {
        verifier = verifier.given_now(*now);
    }
    if let Some(baseline) = baseline {
        verifier = verifier.baseline(baseline);
    }
    if let Some((folder, diff)) = change {
        verifier = verifier.diff(folder, diff).map_err(|error| error.to_string())?;
    }
    Ok(match subject {
        Subject::Manifest(target) => {
            let run = verifier.run(Job::Verify);
            run.verdict(run.gather(target, &run.options.reader))
        }
        Subject::Reports(path) => {
            let run = verifier.run(Job::Check);
            run.verdict(run.gather_reports(&[Location::on_disk(path)]))
        }
    })
}
