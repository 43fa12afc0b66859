//! `evidence merge` and `evidence test`.

use std::path::PathBuf;

use clap::Args;

use super::args::{CheckArgs, PolicyUse};
use super::output::{CliError, Exit};
use super::output_args::OutputArgs;
use crate::commands::{fixtures, merge};
use crate::pipeline;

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
        let request = self.check_args.verifier(PolicyUse::Whole, None)?.request();
        let outcome = match pipeline::open_folder(&self.dir) {
            Ok(root) => fixtures::test(&root, &request),
            Err(rejection) => *rejection,
        };
        self.output_args.print(&self.dir.to_string_lossy(), outcome)
    }
}
