//! The flags for a pull request: its change, and the commit whose policy judges it.

use std::io::Read;
use std::path::{Path, PathBuf};

use clap::builder::NonEmptyStringValueParser;
use clap::{ArgGroup, Args};

use super::args::TrustArgs;
use super::output::CliError;
use crate::api::Verifier;
use crate::model::Clean;
use crate::source::{ReadError, host};
use crate::util::limits;

/// The flags that give `--repo` a meaning in a command that looks no commit up.
pub const IN_REPO: &str = "in_repo";

#[derive(Args, Default)]
#[command(group = ArgGroup::new(IN_REPO).multiple(true))]
pub struct ChangeArgs {
    /// Judge the change from the merge base of REF and HEAD to HEAD, in --repo [default: .]
    #[arg(long, value_name = "REF", group = IN_REPO, value_parser = NonEmptyStringValueParser::new())]
    pub since: Option<String>,
    /// Judge the change in this unified diff, which the files under --repo have; - is the standard input
    #[arg(long, value_name = "FILE", group = IN_REPO)]
    diff: Option<PathBuf>,
    /// Read the policy and the files that it names from this commit, which a pull request cannot change
    #[arg(long, value_name = "REF", group = IN_REPO, value_parser = NonEmptyStringValueParser::new())]
    policy_ref: Option<String>,
}

impl ChangeArgs {
    pub fn is_given(&self) -> bool {
        self.since.is_some() || self.diff.is_some() || self.policy_ref.is_some()
    }

    pub fn verifier(&self, trust_args: &TrustArgs, repo: Option<&Path>) -> Result<Verifier, CliError> {
        let (Self { since, diff, policy_ref }, repo) = (self, repo.unwrap_or(Path::new(".")));
        let mut verifier =
            trust_args.verifier_with_policy_of(policy_ref.as_deref().map(|revision| (repo, revision)))?;
        if let Some(revision) = since {
            verifier = verifier.since(repo, revision)?;
        }
        if let Some(path) = diff {
            let unreadable = |error| CliError::Usage(format!("--diff: {} {error}", *Clean::typed_path(path)));
            verifier = verifier.diff(repo, read(path).map_err(unreadable)?)?;
        }
        Ok(verifier)
    }
}

fn read(path: &Path) -> Result<Vec<u8>, ReadError> {
    if path != Path::new("-") {
        return host::read(path);
    }
    let mut bytes = Vec::new();
    std::io::stdin().take(limits::PARSED_BYTES.max + 1).read_to_end(&mut bytes)?;
    limits::PARSED_BYTES.check(bytes.len())?;
    Ok(bytes)
}
