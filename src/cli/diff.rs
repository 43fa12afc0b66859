//! `evidence diff`.

use std::path::PathBuf;

use clap::Args;

use super::flags::Trusting;
use super::output::{Exit, Stop};
use super::showing::Showing;
use crate::verify::baseline;

#[derive(Args)]
pub struct Diff {
    /// The earlier release
    old: PathBuf,
    /// The later release
    new: PathBuf,
    #[command(flatten)]
    trusting: Trusting,
    #[command(flatten)]
    showing: Showing,
}

impl Diff {
    pub fn run(self) -> Result<Exit, Stop> {
        self.showing.print("diff", baseline::diff(&self.old, &self.new, &self.trusting.options()?))
    }
}
