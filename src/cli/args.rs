//! Flags that several commands share.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use chrono::TimeDelta;
use clap::Args;
use clap::builder::PossibleValuesParser;

use super::baseline_args::BaselineArgs;
use super::change_args::ChangeArgs;
use super::output::CliError;
use super::signer_args::SignerArgs;
use super::waiver_args::WaiverArgs;
use crate::api::Verifier;
use crate::formats::FORMATS;
use crate::formats::elizaos::{Demands, documents};
use crate::json::Document;
use crate::model::Clean;
use crate::source::host::{self, LoadedFile};
use crate::util::time::{self, Time};

const POLICY_VARIABLE: &str = "EVIDENCE_POLICY";

/// The moment, the signers and the policy: what any reading of evidence depends on.
#[derive(Args, Default)]
pub struct TrustArgs {
    /// The moment for expiry, waivers, age and keys; a date will do [default: the clock]
    #[arg(long, value_name = "TIME", value_parser = time::parse_typed)]
    now: Option<Time>,
    /// A TOML file of gates, requirements, signers, own kinds and waivers; several add up [env: EVIDENCE_POLICY]
    #[arg(long, value_name = "FILE")]
    policy: Vec<PathBuf>,
    /// Files to read at once [default: the number of cores]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    waiver_args: WaiverArgs,
    #[command(flatten)]
    pub signers: SignerArgs,
}

impl TrustArgs {
    pub fn verifier(&self) -> Result<Verifier, CliError> {
        self.verifier_with_policy_of(None)
    }

    /// `commit` is the repository and the revision of `--policy-ref`.
    pub fn verifier_with_policy_of(&self, commit: Option<(&Path, &str)>) -> Result<Verifier, CliError> {
        let mut verifier = Verifier::at(chrono::Utc::now());
        if let Some(now) = self.now {
            verifier = verifier.given_now(now);
        }
        let variable = std::env::var_os(POLICY_VARIABLE).map(PathBuf::from);
        // A variable that a script failed to fill must not mean "no policy".
        if variable.as_ref().is_some_and(|path| path.as_os_str().is_empty()) {
            return Err(CliError::Usage(format!("{POLICY_VARIABLE} is set, but is empty")));
        }
        if let Some((repository, revision)) = commit {
            if variable.is_none() && self.policy.is_empty() {
                return Err(CliError::Usage("--policy-ref needs a policy to read: give --policy FILE".into()));
            }
            verifier = verifier.policy_ref(repository, revision)?;
        }
        let mut errors = Vec::new();
        for path in variable.iter().chain(&self.policy) {
            match verifier.clone().policy(path) {
                Ok(extended) => verifier = extended,
                Err(error) => errors.push(error.to_string()),
            }
        }
        if !errors.is_empty() {
            return Err(CliError::Usage(errors.join("\n")));
        }
        if self.signers.is_given() {
            verifier = verifier.trust(self.signers.to_trust().map_err(CliError::Usage)?)?;
        }
        if let Some(jobs) = self.jobs {
            verifier = verifier.jobs(jobs);
        }
        let (shown, working_folder) = (verifier.shown(), std::env::current_dir().ok());
        shown.working_folder =
            working_folder.and_then(|folder| Some(folder.to_str()?.replace(std::path::MAIN_SEPARATOR, "/")));
        shown.is_last_in_process = true;
        self.waiver_args.add_to(verifier)
    }
}

/// How a target is judged.
#[derive(Args, Default)]
pub struct CheckArgs {
    #[command(flatten)]
    trust_args: TrustArgs,
    /// Only warn of a signature that is not there yet, as in a pull request
    #[arg(long, conflicts_with = "trust")]
    allow_unsigned: bool,
    /// Fail unless the evidence is for this project
    #[arg(long, value_name = "NAME")]
    expect_project: Option<String>,
    /// Fail unless the evidence is for this tag
    #[arg(long, value_name = "TAG")]
    expect_tag: Option<String>,
    /// Fail unless the evidence is for this version
    #[arg(long, value_name = "VERSION")]
    expect_version: Option<String>,
    /// Fail unless the evidence is for this commit
    #[arg(long, value_name = "SHA", value_parser = commit_id)]
    expect_commit: Option<String>,
    /// The file that is shipped: the evidence must pin or attest it
    #[arg(long, value_name = "FILE")]
    subject: Vec<PathBuf>,
    #[command(flatten)]
    baseline_args: BaselineArgs,
    #[command(flatten)]
    pub change_args: ChangeArgs,
    /// Let the entry with this id have failed or be unfinished
    #[arg(long, value_name = "ID")]
    accept: Vec<String>,
    /// Let warnings fail
    #[arg(long)]
    strict: bool,
    /// Verify a second time from fresh reads [default for evidence bundles]
    #[arg(long, overrides_with = "no_replay")]
    replay: bool,
    /// Skip the second pass
    #[arg(long)]
    no_replay: bool,
    /// Read the target as this format, whatever it looks like
    #[arg(long, value_name = "FORMAT", ignore_case = true, value_parser = PossibleValuesParser::new(FORMATS.iter().map(|format| format.name())))]
    kind: Option<String>,
    /// Look for secrets in every format, as is always done in evidence bundles
    #[arg(long)]
    scan_secrets: bool,
    /// Fail if the evidence, or an elizaOS certification, is older than this, as in 72h
    #[arg(long, value_name = "SPAN", value_parser = time::parse_span)]
    max_age: Option<TimeDelta>,
    /// Skip listed files that are not there, and name them
    #[arg(long, help_heading = "Checksum files")]
    ignore_missing: bool,
    /// A signature over the list, or over a bag's tag manifest, besides those that lie beside it
    #[arg(long, value_name = "FILE", help_heading = "Checksum files")]
    signature: Vec<PathBuf>,
    /// The certification, if it lies outside the bundle
    #[arg(long, value_name = "FILE", help_heading = "elizaOS bundles")]
    certification: Option<PathBuf>,
    /// The lowest tier that will do
    #[arg(long, value_name = "TIER", ignore_case = true, value_parser = documents::TIERS, help_heading = "elizaOS bundles")]
    required_tier: Option<String>,
    /// Lanes and artifacts that the certification must judge
    #[arg(long, value_name = "FILE", help_heading = "elizaOS bundles")]
    requirements: Option<PathBuf>,
}

