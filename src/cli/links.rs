//! `evidence links`.

use std::path::PathBuf;

use clap::Args;

use super::output::{CliError, Exit};
use super::output_args::OutputArgs;
use crate::commands::links;
use crate::gather;
use crate::model::Verdict;

#[derive(Args)]
pub struct Links {
    /// The commits, as in v1.3.0..HEAD
    #[arg(default_value = "HEAD")]
    range: String,
    /// The git repository
    #[arg(long, value_name = "DIR", default_value = ".")]
    repo: PathBuf,
    /// A trailer to read beside Orcy-Task and Orcy-Mission
    #[arg(long, value_name = "KEY")]
    trailer: Vec<String>,
    #[command(flatten)]
    output_args: OutputArgs,
}

impl Links {
    pub fn run(self) -> Result<Exit, CliError> {
        let verdict = gather::open_repository(&self.repo).and_then(|repository| {
            links::links(&repository, &self.range, &self.trailer).map_err(gather::git_rejection)
        });
        self.output_args.print("links", verdict.unwrap_or_else(Verdict::refusal))
    }
}
