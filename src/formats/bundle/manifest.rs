//! Our own manifest. Its parts are JSON nodes and not typed values, so that the rules can still run on a broken one.

use crate::json::{Node, canonical};
use crate::model::{BundleVersion, Code, Finding, ReleaseInfo};

pub const MANIFEST_NAME: &str = "evidence-bundle.json";

#[derive(Clone, Copy)]
pub struct Manifest<'a> {
    pub root: Node<'a>,
    pub version: BundleVersion,
    pub generated_at: Node<'a>,
    pub current_version: Node<'a>,
    pub previous_version: Node<'a>,
    pub regression: Node<'a>,
    /// Each of these is absent if the version lacks it, or if it is not an object.
    pub retention: Option<Node<'a>>,
    pub advisory: Option<Node<'a>>,
    pub provenance: Option<Node<'a>>,
    pub signature: Option<Node<'a>>,
    pub plan: Option<Node<'a>>,
    pub archive: Option<Node<'a>>,
    pub index: Option<Node<'a>>,
}

/// One item of `entries`, in the manifest or in the index.
#[derive(Clone, Copy)]
pub struct ListedEntry<'a>(pub Node<'a>);

impl<'a> Manifest<'a> {
    pub fn new(root: Node<'a>) -> Self {
        let version = match root.get("bundleVersion").str() {
            Some("1.0.0") => BundleVersion::V1_0,
            Some("1.1.0") => BundleVersion::V1_1,
            Some("1.3.0") => BundleVersion::V1_3,
            Some("1.4.0") => BundleVersion::V1_4,
            // An unknown version is a schema error, and is read as the schema reads it.
            _ => BundleVersion::V1_2,
        };
        let section = |keys, since| Some(root.at(keys)).filter(|node| version >= since && node.is_object());
        Self {
            root,
            version,
            generated_at: root.get("generatedAt"),
            current_version: root.at("core.currentVersion"),
            previous_version: root.at("core.previousVersion"),
            regression: root.get("regression"),
            retention: section("retention", BundleVersion::V1_1),
            advisory: section("retention.expiryAdvisory", BundleVersion::V1_2),
            provenance: section("provenance", BundleVersion::V1_1),
            signature: section("provenance.signature", BundleVersion::V1_1),
            plan: section("provenance.signature.verificationPlan", BundleVersion::V1_2),
            archive: section("archive", BundleVersion::V1_1),
            index: section("archive.index", BundleVersion::V1_2),
        }
    }

    pub fn entries(&self) -> impl ExactSizeIterator<Item = ListedEntry<'a>> + use<'a> {
        ListedEntry::all_in(self.root)
    }

    /// The bytes that are signed: all of the manifest but the digest of the signature itself.
    pub fn payload(&self) -> Result<Vec<u8>, Box<Finding>> {
        canonical(self.root, &["provenance", "signature", "signatureSha256"], Code::BundleSchemaInvalid)
    }

    pub fn release_info(&self) -> ReleaseInfo {
        let text = |keys| self.root.at(keys).str().map(str::to_owned);
        ReleaseInfo {
            name: text("bundleId"),
            format_version: text("bundleVersion"),
            project: text("core.id"),
            version: text("core.currentVersion"),
            previous_version: text("core.previousVersion"),
            commit: self.source_commit().map(str::to_owned),
            tag: self.provenance.and_then(|section| section.get("sourceTag").str()).map(str::to_owned),
            created: self.generated_at.time(),
            retain_until: self.retention.and_then(|retention| retention.get("retainUntil").time()),
            has_entry_statuses: true,
            status: None,
        }
    }

    pub fn source_commit(&self) -> Option<&'a str> {
        self.provenance?.get("sourceCommit").str()
    }

    pub fn is_release_evidence(&self) -> bool {
        self.root.at("retention.classification").is("maintainer-release-evidence")
    }

    pub fn is_synthetic(&self) -> bool {
        self.root.at("provenance.source").is("synthetic-fixture") && !self.is_release_evidence()
    }

    pub fn declares_signature(&self) -> bool {
        self.signature.is_some_and(|signature| signature.get("status").is("detached-signature-present"))
    }
}

impl<'a> ListedEntry<'a> {
    pub fn all_in(document: Node<'a>) -> impl ExactSizeIterator<Item = Self> {
        document.get("entries").items().map(Self)
    }

    pub fn id(self) -> &'a str {
        self.0.get("id").str().unwrap_or_default()
    }

    pub fn kind(self) -> Node<'a> {
        self.0.get("kind")
    }

    pub fn path(self) -> Node<'a> {
        self.0.get("path")
    }

    pub fn sha256(self) -> Node<'a> {
        self.0.get("sha256")
    }

    pub fn expected_status(self) -> Node<'a> {
        self.0.get("expectedStatus")
    }
}

/// Reads SemVer, and the leading zeros that versions before 1.3.0 allow.
pub fn parse_version(text: &str) -> Option<semver::Version> {
    if let Ok(version) = semver::Version::parse(text) {
        return Some(version);
    }
    let parts: Vec<&str> = text.splitn(4, '.').collect();
    let [major, minor, patch] = parts.as_slice() else { return None };
    Some(semver::Version::new(major.parse().ok()?, minor.parse().ok()?, patch.parse().ok()?))
}

/// Whether one version may come before another in a bundle of version 1.4.0. Only SemVer says how to order them.
pub fn may_precede(previous: &str, current: &str) -> bool {
    match (semver::Version::parse(previous), semver::Version::parse(current)) {
        (Ok(previous), Ok(current)) => previous.cmp_precedence(&current).is_lt(),
        _ => previous != current,
    }
}

/// Whether the tag names the version, by the rule from bundle version 1.3.0 on. The tag must end in the version, with or
/// without a `v`, and anything before that must end in `-`, `/` or `@`.
pub fn is_tag_of_version(tag: &str, version: &str) -> bool {
    let Some(prefix) = tag.strip_suffix(version) else { return false };
    let prefix = prefix.strip_suffix('v').unwrap_or(prefix);
    prefix.is_empty() || prefix.ends_with(['-', '/', '@'])
}
