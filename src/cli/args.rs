//! Flags that several commands share.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use chrono::TimeDelta;
use clap::Args;
use clap::builder::PossibleValuesParser;

use super::output::CliError;
use crate::formats::FORMATS;
use crate::formats::elizaos::documents;
use crate::pipeline::request::Request;
use crate::policy::file;
use crate::trust;
use crate::util::time::{self, Time};

/// The moment, the keys and the policy: what any reading of evidence depends on.
#[derive(Args, Default)]
pub struct TrustArgs {
    /// The moment for expiry, waivers, age and keys; a date will do [default: the clock]
    #[arg(long, value_name = "TIME", value_parser = time::parse_typed)]
    now: Option<Time>,
    /// Public keys (SSH, allowed signers, minisign, PEM); a signature by one of them is then required
    #[arg(long, value_name = "FILE")]
    trust: Vec<PathBuf>,
    /// A TOML file of requirements, keys, own kinds and waivers
    #[arg(long, value_name = "FILE", env = "EVIDENCE_POLICY", hide_env_values = true)]
    policy: Option<PathBuf>,
    /// Files to read at once [default: the number of cores]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

impl TrustArgs {
    pub fn request(&self) -> Result<Request, CliError> {
        let (policy, mut keys) =
            self.policy.as_deref().map(file::load).transpose().map_err(CliError::Usage)?.unwrap_or_default();
        for path in &self.trust {
            keys.extend(trust::load(path).map_err(CliError::Usage)?);
        }
        let defaults = Request::at(self.now.unwrap_or_else(chrono::Utc::now));
        Ok(Request {
            now_given: self.now.is_some(),
            keys: keys.into(),
            policy: policy.into(),
            jobs: self.jobs.map_or(defaults.jobs, usize::from),
            ..defaults
        })
    }
}

/// How a target is judged.
#[derive(Args, Default)]
#[command(next_help_heading = "Checks")]
pub struct CheckArgs {
    #[command(flatten)]
    trust_args: TrustArgs,
    /// Only warn of a signature that is not there yet, as in a pull request
    #[arg(long, conflicts_with = "trust")]
    allow_unsigned: bool,
    /// Fail unless the evidence is for this version
    #[arg(long, value_name = "VERSION")]
    expect_version: Option<String>,
    /// Fail unless the evidence is for this commit
    #[arg(long, value_name = "SHA", value_parser = commit_id)]
    expect_commit: Option<String>,
    /// The file that is shipped: the evidence must pin or attest it
    #[arg(long, value_name = "FILE")]
    subject: Vec<PathBuf>,
    /// The previous release's bundle: no entry may vanish, change its kind or get worse
    #[arg(long, value_name = "TARGET")]
    baseline: Option<PathBuf>,
    /// Let this entry be failed or blocked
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
    #[arg(long, value_name = "FORMAT", ignore_case = true, value_parser = PossibleValuesParser::new(FORMATS.iter().map(|format| format.name)))]
    kind: Option<String>,
    /// Look for secrets in the formats of others too
    #[arg(long)]
    scan_secrets: bool,
    /// Fail if the evidence, or an elizaOS certification, is older than this, as in 72h
    #[arg(long, value_name = "SPAN", value_parser = time::parse_span)]
    max_age: Option<TimeDelta>,
    /// Skip listed files that are not there, and name them
    #[arg(long, help_heading = "Checksum files")]
    ignore_missing: bool,
    /// A detached signature over the list, to check under --trust
    #[arg(long, value_name = "FILE", help_heading = "Checksum files")]
    signature: Option<PathBuf>,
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
    let valid = (7..=64).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    valid.then(|| id.to_ascii_lowercase()).ok_or_else(|| "expected a commit id of 7 to 64 hex digits".into())
}

impl CheckArgs {
    pub fn request(self) -> Result<Request, CliError> {
        let trusted = self.trust_args.request()?;
        if self.allow_unsigned && !trusted.keys.is_empty() {
            return Err(CliError::Usage(
                "--allow-unsigned cannot be used beside a trusted key, and the policy has one".into(),
            ));
        }
        if self.signature.is_some() && trusted.keys.is_empty() {
            return Err(CliError::Usage("--signature needs a key to check it with: give --trust FILE".into()));
        }
        let requirements =
            self.requirements.as_deref().map(documents::load_requirements).transpose().map_err(CliError::Usage)?;
        Ok(Request {
            kind: self.kind.map(|kind| kind.to_ascii_lowercase()),
            scan_secrets: self.scan_secrets,
            max_age: self.max_age,
            ignore_missing: self.ignore_missing,
            signature: self.signature,
            certification: self.certification,
            required_tier: self.required_tier.map(|tier| tier.to_ascii_lowercase()),
            requirements: requirements.map(Into::into),
            allow_unsigned: self.allow_unsigned,
            expect_version: self.expect_version.map(|version| version.trim().to_owned()),
            expect_commit: self.expect_commit,
            needs_sha256: !self.subject.is_empty() || self.baseline.is_some(),
            subjects: self.subject,
            baseline: self.baseline,
            accept: self.accept,
            strict: self.strict,
            replay: (self.replay || self.no_replay).then_some(self.replay),
            ..trusted
        })
    }
}
