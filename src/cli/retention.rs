//! `evidence retention`.

use std::path::PathBuf;

use chrono::TimeDelta;
use clap::Args;

use super::output::{CliError, Exit};
use super::output_args::OutputArgs;
use crate::commands::retention::{CleanupLimits, advise};
use crate::gather::{Gatherer, open_folder};
use crate::model::Verdict;
use crate::read::Reader;
use crate::util::time::{self, Time};

#[derive(Args)]
pub struct Retention {
    /// The folder of bundles, or of one folder for each run
    dir: PathBuf,
    /// A run older than this is due, as in 14d or 336h; 0 or `never` for no limit
    #[arg(long, value_name = "SPAN", value_parser = age)]
    max_age: Option<TimeDelta>,
    /// The oldest runs beyond this many are due; 0 for no limit
    #[arg(long, value_name = "N")]
    max_runs: Option<usize>,
    /// A run that is still going, and so never due
    #[arg(long, value_name = "NAME")]
    keep: Vec<String>,
    /// The moment to judge by; a date will do [default: the clock]
    #[arg(long, value_name = "TIME", value_parser = time::parse_typed)]
    now: Option<Time>,
    #[command(flatten)]
    output_args: OutputArgs,
}

fn age(text: &str) -> Result<TimeDelta, String> {
    let off = ["unlimited", "none", "off", "never", "0"].contains(&text.trim().to_ascii_lowercase().as_str());
    if off { Ok(TimeDelta::zero()) } else { time::parse_span(text) }
}

impl Retention {
    pub fn run(self) -> Result<Exit, CliError> {
        let limits = CleanupLimits {
            max_age: self.max_age.filter(|age| !age.is_zero()),
            max_runs: self.max_runs.filter(|runs| *runs > 0),
            keep: self.keep,
        };
        let gatherer = Gatherer::plain(self.now.unwrap_or_else(chrono::Utc::now), Reader::on_all_cores());
        let verdict =
            open_folder(&self.dir).map_or_else(Verdict::refusal, |root| advise(&self.dir, &root, &limits, &gatherer));
        self.output_args.print("retention", verdict)
    }
}
