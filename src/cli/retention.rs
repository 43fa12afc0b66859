//! `evidence retention`.

use std::path::PathBuf;

use chrono::TimeDelta;
use clap::Args;

use super::output::{Exit, Stop};
use super::showing::Showing;
use crate::base::time::{self, Time};
use crate::options::Options;
use crate::verify::open_folder;
use crate::verify::retention::{Reaper, advise};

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
    showing: Showing,
}

fn age(text: &str) -> Result<TimeDelta, String> {
    let off = ["unlimited", "none", "off", "never", "0"].contains(&text.trim().to_ascii_lowercase().as_str());
    if off { Ok(TimeDelta::zero()) } else { time::parse_span(text) }
}

impl Retention {
    pub fn run(self) -> Result<Exit, Stop> {
        let reaper = Reaper {
            max_age: self.max_age.filter(|age| !age.is_zero()),
            max_runs: self.max_runs.filter(|runs| *runs > 0),
            keep: self.keep,
        };
        let options = Options::at(self.now.unwrap_or_else(chrono::Utc::now));
        self.showing.print(
            "retention",
            open_folder(&self.dir).map_or_else(|refusal| *refusal, |root| advise(&self.dir, &root, &reaper, &options)),
        )
    }
}
