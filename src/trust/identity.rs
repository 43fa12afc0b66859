//! Signers without a key of their own, whom a Sigstore certificate names.

use regex::bytes::{Regex, RegexBuilder};
use serde_json::{Value, json};

use super::{Statement, predicate};

const GITHUB: &str = "https://github.com/";
const GITHUB_ISSUER: &str = "https://token.actions.githubusercontent.com";
const GITHUB_RELEASES: &str = "https://dotcom.releases.github.com";

/// What a certificate says of its holder.
#[derive(Clone, Debug)]
pub struct Certificate {
    /// An email address, or the address of the workflow that signed.
    pub identity: String,
    /// Only GitHub's service for releases has none.
    pub issuer: Option<String>,
    /// For a build: the address of its source repository, and the ref and commit that were built. For a release: its
    /// repository and its tag.
    pub repository: Option<String>,
    pub git_ref: Option<String>,
    pub commit: Option<String>,
}

#[derive(Clone, Debug)]
pub enum Identity {
    Exact { identity: String, issuer: String },
    Pattern { pattern: Regex, issuer: String },
    Github { repository: String, workflow: Option<String> },
}

impl Identity {
    pub fn exact(identity: &str, issuer: &str) -> Result<Self, String> {
        Ok(Self::Exact { identity: not_blank(identity, "an identity")?, issuer: not_blank(issuer, "an issuer")? })
    }

    pub fn pattern(pattern: &str, issuer: &str) -> Result<Self, String> {
        let compile = |pattern: &str| {
            let compiled = RegexBuilder::new(pattern).unicode(false).build();
            compiled.map_err(|_| "expected a regular expression without look-around or back-references")
        };
        // The pattern must compile alone too, or one such as `a)|(b` could break out of the anchors.
        compile(&not_blank(pattern, "a pattern")?)?;
        Ok(Self::Pattern { pattern: compile(&format!(r"\A(?:{pattern})\z"))?, issuer: not_blank(issuer, "an issuer")? })
    }

    /// Both may also be written as addresses.
    pub fn github(repository: &str, workflow: Option<&str>) -> Result<Self, String> {
        let repository = without_host(repository).trim_end_matches('/');
        let repository = repository.strip_suffix(".git").unwrap_or(repository);
        if !repository.split_once('/').is_some_and(|(owner, name)| is_github_name(owner) && is_github_name(name)) {
            return Err("expected a repository as OWNER/REPO".into());
        }
        let workflow = workflow.map(without_host);
        if workflow.is_some_and(|workflow| split_workflow(workflow).is_none()) {
            return Err("expected a workflow as OWNER/REPO/.github/workflows/NAME.yml".into());
        }
        Ok(Self::Github { repository: repository.to_owned(), workflow: workflow.map(str::to_owned) })
    }

    pub(super) fn matches(&self, certificate: &Certificate) -> bool {
        match self {
            Self::Exact { identity, issuer } => certificate.is_issued_by(issuer) && certificate.identity == *identity,
            Self::Pattern { pattern, issuer } => {
                certificate.is_issued_by(issuer) && pattern.is_match(certificate.identity.as_bytes())
            }
            Self::Github { repository, workflow } => {
                certificate.github_source().is_some_and(|source| source.eq_ignore_ascii_case(repository))
                    && match workflow {
                        Some(workflow) => certificate.is_signed_by(workflow),
                        None => !certificate.has_foreign_source(),
                    }
            }
        }
    }

    /// Whether ending the trust in this identity ends it for the certificate too. A repository is then concerned both
    /// as the source that was built and as the home of the workflow that signed.
    pub(super) fn concerns(&self, certificate: &Certificate) -> bool {
        let Self::Github { repository, workflow: None } = self else { return self.matches(certificate) };
        let Some(source) = certificate.github_source() else { return false };
        let home = certificate.identity.strip_prefix(GITHUB).and_then(split_workflow).map(|(home, _)| home);
        [Some(source), home].into_iter().flatten().any(|name| name.eq_ignore_ascii_case(repository))
    }

    pub(super) fn terms(&self) -> Value {
        match self {
            Self::Exact { identity, issuer } => json!(["exact", identity, issuer]),
            Self::Pattern { pattern, issuer } => json!(["pattern", pattern.as_str(), issuer]),
            Self::Github { repository, workflow } => json!(["github", repository, workflow]),
        }
    }
}

