//! `evidence diff`.

use std::path::PathBuf;

use clap::Args;

use super::args::TrustArgs;
use super::change_args::{ChangeArgs, IN_REPO};
use super::output::{CliError, Exit};
use super::output_args::OutputArgs;
use crate::commands::diff::diff;
use crate::options::Job;

#[derive(Args)]
pub struct Diff {
    /// The earlier release, or a folder of its reports
    old: PathBuf,
    /// The later release
    new: PathBuf,
    #[command(flatten)]
    change_args: ChangeArgs,
    /// The repository of --since, --diff and --policy-ref [default: .]
    #[arg(long, value_name = "DIR", requires = IN_REPO)]
    repo: Option<PathBuf>,
    #[command(flatten)]
    trust_args: TrustArgs,
    #[command(flatten)]
    output_args: OutputArgs,
}

impl Diff {
    pub fn run(self) -> Result<Exit, CliError> {
        let verifier = self.change_args.verifier(&self.trust_args, self.repo.as_deref())?.baseline(&self.old);
        self.output_args.print("diff", diff(&self.new, &verifier.run(Job::Compare)))
    }
}
