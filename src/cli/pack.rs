//! `evidence pack`.

use std::path::PathBuf;

use clap::Args;

use super::args::{CheckArgs, in_ci};
use super::output::{CliError, Exit, Stream};
use super::payload;
use crate::commands::pack;
use crate::commands::pack::silos::{self, Run, Silo};
use crate::commands::verified_files::VerifiedFiles;
use crate::formats::elizaos::documents::TIERS;
use crate::model::{Outcome, Rejection};
use crate::pipeline;
use crate::pipeline::request::Request;
use crate::source::ReadError;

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
    check_args: CheckArgs,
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
    pub fn run(mut self) -> Result<Exit, CliError> {
        if Stream::Out.is_terminal() {
            return Err(CliError::Usage(
                "a tar is not printed to a terminal; redirect it, as in `> bundle.tar`".into(),
            ));
        }
        let request = std::mem::take(&mut self.check_args).request()?;
        let Some(target) = &self.target else { return payload::stream(self.silos(runner()?, &request)) };
        let cargo = pipeline::open(target, &request).and_then(|target| VerifiedFiles::of(&target, &request));
        payload::stream(
            cargo.map(|(cargo, outcome)| (pack::Pack::from(cargo), Outcome { facts: Vec::new(), ..outcome })),
        )
    }

    fn silos(&self, runner: String, request: &Request) -> Result<(pack::Pack, Outcome), Rejection> {
        let repository = pipeline::open_repository(&self.repo)?;
        let commit =
            repository.head().map_err(|why| pipeline::git_refusal(ReadError::Unreadable(format!("--repo: {why}"))))?;
        let run = Run { tier: self.tier.clone().unwrap_or_default(), commit, branch: repository.head_branch(), runner };
        let open = |(name, lane, folder): &(String, Option<String>, PathBuf)| {
            let root = folder.try_exists().unwrap_or(true).then(|| pipeline::open_folder(folder)).transpose()?;
            Ok(Silo { name: name.clone(), lane: lane.clone(), root })
        };
        silos::pack(&self.silo.iter().map(open).collect::<Result<Vec<_>, Rejection>>()?, &run, request)
    }
}

fn runner() -> Result<String, CliError> {
    match std::env::var("ELIZA_EVIDENCE_RUNNER").unwrap_or_default().as_str() {
        "" => Ok(if in_ci() { "ci" } else { "local" }.into()),
        named @ ("local" | "vast" | "ci") => Ok(named.into()),
        _ => Err(CliError::Usage("ELIZA_EVIDENCE_RUNNER must be local, vast or ci".into())),
    }
}