impl Certificate {
    /// For a certificate without an issuer, which nobody gets by signing in to a service. GitHub attests the immutable
    /// releases of all repositories under one name, and writes the statement itself, so that says whose release it is.
    /// It shows no commit: anyone who may publish a release can attach a file that was built from anything.
    #[cfg_attr(not(feature = "sigstore"), allow(dead_code))]
    pub(super) fn of_release(identity: &str, statement: &Statement) -> Option<Self> {
        if identity != GITHUB_RELEASES {
            return None;
        }
        let (repository, tag) = predicate::repository_and_tag(&statement.predicate_type, &statement.predicate)?;
        Some(Self {
            identity: identity.to_owned(),
            issuer: None,
            repository: Some(format!("{GITHUB}{repository}")),
            git_ref: Some(format!("refs/tags/{tag}")),
            commit: None,
        })
    }

    fn is_release(&self) -> bool {
        self.issuer.is_none()
    }

    fn is_issued_by(&self, issuer: &str) -> bool {
        self.issuer.as_deref() == Some(issuer)
    }

    /// `OWNER/REPO`, if GitHub Actions built that repository, or GitHub attests its release.
    fn github_source(&self) -> Option<&str> {
        self.repository
            .as_deref()?
            .strip_prefix(GITHUB)
            .filter(|_| self.is_release() || self.is_issued_by(GITHUB_ISSUER))
    }

    /// Whether the workflow that signed lies outside the repository that was built.
    pub(super) fn has_foreign_source(&self) -> bool {
        let Some(repository) = self.repository.as_ref().filter(|_| !self.is_release()) else { return false };
        !self.identity.to_ascii_lowercase().starts_with(&format!("{}/", repository.to_ascii_lowercase()))
    }

    /// The other repository that a workflow was building. Some services, such as Codefresh, keep their pipelines on a
    /// host of their own and in no repository, so nobody else can call one.
    pub(super) fn calling_repository(&self) -> Option<&str> {
        let host = |address: &str| address.split('/').nth(2).map(str::to_ascii_lowercase);
        let repository = self.repository.as_deref().filter(|_| self.has_foreign_source())?;
        (self.is_issued_by(GITHUB_ISSUER) || host(repository) == host(&self.identity)).then_some(repository)
    }

    /// A workflow that is named without `@REF` may be at any ref.
    pub(super) fn is_signed_by(&self, workflow: &str) -> bool {
        let signer = self.identity.strip_prefix(GITHUB).and_then(split_workflow);
        let (Some((repository, path)), Some((wanted_repository, wanted_path))) =
            (signer, split_workflow(without_host(workflow)))
        else {
            return false;
        };
        // A file's name may hold an `@` too, so what follows it must be a ref or a commit.
        let is_ref = |text: &str| text.starts_with("refs/") || text.bytes().all(|byte| byte.is_ascii_hexdigit());
        let is_same_path = match path.strip_prefix(wanted_path) {
            Some("") => true,
            Some(rest) => !wanted_path.contains('@') && rest.strip_prefix('@').is_some_and(is_ref),
            None => false,
        };
        is_same_path && repository.eq_ignore_ascii_case(wanted_repository)
    }

    /// The flags that would trust this signer.
    pub(super) fn flags(&self) -> String {
        // People paste these into a shell, so a stranger's text goes in only if it is plain.
        let plain = |text: &str| {
            let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"@:/._+-".contains(&byte));
            if is_plain { text.to_owned() } else { "...".to_owned() }
        };
        let Some(source) = self.github_source() else {
            let (identity, issuer) = (plain(&self.identity), plain(self.issuer.as_deref().unwrap_or("...")));
            return format!("--certificate-identity {identity} --certificate-oidc-issuer {issuer}");
        };
        if !self.has_foreign_source() {
            return format!("--github {}", plain(source));
        }
        let workflow = without_host(self.identity.split('@').next().unwrap_or_default());
        format!("--github {} --signer-workflow {}", plain(source), plain(workflow))
    }
}

fn not_blank(text: &str, what: &str) -> Result<String, String> {
    if text.trim().is_empty() { Err(format!("expected {what}, found an empty value")) } else { Ok(text.trim().into()) }
}

fn without_host(address: &str) -> &str {
    let address = address.trim();
    let address = address.strip_prefix("https://").unwrap_or(address);
    address.strip_prefix("github.com/").unwrap_or(address)
}

