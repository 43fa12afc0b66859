//! The entry contracts: for each kind, how its status is read from its content, and what that content must hold.

mod adapter_upgrade;
pub mod attestation;
pub mod code_evidence;
pub mod custom;
mod evidence_pack;
mod file;
mod junit;
mod sarif;
mod sbom;
pub mod sniffer;

use std::sync::LazyLock;

use self::sniffer::{Markers, Sniffer};
use crate::formats::bundle::manifest::Version;
use crate::json::{Document, Node, Quoting, Schema, gave_up};
use crate::model::{Code, Counts, Finding, Status};
use crate::pipeline::request::Request;
use crate::read::content::Content;
use crate::read::scan;
use crate::source::ReadError;
use crate::util::text;

/// A file is of the first kind whose signs it shows.
pub const KINDS: &[Kind] = &[
    junit::KIND,
    sarif::KIND,
    attestation::KIND,
    sbom::KIND,
    code_evidence::KIND,
    evidence_pack::KIND,
    adapter_upgrade::KIND,
    file::KIND,
];

pub struct Kind {
    pub name: &'static str,
    pub since: Version,
    /// How a file of this kind begins, even if it turns out to be broken.
    pub markers: Markers,
    /// Whether a lower-case name suggests this kind for a file without signs, as a tool that crashed leaves it.
    pub suggested_by: fn(&str, &Sniffer) -> bool,
    /// Whether it may not be listed as `file`, since that would hide its result.
    pub must_be_declared: bool,
    pub read: fn(&mut Content<'_>, &Context<'_>) -> Result<Inspection, ReadError>,
}

/// Every sign of every kind.
pub static MARKERS: LazyLock<Vec<&str>> =
    LazyLock::new(|| KINDS.iter().flat_map(|kind| kind.markers.concat()).collect());

/// What a kind may know of the bundle around its entry.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub path: &'a str,
    pub version: Option<&'a str>,
    pub commit: Option<&'a str>,
    pub request: &'a Request,
}

#[derive(Default)]
pub struct Inspection {
    /// Absent if the content is too broken to show one.
    pub status: Option<Status>,
    pub counts: Counts,
    pub findings: Vec<Finding>,
    pub subjects: Vec<attestation::Subject>,
    /// Whether the content is binary, and so was not scanned for secrets.
    pub unscanned: bool,
}

impl Inspection {
    fn of(status: Status, counts: Counts) -> Self {
        Self { status: Some(status), counts, ..Self::default() }
    }

    fn broken(finding: Finding) -> Self {
        Self { findings: vec![finding], ..Self::default() }
    }
}

pub fn named(name: &str, version: Version) -> Option<&'static Kind> {
    KINDS.iter().find(|kind| kind.name == name && kind.since <= version)
}

/// The kind that a file's content shows, or else its name.
pub fn detect(name: &str, sniffer: &Sniffer) -> &'static Kind {
    let name = name.to_ascii_lowercase();
    let shown = KINDS.iter().find(|kind| sniffer.shows(kind.markers));
    shown.or_else(|| KINDS.iter().find(|kind| (kind.suggested_by)(&name, sniffer))).unwrap_or(&file::KIND)
}

/// Why content is not of its kind.
type Invalid = Box<Finding>;

fn invalid(node: Node<'_>, expected: &str) -> Invalid {
    node.expected(Code::EntryContentInvalid, expected).into()
}

/// Reads and scans an entry that is one JSON document in a format of others.
fn read_json(
    content: &mut Content<'_>,
    context: &Context<'_>,
    judge: impl Fn(Node<'_>) -> Result<Inspection, Invalid>,
) -> Result<Inspection, ReadError> {
    let bytes = content.whole()?;
    let text = if text::utf16_of(&bytes).is_some() { text::to_utf8(&bytes).into_owned() } else { bytes };
    let document = match Document::parse(context.path, text, Quoting::Never, Code::EntryContentInvalid) {
        Ok(document) => document,
        Err(finding) => return Ok(Inspection::broken(finding.help(Code::EntryContentInvalid.fix()))),
    };
    let mut reading = judge(document.root()).unwrap_or_else(|finding| Inspection::broken(*finding));
    reading.findings.extend(scan::in_evidence(&document));
    Ok(reading)
}

/// Reads an entry that is one JSON document with a schema of ours and a status of its own.
fn read_contract(
    content: &mut Content<'_>,
    context: &Context<'_>,
    schema: &Schema,
    status_key: &str,
    rules: impl Fn(Node<'_>) -> Vec<Finding>,
) -> Result<Inspection, ReadError> {
    let document = match Document::parse(context.path, content.whole()?, Quoting::Never, Code::EntryJsonInvalid) {
        Ok(document) => document,
        Err(finding) => return Ok(Inspection::broken(*finding)),
    };
    let root = document.root();
    let mut findings = schema.check(root, Code::Schema);
    if gave_up(&findings) {
        return Ok(Inspection { findings, ..Inspection::default() });
    }
    findings.extend(scan::in_document(&document, Code::SecretLikeContent));
    let changed = root.at("changedState.changed");
    if changed.bool() == Some(true) {
        findings.push(changed.expected(Code::ChangedStateDetected, false));
    }
    findings.extend(rules(root));
    Ok(Inspection { status: root.get(status_key).str().and_then(Status::parse), findings, ..Inspection::default() })
}
