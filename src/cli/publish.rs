//! `evidence publish`.

use std::path::PathBuf;

use clap::Args;

use super::args::CheckArgs;
use super::output::{CliError, Exit};
use super::payload;
use crate::commands::publish::{self, Destination};
use crate::commands::verified_files::VerifiedFiles;
use crate::pipeline;
use crate::pipeline::branch::marker;
use crate::source::SafePath;
use crate::source::git::Repository;

#[derive(Args)]
pub struct Publish {
    /// The bundle to publish
    target: PathBuf,
    /// The repository that the stream is for
    #[arg(long, value_name = "DIR", default_value = ".")]
    repo: PathBuf,
    /// The evidence branch; it is made if it does not exist
    #[arg(long, value_name = "NAME", value_parser = branch_name)]
    branch: String,
    /// The bundle's folder on the branch, such as releases/1.4.0
    #[arg(long, value_parser = folder)]
    path: SafePath,
    #[command(flatten)]
    check_args: CheckArgs,
}

fn branch_name(text: &str) -> Result<String, String> {
    let valid = marker::is_valid_name(text) && crate::model::mask_value(text) == text;
    valid.then(|| text.to_owned()).ok_or_else(|| "expected a branch name, without refs/heads/".into())
}

fn folder(text: &str) -> Result<SafePath, String> {
    let valid = |path: &SafePath| {
        !path.is_root() && !path.as_str().split('/').any(marker::is_marker) && crate::model::mask_value(text) == text
    };
    SafePath::new(text).ok().filter(valid).ok_or_else(|| "expected a relative folder, such as releases/1.4.0".into())
}

/// As git chooses it. What would end a field of the stream is dropped, as git drops it.
fn committer(repository: &Repository) -> String {
    let [own_name, own_email, name, email] =
        repository.settings(["committer.name", "committer.email", "user.name", "user.email"]);
    let first = |variable: &str, settings: [Option<String>; 2], fallback: &str| {
        let candidates = [std::env::var(variable).ok()].into_iter().chain(settings).flatten();
        let mut cleaned =
            candidates.map(|text| text.replace(|c: char| c.is_control() || c == '<' || c == '>', "").trim().to_owned());
        cleaned.find(|text| !text.is_empty()).unwrap_or_else(|| fallback.to_owned())
    };
    format!(
        "{} <{}>",
        first("GIT_COMMITTER_NAME", [own_name, name], "evidence-bundle"),
        first("GIT_COMMITTER_EMAIL", [own_email, email], "evidence-bundle@localhost")
    )
}

impl Publish {
    pub fn run(self) -> Result<Exit, CliError> {
        if super::output::Stream::Out.is_terminal() {
            return Err(CliError::Usage(
                "the stream is not printed to a terminal; pipe it into `git fast-import`".into(),
            ));
        }
        let options = self.check_args.request()?;
        payload::stream(pipeline::open_repository(&self.repo).and_then(|repository| {
            let (cargo, outcome) = VerifiedFiles::of(&pipeline::open(&self.target, &options)?, &options)?;
            let destination = Destination {
                committer: committer(&repository),
                repository: repository.into(),
                branch: self.branch,
                path: self.path,
            };
            publish::publish(cargo, outcome, destination, &options)
        }))
    }
}