fn is_github_name(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
}

/// `OWNER/REPO`, and the path after it.
fn split_workflow(workflow: &str) -> Option<(&str, &str)> {
    let (second_slash, _) = workflow.match_indices('/').nth(1)?;
    let (repository, path) = workflow.split_at_checked(second_slash)?;
    (path.len() > 1).then_some((repository, path))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build(signer: &str, source: &str) -> Certificate {
        let (identity, repository) = (format!("{GITHUB}{signer}"), Some(format!("{GITHUB}{source}")));
        Certificate { identity, issuer: Some(GITHUB_ISSUER.into()), repository, git_ref: None, commit: None }
    }

    #[test]
    fn a_repository_is_matched_whole_and_only_from_its_own_issuer() {
        let trusted = Identity::github("https://github.com/Acme/app.git", None).unwrap();
        let own = build("acme/app/w.yml@refs/heads/main", "ACME/app");
        assert!(trusted.matches(&own));
        assert!(!trusted.matches(&Certificate { issuer: Some("https://gitlab.com".into()), ..own.clone() }));
        assert!(!trusted.matches(&Certificate { repository: None, ..own }));
        for (signer, source) in [("acme/app2", "acme/app2"), ("acme/app2", "acme/app"), ("acme/app", "evil/app")] {
            assert!(!trusted.matches(&build(&format!("{signer}/w.yml@refs/heads/main"), source)), "{signer} {source}");
        }
    }

    #[test]
    fn a_workflow_is_matched_whole() {
        for (wanted, signer, holds) in [
            ("CI/tools/w.yml", "ci/tools/w.yml@refs/tags/v1", true),
            ("ci/tools/w.yml", "ci/tools/w.yml@0123abcd", true),
            ("ci/tools/w.yml@refs/tags/v1", "ci/tools/w.yml@refs/tags/v1", true),
            ("ci/tools/w.yml@refs/tags/v1", "ci/tools/w.yml@refs/tags/v1@refs/x", false),
            ("ci/tools/w.yml@refs/tags/v1", "ci/tools/w.yml@refs/tags/v10", false),
            ("ci/tools/w.yml", "ci/tools/W.yml@refs/tags/v1", false),
            ("ci/tools/w.yml", "ci/tools/w.yml.yml@refs/tags/v1", false),
            ("ci/tools/w.yml", "ci/tools/w.yml@x.yml@refs/tags/v1", false),
            ("ci/tools/w.yml", "ci/tools2/w.yml@refs/tags/v1", false),
        ] {
            let trusted = Identity::github("acme/app", Some(wanted)).unwrap();
            assert_eq!(trusted.matches(&build(signer, "acme/app")), holds, "{wanted} {signer}");
        }
    }

    #[test]
    fn only_a_workflow_in_a_repository_can_be_called_from_another() {
        for (identity, source, is_called) in [
            ("https://gitlab.com/acme/app//.gitlab-ci.yml@refs/heads/main", "https://gitlab.com/acme/app", false),
            ("https://gitlab.com/acme/app//.gitlab-ci.yml@refs/heads/main", "https://gitlab.com/evil/app", true),
            ("https://g.codefresh.io/acme/app/release:1/2", "https://github.com/acme/app", false),
        ] {
            let (identity, issuer, repository) =
                (identity.into(), Some("https://example.org".into()), Some(source.into()));
            let certificate = Certificate { identity, issuer, repository, git_ref: None, commit: None };
            assert_eq!(certificate.calling_repository().is_some(), is_called, "{source}");
        }
    }

    #[test]
    fn a_pattern_cannot_leave_its_anchors() {
        let certificate = build("acme/app/w.yml@refs/heads/main", "acme/app");
        for (pattern, holds) in [("x|https://github.com/acme", false), ("main|x", false), (r"x|.*/acme/\w+/.*", true)] {
            assert_eq!(Identity::pattern(pattern, GITHUB_ISSUER).unwrap().matches(&certificate), holds, "{pattern}");
        }
        assert!(Identity::pattern("https)|(x", GITHUB_ISSUER).is_err());
    }

    #[test]
    fn the_flags_to_paste_hold_no_shell_syntax() {
        assert_eq!(build("a/b/$(id).yml@refs/x", "c/d").flags(), "--github c/d --signer-workflow ...");
    }
}
