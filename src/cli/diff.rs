//! `evidence diff`.

use std::path::PathBuf;

use clap::Args;

use super::args::TrustArgs;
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
    trust_args: TrustArgs,
    #[command(flatten)]
    output_args: OutputArgs,
}

impl Diff {
    pub fn run(self) -> Result<Exit, CliError> {
        let verifier = self.trust_args.verifier()?.baseline(&self.old);
        self.output_args.print("diff", diff(&self.new, &verifier.run(Job::Compare)))
    }
}
