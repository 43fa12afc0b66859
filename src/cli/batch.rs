//! `evidence merge` and `evidence test`.

use std::path::PathBuf;

use clap::Args;

use super::args::CheckArgs;
use super::output::{CliError, Exit};
use super::output_args::OutputArgs;
use crate::commands::{fixtures, merge};
use crate::gather;
use crate::model::Verdict;
use crate::options::Job;
use crate::run::Run;
use crate::source::Target;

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
    /// A folder of bundles, each NAME with its codes in NAME.expected.json
    dir: PathBuf,
    #[command(flatten)]
    check_args: CheckArgs,
    #[command(flatten)]
    output_args: OutputArgs,
}

impl Test {
    pub fn run(self) -> Result<Exit, CliError> {
        let verifier = self.check_args.verifier(None)?;
        let run = verifier.run(Job::Verify);
        let verify_in = |run: &Run<'_>, target: &Target| run.verdict(run.gather(target, &run.options.reader));
        let verify = |target: &Target, now| match now {
            Some(now) => verify_in(&verifier.clone().given_now(now).run(Job::Verify), target),
            None => verify_in(&run, target),
        };
        let verdict = gather::open_folder(&self.dir)
            .map_or_else(Verdict::refusal, |root| fixtures::test(&root, &run.gatherer(), &verify));
        self.output_args.print(&self.dir.to_string_lossy(), verdict)
    }
}
