//! `evidence diff`.

use std::path::PathBuf;

use clap::Args;

use super::flags::{Showing, Trusting};
use super::output::{Exit, Stop};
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
        self.showing.print(baseline::diff(&self.old, &self.new, &self.trusting.options()?))
    }
}
