//! Flags that several commands share.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use chrono::TimeDelta;
use clap::Args;
use clap::builder::PossibleValuesParser;

use super::baseline_args::BaselineArgs;
use super::output::CliError;
use super::signer_args::SignerArgs;
use crate::api::Verifier;
use crate::formats::FORMATS;
use crate::formats::elizaos::documents;
use crate::json::Document;
use crate::model::{Clean, Code, Finding};
use crate::policy::{self, Gates, Policy, Requirements};
use crate::source::host::{self, LoadedFile};
use crate::trust::TrustSettings;
use crate::util::time::{self, Time};

const POLICY_VARIABLE: &str = "EVIDENCE_POLICY";

/// The moment, the signers and the policy: what any reading of evidence depends on.
#[derive(Args, Default)]
pub struct TrustArgs {
    /// The moment for expiry, waivers, age and keys; a date will do [default: the clock]
    #[arg(long, value_name = "TIME", value_parser = time::parse_typed)]
    now: Option<Time>,
    /// A TOML file of gates, requirements, signers, own kinds and waivers [env: EVIDENCE_POLICY]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Files to read at once [default: the number of cores]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    pub signers: SignerArgs,
}

/// How much a command uses of a policy that comes from the environment. Such a policy is set for a whole job and
/// is meant for its finished release, so it must not stop the steps that lead there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PolicyUse {
    Whole,
    /// A download has signatures, but no entries, statuses or dates.
    OnlySignatures,
    /// Reports without a manifest have no signature, no ids and no retention.
    OnlyReports,
    WithoutRequirements,
    WithoutRequirementsAndKeys,
}

impl PolicyUse {
    /// Gives the names of what it has taken out.
    fn leave_out(self, policy: &mut Policy, trust: &mut TrustSettings) -> Vec<&'static str> {
        let asked = |policy: &Policy, trust: &TrustSettings| (policy.require.checks(), trust.policy_threshold);
        let (before, mut left_out) = (asked(policy, trust), Vec::new());
        match self {
            Self::Whole => {}
            Self::OnlySignatures => {
                policy.require = Requirements { signature: policy.require.signature, ..Requirements::default() }
            }
            Self::OnlyReports => {
                (policy.require, trust.policy_threshold) =
                    (Requirements { entries: Vec::new(), ..policy.require.split().1 }, None);
            }
            Self::WithoutRequirements | Self::WithoutRequirementsAndKeys => {
                (policy.require, trust.policy_threshold) = (Requirements::default(), None);
            }
        }
        if asked(policy, trust) != before {
            left_out.push("requirements");
        }
        if matches!(self, Self::OnlySignatures | Self::WithoutRequirementsAndKeys) && !policy.gates.is_empty() {
            policy.gates = Gates::default();
            left_out.push("gates");
        }
        if matches!(self, Self::OnlyReports | Self::WithoutRequirementsAndKeys) && !trust.entries.is_empty() {
            *trust = TrustSettings::default();
            left_out.push("keys");
        }
        left_out
    }
}

impl TrustArgs {
    /// Its warning names what is left out of the environment's policy.
    pub fn verifier(&self, inherited: PolicyUse) -> Result<Verifier, CliError> {
        let path = self.policy.clone().or_else(|| std::env::var_os(POLICY_VARIABLE).map(PathBuf::from));
        let (mut policy, mut trust) = match &path {
            // A variable that a script failed to fill must not mean "no policy".
            Some(path) if path.as_os_str().is_empty() => {
                return Err(CliError::Usage(format!("{POLICY_VARIABLE} is set, but is empty")));
            }
            Some(path) => policy::load(path).map_err(CliError::Usage)?,
            None => (Policy::default(), TrustSettings::default()),
        };
        let left_out = if self.policy.is_none() { inherited.leave_out(&mut policy, &mut trust) } else { Vec::new() };
        let mut verifier = Verifier::at(self.now.unwrap_or_else(chrono::Utc::now)).loaded_policy((policy, trust))?;
        if self.signers.is_given() {
            verifier = verifier.trust(self.signers.to_trust().map_err(CliError::Usage)?)?;
        }
        if let Some(jobs) = self.jobs {
            verifier = verifier.jobs(jobs);
        }
        (verifier.base.is_now_given, verifier.is_last_in_process) = (self.now.is_some(), true);
        let working_folder = std::env::current_dir().ok();
        verifier.base.working_folder =
            working_folder.and_then(|folder| Some(folder.to_str()?.replace(std::path::MAIN_SEPARATOR, "/")));
        if left_out.is_empty() {
            return Ok(verifier);
        }
        let message = format!("this command does not apply the {} of {POLICY_VARIABLE}", left_out.join(" and "));
        let help =
            "Verify the finished release under the same policy, or name the policy with --policy to apply it here.";
        verifier.warning = Some(Finding::new(Code::PolicyNotApplied, message).help(help));
        Ok(verifier)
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
    /// Look for secrets in every format, and in older bundles by today's rules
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
    /// `repo` is the command's `--repo`, in which `--baseline-ref` is looked up. All fields are named here, so that a new
    /// flag cannot be dropped.
    pub fn verifier(self, inherited: PolicyUse, repo: Option<&Path>) -> Result<Verifier, CliError> {
        let Self {
            trust_args,
            allow_unsigned,
            expect_project,
            expect_tag,
            expect_version,
            expect_commit,
            subject,
            baseline_args,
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
        let mut verifier = baseline_args.add_to(trust_args.verifier(inherited)?, repo);
        check_allow_unsigned(allow_unsigned, &verifier)?;
        if !signature.is_empty() && !verifier.base.trust.requires_signature() {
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

        // The library has no method for the options of a single format.
        let base = &mut verifier.base;
        base.kind = kind.map(|kind| kind.to_ascii_lowercase());
        base.requirements = requirements.as_deref().map(load_requirements).transpose().map_err(CliError::Usage)?;
        base.certification = certification.map(|path| LoadedFile::read(&path).into());
        base.required_tier = required_tier.map(|tier| tier.to_ascii_lowercase());
        Ok(verifier
            .strict(strict)
            .allow_unsigned(allow_unsigned)
            .ignore_missing(ignore_missing)
            .scan_secrets(scan_secrets))
    }
}

pub fn check_allow_unsigned(allow_unsigned: bool, verifier: &Verifier) -> Result<(), CliError> {
    if allow_unsigned && verifier.base.trust.requires_signature() {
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
