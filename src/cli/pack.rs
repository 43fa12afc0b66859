//! `evidence pack`.

use std::path::PathBuf;

use clap::Args;

use super::exact;
use super::flags::{Judging, in_ci};
use super::output::{Exit, Stop, Stream};
use crate::format::elizaos::TIERS;
use crate::options::Options;
use crate::produce::cargo::Cargo;
use crate::produce::pack;
use crate::produce::silos::{self, Run, Silo};
use crate::report::{Outcome, Refused};
use crate::source::Fault;
use crate::verify;

#[derive(Args)]
pub struct Pack {
    /// The bundle to pack
    #[arg(required_unless_present = "format", conflicts_with = "format")]
    target: Option<PathBuf>,
    /// Build a bundle of this format from --silo folders instead
    #[arg(long = "as", id = "format", value_name = "FORMAT", value_parser = ["elizaos"], requires_all = ["tier", "silo"])]
    format: Option<String>,
    /// How much of the test suite ran
    #[arg(long, value_parser = TIERS, requires = "format")]
    tier: Option<String>,
    /// The repository whose commit was tested
    #[arg(long, value_name = "DIR", default_value = ".")]
    repo: PathBuf,
    /// A producer's folder
    #[arg(long, value_name = "NAME[:LANE]=DIR", value_parser = silo, requires = "format")]
    silo: Vec<(String, Option<String>, PathBuf)>,
    #[command(flatten)]
    judging: Judging,
}

fn silo(text: &str) -> Result<(String, Option<String>, PathBuf), String> {
    let (head, folder) = text.split_once('=').ok_or("expected NAME=DIR or NAME:LANE=DIR")?;
    let (name, lane) = head.split_once(':').map_or((head, None), |(name, lane)| (name, Some(lane)));
    let plain = |word: &str| {
        !word.is_empty() && !word.starts_with('.') && word.chars().all(|c| c.is_alphanumeric() || "._-".contains(c))
    };
    let valid = plain(name) && lane.is_none_or(plain);
    valid
        .then(|| (name.to_owned(), lane.map(str::to_owned), folder.into()))
        .ok_or_else(|| "expected a name and lane of letters, digits, `.`, `_` and `-`".into())
}

impl Pack {
    pub fn run(mut self) -> Result<Exit, Stop> {
        if Stream::Out.is_terminal() {
            return Err(Stop::Usage("a tar is not printed to a terminal; redirect it, as in `> bundle.tar`".into()));
        }
        let options = std::mem::take(&mut self.judging).options()?;
        let Some(target) = &self.target else { return exact::stream(self.silos(runner()?, &options)) };
        let cargo = verify::open(target, &options).and_then(|target| Cargo::of(&target, &options));
        exact::stream(cargo.map(|(cargo, outcome)| (pack::Pack::from(cargo), Outcome { facts: Vec::new(), ..outcome })))
    }

    fn silos(&self, runner: String, options: &Options) -> Result<(pack::Pack, Outcome), Refused> {
        let repository = verify::open_repository(&self.repo)?;
        let commit =
            repository.head().map_err(|why| verify::git_refusal(Fault::Unreadable(format!("--repo: {why}"))))?;
        let run = Run { tier: self.tier.clone().unwrap_or_default(), commit, branch: repository.head_branch(), runner };
        let open = |(name, lane, folder): &(String, Option<String>, PathBuf)| {
            let root = folder.try_exists().unwrap_or(true).then(|| verify::open_folder(folder)).transpose()?;
            Ok(Silo { name: name.clone(), lane: lane.clone(), root })
        };
        silos::pack(&self.silo.iter().map(open).collect::<Result<Vec<_>, Refused>>()?, &run, options)
    }
}

fn runner() -> Result<String, Stop> {
    match std::env::var("ELIZA_EVIDENCE_RUNNER").unwrap_or_default().as_str() {
        "" => Ok(if in_ci() { "ci" } else { "local" }.into()),
        named @ ("local" | "vast" | "ci") => Ok(named.into()),
        _ => Err(Stop::Usage("ELIZA_EVIDENCE_RUNNER must be local, vast or ci".into())),
    }
}
