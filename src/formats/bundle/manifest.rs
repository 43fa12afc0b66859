//! Our own manifest. Its parts are nodes, so rules still run on what is left of a broken one.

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
    semver::Version::parse(text).ok().or_else(|| {
        let numbers: Vec<u64> = text.split('.').map(|number| number.parse().ok()).collect::<Option<_>>()?;
        let [major, minor, patch] = numbers.try_into().ok()?;
        Some(semver::Version::new(major, minor, patch))
    })
}

/// From 1.3.0: the version, with or without `v`, alone or after `-`, `/` or `@`.
pub fn tag_names(tag: &str, version: &str) -> bool {
    let lead = tag.strip_suffix(version).map(|lead| lead.strip_suffix('v').unwrap_or(lead));
    lead.is_some_and(|lead| lead.is_empty() || lead.ends_with(['-', '/', '@']))
}
