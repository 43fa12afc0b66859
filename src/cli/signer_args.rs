//! The flags that say whom to trust.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;
use clap::{ArgGroup, Args};

use crate::trust::{Identity, Narrowing, TrustEntry, TrustSettings, TrustedRoots, Who, key_file};

#[derive(Args, Default, PartialEq, Eq)]
#[command(group = ArgGroup::new("identities").multiple(true))]
pub struct SignerArgs {
    /// Trust the public keys in this file: OpenPGP, SSH, allowed signers, minisign, signify or PEM
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
    trust: Vec<PathBuf>,
    /// Trust builds of this repository by GitHub Actions, signed by one of its own workflows
    #[arg(long, value_name = "OWNER/REPO", help_heading = HEADING, conflicts_with_all = ["identities", "certificate_oidc_issuer"])]
    github: Vec<String>,
    /// With --github: the workflow that must have signed, which may be another repository's
    #[arg(long, value_name = "OWNER/REPO/PATH", help_heading = HEADING, requires = "github")]
    signer_workflow: Option<String>,
    /// Trust this Sigstore identity: an email address, or a workflow's address
    #[arg(long, value_name = "ID", help_heading = HEADING, group = "identities", requires = "certificate_oidc_issuer")]
    certificate_identity: Vec<String>,
    /// Trust every Sigstore identity that this matches from start to end
    #[arg(long, value_name = "RE", help_heading = HEADING, group = "identities", requires = "certificate_oidc_issuer")]
    certificate_identity_regexp: Vec<String>,
    /// Who must have vouched for that identity, as https://accounts.google.com
    #[arg(long, value_name = "URL", help_heading = HEADING, requires = "identities")]
    #[expect(rustdoc::bare_urls, reason = "this comment is the flag's help")]
    certificate_oidc_issuer: Option<String>,
    /// Count only builds of this ref, as refs/tags/v1.4.0
    #[arg(long, value_name = "REF", help_heading = HEADING, value_parser = NonEmptyStringValueParser::new())]
    source_ref: Option<String>,
    /// Count only attestations of this type
    #[arg(long, value_name = "URI", help_heading = HEADING, value_parser = NonEmptyStringValueParser::new())]
    predicate_type: Option<String>,
    /// How many trusted people must have signed [default: 1]
    #[arg(long, value_name = "N", help_heading = HEADING)]
    threshold: Option<NonZeroUsize>,
    /// Sigstore's trusted root, in place of the built-in ones of Sigstore and GitHub
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
    trusted_root: Option<PathBuf>,
}

const HEADING: &str = "Whom to trust (each of these requires a signature)";

impl SignerArgs {
    pub fn is_given(&self) -> bool {
        *self != Self::default()
    }

    /// Adds to what the policy says. All fields are named here, so that a new flag cannot be dropped.
    pub fn add_to(&self, settings: &mut TrustSettings) -> Result<(), String> {
        let Self {
            trust,
            github,
            signer_workflow,
            certificate_identity,
            certificate_identity_regexp,
            certificate_oidc_issuer,
            source_ref,
            predicate_type,
            threshold,
            trusted_root,
        } = self;
        // clap lets a flag go without the one that it requires, if another flag conflicts with that one.
        if signer_workflow.is_some() && github.is_empty() {
            return Err("--signer-workflow needs --github".into());
        }
        if certificate_oidc_issuer.is_some()
            && certificate_identity.is_empty()
            && certificate_identity_regexp.is_empty()
        {
            return Err("--certificate-oidc-issuer needs --certificate-identity. --github knows its issuer".into());
        }
        settings.requires_signature |= self.is_given();
        for path in trust {
            let (keys, warning) = key_file::load(path)?;
            settings.entries.extend(keys.into_iter().map(|key| TrustEntry::of(Who::Key(key))));
            settings.warnings.extend(warning);
        }
        let issuer = certificate_oidc_issuer.as_deref().unwrap_or_default();
        let mut identities = Vec::new();
        for repository in github {
            let flag = if Identity::github(repository, None).is_ok() { "--signer-workflow" } else { "--github" };
            identities.push((flag, Identity::github(repository, signer_workflow.as_deref())));
        }
        for identity in certificate_identity {
            identities.push(("--certificate-identity", Identity::exact(identity, issuer)));
        }
        for pattern in certificate_identity_regexp {
            identities.push(("--certificate-identity-regexp", Identity::pattern(pattern, issuer)));
        }
        for (flag, identity) in identities {
            settings.entries.push(TrustEntry::of(Who::Identity(identity.map_err(|why| format!("{flag}: {why}"))?)));
        }
        settings.narrowing = Narrowing { source_ref: source_ref.clone(), predicate_type: predicate_type.clone() };
        settings.signer_workflow.clone_from(signer_workflow);
        settings.threshold = threshold.map(NonZeroUsize::get);
        if let Some(path) = trusted_root {
            settings.roots = TrustedRoots::load(path)?.into();
        }
        Ok(())
    }
}
