//! The flags that say whom to trust.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;
use clap::{ArgGroup, Args};

use crate::api::Trust;

#[derive(Args, Default, PartialEq, Eq)]
#[command(group = ArgGroup::new("identities").multiple(true))]
pub struct SignerArgs {
    /// Trust the public keys in this file or folder: OpenPGP, SSH, allowed signers, minisign, signify or PEM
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

pub const HEADING: &str = "Whom to trust (each of these requires a signature)";

impl SignerArgs {
    pub fn is_given(&self) -> bool {
        *self != Self::default()
    }

    /// All fields are named here, so that a new flag cannot be dropped.
    pub fn to_trust(&self) -> Result<Trust, String> {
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
        if certificate_oidc_issuer.is_some()
            && certificate_identity.is_empty()
            && certificate_identity_regexp.is_empty()
        {
            return Err("--certificate-oidc-issuer needs --certificate-identity. --github knows its issuer".into());
        }
        let (mut all, issuer) = (Trust::new(), certificate_oidc_issuer.as_deref().unwrap_or_default());
        for path in trust {
            all = all.key_file(path);
        }
        for repository in github {
            all = all.github(repository);
        }
        for identity in certificate_identity {
            all = all.certificate_identity(identity, issuer);
        }
        for pattern in certificate_identity_regexp {
            all = all.certificate_identity_regexp(pattern, issuer);
        }
        if let Some(workflow) = signer_workflow {
            all = all.signer_workflow(workflow);
        }
        if let Some(git_ref) = source_ref {
            all = all.source_ref(git_ref);
        }
        if let Some(uri) = predicate_type {
            all = all.predicate_type(uri);
        }
        if let Some(signers) = threshold {
            all = all.threshold(*signers);
        }
        if let Some(path) = trusted_root {
            all = all.trusted_root(path);
        }
        Ok(all)
    }
}
