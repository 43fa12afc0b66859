//! `evidence merge` and `evidence test`.

use std::path::PathBuf;

use clap::Args;

use super::flags::Judging;
use super::output::{Exit, Stop};
use super::showing::Showing;
use crate::verify::{self, fixtures, merge};

#[derive(Args)]
pub struct Merge {
    /// The output of `verify --shard K/N --format jsonl`, for every K
    #[arg(required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    showing: Showing,
}

impl Merge {
    pub fn run(self) -> Result<Exit, Stop> {
        self.showing.print("merge", merge::merge(&self.files))
    }
}

#[derive(Args)]
pub struct Test {
    /// A folder of bundles, each NAME with its codes in NAME.expected.json
    dir: PathBuf,
    #[command(flatten)]
    judging: Judging,
    #[command(flatten)]
    showing: Showing,
}

impl Test {
    pub fn run(self) -> Result<Exit, Stop> {
        let options = self.judging.options()?;
        self.showing.print(
            &self.dir.to_string_lossy(),
            verify::open_folder(&self.dir).map_or_else(|refusal| *refusal, |root| fixtures::test(&root, &options)),
        )
    }
}
