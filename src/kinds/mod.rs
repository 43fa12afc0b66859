//! The kinds of entry. Each reads a status from an entry's content, and checks what that content must hold.
//! A new kind is a module and a line in [`KINDS`].

mod adapter_upgrade;
pub mod attestation;
pub mod code_evidence;
mod contract;
mod custom;
mod evidence_pack;
mod file;
mod junit;
mod sarif;
mod sbom;
pub mod sniffer;

use std::sync::LazyLock;

pub use self::custom::CustomKind;
use self::sniffer::{Markers, Sniffer};
use crate::json::Node;
use crate::model::{BundleVersion, Code, Finding, Inspection};
use crate::read::{Input, JsonRules, Parsing};
use crate::source::ReadError;
use crate::source::git::History;

/// A file is of the first kind whose markers it shows.
pub const KINDS: &[EvidenceKind] = &[
    junit::KIND,
    sarif::KIND,
    attestation::KIND,
    sbom::KIND,
    code_evidence::KIND,
    evidence_pack::KIND,
    adapter_upgrade::KIND,
    file::KIND,
];

pub struct EvidenceKind {
    pub name: &'static str,
    pub since: BundleVersion,
    /// How a file of this kind begins, even if it turns out to be broken.
    pub markers: Markers,
    /// Whether a lower-case name suggests this kind for a file without markers, such as a crashed tool leaves.
    pub suggested_by: fn(&str, &Sniffer) -> bool,
    /// Whether a file of this kind is refused when it is listed as `file`, since that would hide its result.
    pub must_be_declared: bool,
    pub parsing: Parsing,
    pub inspect: fn(&mut Input<'_>, &Context<'_>) -> Result<Inspection, ReadError>,
}

/// Every marker of every kind.
pub static MARKERS: LazyLock<Vec<&str>> =
    LazyLock::new(|| KINDS.iter().flat_map(|kind| kind.markers.concat()).collect());

/// What a kind may know of the release around its entry.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub version: Option<&'a str>,
    pub commit: Option<&'a str>,
    /// The repository of `--repo`.
    pub repository: Option<&'a dyn History>,
}

pub fn named(name: &str) -> Option<&'static EvidenceKind> {
    KINDS.iter().find(|kind| kind.name == name)
}

/// The kind that a file's content shows, or else the one that its name suggests.
pub fn detect(name: &str, sniffer: &Sniffer) -> &'static EvidenceKind {
    let name = name.to_ascii_lowercase();
    let shown = KINDS.iter().find(|kind| sniffer.shows(kind.markers));
    shown.or_else(|| KINDS.iter().find(|kind| (kind.suggested_by)(&name, sniffer))).unwrap_or(&file::KIND)
}

/// Why content is not of its kind.
type Invalid = Box<Finding>;

fn invalid(node: Node<'_>, expected: &str) -> Invalid {
    node.expected(Code::EntryContentInvalid, expected).into()
}

/// Inspects a report by another tool that is one JSON document.
fn inspect_json(
    input: &mut Input<'_>,
    inspect_root: impl Fn(Node<'_>) -> Result<Inspection, Invalid>,
) -> Result<Inspection, ReadError> {
    let rules = JsonRules { allows_utf16: true, ..JsonRules::evidence(Code::EntryContentInvalid) };
    Ok(match input.json(rules)? {
        Ok(document) => inspect_root(document.root()).unwrap_or_else(|finding| Inspection::broken(*finding)),
        Err(finding) => Inspection::broken(finding.help(Code::EntryContentInvalid.fix())),
    })
}