pub fn in_ci() -> bool {
    std::env::var("CI").is_ok_and(|value| !["", "0", "false"].contains(&value.to_ascii_lowercase().as_str()))
}

pub fn commit_id(text: &str) -> Result<String, String> {
    let id = text.trim();
    if (7..=64).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        Ok(id.to_ascii_lowercase())
    } else {
        Err("expected a commit id of 7 to 64 hex digits".into())
    }
}

impl CheckArgs {
    /// `repo` is the command's `--repo`, in which the change and the refs are looked up. All fields are named here, so that a new
    /// flag cannot be dropped.
    pub fn verifier(self, repo: Option<&Path>) -> Result<Verifier, CliError> {
        let Self {
            trust_args,
            allow_unsigned,
            expect_project,
            expect_tag,
            expect_version,
            expect_commit,
            subject,
            baseline_args,
            change_args,
            accept,
            strict,
            replay,
            no_replay,
            kind,
            scan_secrets,
            max_age,
            ignore_missing,
            signature,
            certification,
            required_tier,
            requirements,
        } = self;
        let mut verifier = baseline_args.add_to(change_args.verifier(&trust_args, repo)?, repo);
        check_allow_unsigned(allow_unsigned, &verifier)?;
        if !signature.is_empty() && !verifier.settings().trust.requires_signature() {
            return Err(CliError::Usage("--signature needs a key to check it with: give --trust FILE".into()));
        }
        if let Some(project) = &expect_project {
            verifier = verifier.expect_project(project);
        }
        if let Some(tag) = &expect_tag {
            verifier = verifier.expect_tag(tag);
        }
        if let Some(version) = &expect_version {
            verifier = verifier.expect_version(version);
        }
        if let Some(commit) = &expect_commit {
            verifier = verifier.expect_commit(commit);
        }
        if let Some(age) = max_age {
            verifier = verifier.max_age(age.to_std().map_err(|error| CliError::Usage(format!("--max-age: {error}")))?);
        }
        if replay || no_replay {
            verifier = verifier.replay(replay);
        }
        verifier = subject.iter().fold(verifier, Verifier::subject);
        verifier = signature.iter().fold(verifier, Verifier::signature);
        verifier = accept.iter().map(String::as_str).fold(verifier, Verifier::accept);

        let demands = Demands {
            certification: certification.map(|path| LoadedFile::read(&path).into()),
            required_tier: required_tier.map(|tier| tier.to_ascii_lowercase()),
            requirements: requirements.as_deref().map(load_requirements).transpose().map_err(CliError::Usage)?,
        };
        Ok(verifier
            .elizaos(demands)
            .kind(kind.map(|kind| kind.to_ascii_lowercase()))
            .strict(strict)
            .allow_unsigned(allow_unsigned)
            .ignore_missing(ignore_missing)
            .scan_secrets(scan_secrets))
    }
}

pub fn check_allow_unsigned(allow_unsigned: bool, verifier: &Verifier) -> Result<(), CliError> {
    if allow_unsigned && verifier.settings().trust.requires_signature() {
        let message = "--allow-unsigned cannot be used beside a flag or a policy that says whom to trust";
        return Err(CliError::Usage(message.into()));
    }
    Ok(())
}

fn load_requirements(path: &Path) -> Result<Arc<Document>, String> {
    let name = Clean::typed_path(path);
    let bytes = host::read(path).map_err(|error| format!("the requirements {} {error}", *name))?;
    Ok(documents::parse_requirements(&name, bytes)?.into())
}
