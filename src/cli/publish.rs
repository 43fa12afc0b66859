//! `evidence publish`.

use std::path::PathBuf;

use clap::Args;

use super::args::CheckArgs;
use super::output::{CliError, Exit, Stream};
use super::payload;
use crate::api::Verifier;
use crate::commands::publish::{self, Destination, Publication};
use crate::commands::verified_files::VerifiedFiles;
use crate::gather::branch::marker;
use crate::gather::{self, Gatherer};
use crate::model::{Refusal, Verdict, mask_value};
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
    if marker::is_valid_name(text) && mask_value(text) == text {
        Ok(text.to_owned())
    } else {
        Err("expected a branch name, without refs/heads/".into())
    }
}

fn folder(text: &str) -> Result<SafePath, String> {
    match SafePath::new(text) {
        Ok(path) if !path.is_root() && !path.as_str().split('/').any(marker::is_marker) && mask_value(text) == text => {
            Ok(path)
        }
        _ => Err("expected a relative folder, such as releases/1.4.0".into()),
    }
}

/// `Name <address>`, from the same variables and settings as git takes them from.
fn committer(repository: &Repository) -> String {
    let [own_name, own_email, name, email] =
        repository.settings(["committer.name", "committer.email", "user.name", "user.email"]);
    let name = first_usable([std::env::var("GIT_COMMITTER_NAME").ok(), own_name, name]);
    let email = first_usable([std::env::var("GIT_COMMITTER_EMAIL").ok(), own_email, email]);
    format!(
        "{} <{}>",
        name.as_deref().unwrap_or("evidence-bundle"),
        email.as_deref().unwrap_or("evidence-bundle@localhost")
    )
}

/// Characters that would end a field of the stream are dropped, as git drops them.
fn first_usable(candidates: [Option<String>; 3]) -> Option<String> {
    let clean = |text: String| text.replace(|c: char| c.is_control() || c == '<' || c == '>', "").trim().to_owned();
    candidates.into_iter().flatten().map(clean).find(|text| !text.is_empty())
}

impl Publish {
    pub fn run(mut self) -> Result<Exit, CliError> {
        if Stream::Out.is_terminal() {
            let message = "the stream is not printed to a terminal; save it, and give it to `git fast-import`";
            return Err(CliError::Usage(message.into()));
        }
        let verifier = std::mem::take(&mut self.check_args).verifier(Some(&self.repo))?;
        payload::stream(self.publish(&verifier))
    }

    fn publish(self, verifier: &Verifier) -> Result<(Publication, Verdict), Refusal> {
        let repository = gather::open_repository(&self.repo)?;
        let options = verifier.options();
        let gatherer = Gatherer::plain(options.now, options.reader.clone());
        let (files, verdict) =
            VerifiedFiles::of(&gather::open(&self.target, None, &gatherer.reader)?, options, |_| {})?;
        let committer = committer(&repository);
        let destination =
            Destination { committer, repository: repository.into(), branch: self.branch, path: self.path };
        Ok(publish::publish(files, verdict, destination, &gatherer)?)
    }
}
