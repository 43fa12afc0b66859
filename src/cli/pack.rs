//! `evidence pack`.

use std::path::{Path, PathBuf};

use clap::Args;

use super::args::{CheckArgs, in_ci};
use super::output::{CliError, Exit, Stream};
use super::payload;
use crate::api::Verifier;
use crate::commands::pack;
use crate::commands::pack::silos::{self, Silo, TestRun};
use crate::commands::verified_files::VerifiedFiles;
use crate::formats::elizaos::documents::TIERS;
use crate::gather;
use crate::model::{Refusal, Verdict};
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
    /// The repository whose commit was tested [default with --as: .]
    #[arg(long, value_name = "DIR")]
    repo: Option<PathBuf>,
    /// A producer's folder
    #[arg(long, value_name = "NAME[:LANE]=DIR", value_parser = silo, requires = "format")]
    silo: Vec<SiloArg>,
    #[command(flatten)]
    check_args: CheckArgs,
}

#[derive(Clone)]
struct SiloArg {
    name: String,
    lane: Option<String>,
    folder: PathBuf,
}

fn silo(text: &str) -> Result<SiloArg, String> {
    let (head, folder) = text.split_once('=').ok_or("expected NAME=DIR or NAME:LANE=DIR")?;
    let (name, lane) = head.split_once(':').map_or((head, None), |(name, lane)| (name, Some(lane)));
    let is_plain = |word: &str| {
        !word.is_empty() && !word.starts_with('.') && word.chars().all(|c| c.is_alphanumeric() || "._-".contains(c))
    };
    if !is_plain(name) || !lane.is_none_or(is_plain) {
        return Err("expected a name and lane of letters, digits, `.`, `_` and `-`".into());
    }
    Ok(SiloArg { name: name.to_owned(), lane: lane.map(str::to_owned), folder: folder.into() })
}

impl Pack {
    pub fn run(mut self) -> Result<Exit, CliError> {
        if Stream::Out.is_terminal() {
            let message = "a tar is not printed to a terminal; redirect it, as in `> bundle.tar`";
            return Err(CliError::Usage(message.into()));
        }
        let is_repo_shared = self.check_args.change_args.is_given();
        let verifier = std::mem::take(&mut self.check_args).verifier(self.repo.as_deref())?;
        let mut packed = match &self.target {
            Some(target) => self.pack_target(target, verifier, is_repo_shared),
            None => self.pack_silos(runner()?, &verifier),
        };
        if let Ok((_, verdict)) = &mut packed {
            verdict.outcome_mut().facts.clear();
        }
        payload::stream(packed)
    }

    fn pack_target(
        &self,
        target: &Path,
        mut verifier: Verifier,
        is_repo_shared: bool,
    ) -> Result<(pack::Pack, Verdict), Refusal> {
        if let Some(folder) = &self.repo {
            verifier = verifier.commits_in(folder, is_repo_shared);
        }
        let options = verifier.options();
        let (files, verdict) = VerifiedFiles::of(&gather::open(target, None, &options.reader)?, options, |_| {})?;
        Ok((pack::Pack(files), verdict))
    }

    fn pack_silos(&self, runner: String, verifier: &Verifier) -> Result<(pack::Pack, Verdict), Refusal> {
        let repository = gather::open_repository(self.repo.as_deref().unwrap_or(Path::new(".")))?;
        let unreadable = |why| gather::git_rejection(ReadError::Unreadable(format!("--repo: {why}")));
        let commit = repository.head().map_err(unreadable)?;
        let run =
            TestRun { tier: self.tier.clone().unwrap_or_default(), commit, branch: repository.head_branch(), runner };
        let mut silos = Vec::new();
        for SiloArg { name, lane, folder } in &self.silo {
            // A producer that did not run leaves no folder. Any other reason not to find it is an error.
            let is_absent = matches!(folder.try_exists(), Ok(false));
            let root = if is_absent { None } else { Some(gather::open_folder(folder)?) };
            silos.push(Silo { name: name.clone(), lane: lane.clone(), root });
        }
        silos::pack(&silos, &run, verifier.options())
    }
}

fn runner() -> Result<String, CliError> {
    match std::env::var_os("ELIZA_EVIDENCE_RUNNER").unwrap_or_default().to_string_lossy().as_ref() {
        "" => Ok(if in_ci() { "ci" } else { "local" }.into()),
        named @ ("local" | "vast" | "ci") => Ok(named.into()),
        _ => Err(CliError::Usage("ELIZA_EVIDENCE_RUNNER must be local, vast or ci".into())),
    }
}
