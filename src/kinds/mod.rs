//! The kinds of entry. Each reads a status from an entry's content, and checks what that content must hold.
//! A new kind is a module and a line in [`KINDS`]. A new dialect is a file and a line in its kind's list.

mod adapter_upgrade;
pub mod attestation;
pub mod code_evidence;
mod contract;
mod coverage;
mod custom;
mod detector;
mod dialect;
mod evidence_pack;
mod file;
mod findings;
mod locate;
pub mod packed;
mod sarif;
mod sbom;
mod shape;
pub mod sniffer;
mod test_reports;
pub mod unknown;
mod vex;
mod xml;

use std::sync::LazyLock;

pub use self::custom::CustomKind;
use self::detector::Detector;
pub use self::detector::detect_each;
use self::dialect::Dialect;
use self::sniffer::{Markers, Sniffer};
use crate::json::Node;
use crate::model::{BundleVersion, Code, Finding, Inspection, quote};
use crate::read::{Input, JsonRules, Parsing};
use crate::source::ReadError;
use crate::source::git::History;
use crate::util::limits;

/// A file is of the first kind whose markers it shows.
pub const KINDS: &[EvidenceKind] = &[
    test_reports::JUNIT,
    test_reports::TESTS,
    sarif::KIND,
    findings::KIND,
    attestation::KIND,
    sbom::KIND,
    vex::KIND,
    coverage::KIND,
    code_evidence::KIND,
    evidence_pack::KIND,
    adapter_upgrade::KIND,
    file::KIND,
];

pub const FILE: &EvidenceKind = &file::KIND;

pub struct EvidenceKind {
    pub name: &'static str,
    pub since: BundleVersion,
    /// Whether a lower-case name suggests this kind for a file that shows none, such as a crashed tool leaves.
    pub suggested_by: fn(&str, &Sniffer) -> bool,
    pub parsing: Parsing,
    /// Whether its status stands in the file. Otherwise it is what today's reader makes of the content.
    pub states_own_status: bool,
    reader: Reader,
}

enum Reader {
    /// A report by another tool, in any of these dialects.
    Dialects(&'static [Dialect]),
    /// `markers` are how a file of this kind begins, even if it turns out to be broken.
    Own { markers: Markers, inspect: fn(&mut Input<'_>, &Context<'_>) -> Result<Inspection, ReadError> },
}

impl EvidenceKind {
    pub fn inspect(&self, input: &mut Input<'_>, context: &Context<'_>) -> Result<Inspection, ReadError> {
        let mut inspection = match self.reader {
            Reader::Dialects(dialects) => dialect::inspect(dialects, input, context)?,
            Reader::Own { inspect, .. } => inspect(input, context)?,
        };
        for finding in inspection.findings.iter_mut().filter(|finding| finding.code == Code::LimitExceeded) {
            finding.place.path.get_or_insert_with(|| input.path().to_owned());
        }
        inspection.facts.kind = Some(self.name).filter(|name| *name != FILE.name);
        inspection.facts.shown_kinds.retain(|shown| *shown != self.name);
        for report in inspection.facts.reports.iter_mut().filter(|report| report.kind.is_empty()) {
            report.kind = self.name;
        }
        limits::ITEM_BYTES.check(inspection.item_bytes())?;
        Ok(inspection)
    }

    fn dialects(&self) -> &'static [Dialect] {
        if let Reader::Dialects(dialects) = self.reader { dialects } else { &[] }
    }

    fn markers(&self) -> impl Iterator<Item = &'static [&'static str]> {
        let own = if let Reader::Own { markers, .. } = self.reader { markers } else { &[] };
        own.iter().chain(self.dialects().iter().flat_map(Dialect::markers)).copied()
    }

    /// Whether JSON is of this kind.
    fn is_shown_by(&self, sniffer: &Sniffer) -> bool {
        self.markers().any(|group| sniffer.has_all(group))
    }

    fn depends_on_absent_keys(&self) -> bool {
        self.markers().flatten().any(|marker| marker.starts_with('!'))
    }
}

/// Every marker of every kind.
static MARKERS: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let groups = KINDS.iter().flat_map(EvidenceKind::markers).chain(unknown::NO_REPORTS.iter().copied());
    let mut markers: Vec<_> = groups.flatten().map(|marker| marker.trim_start_matches('!')).collect();
    markers.sort_unstable();
    markers.dedup();
    markers
});

/// What a kind may know of the release around its entry.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub version: Option<&'a str>,
    pub commit: Option<&'a str>,
    /// The repository of `--repo`.
    pub repository: Option<&'a dyn History>,
    /// Whether anything will use the report's items. If not, totals and the status are enough.
    pub keeps_items: bool,
    /// Whether the caller wants to read the findings' messages and the tests' failures.
    pub keeps_messages: bool,
    /// Whether anything will ask what an attestation says, or who signed it.
    pub keeps_statements: bool,
    /// Whether a rule of the caller judges the member of an archive with this path.
    pub is_document: &'a (dyn Fn(&str) -> bool + Sync),
    /// Whether anything will ask which files may be reports that we do not know.
    pub names_unknown: bool,
}

pub fn named(name: &str) -> Option<&'static EvidenceKind> {
    KINDS.iter().find(|kind| kind.name == name)
}

/// Makes it an error that a file shows another kind than the one that it was read as.
pub fn refuse_other_kinds(inspection: &mut Inspection, path: &str) {
    let Some(own) = inspection.facts.kind else { return };
    for shown in std::mem::take(&mut inspection.facts.shown_kinds) {
        let message = format!("{} is listed as `{own}`, but is of the kind `{shown}`", quote(path));
        inspection.findings.push(Finding::new(Code::EntryKindMismatch, message).in_file(path));
        inspection.status = None;
    }
}

/// Why content is not of its kind.
type Invalid = Box<Finding>;

fn invalid(node: Node<'_>, expected: &str) -> Invalid {
    node.expected(Code::EntryContentInvalid, expected).into()
}

/// The finding has no place, and is given its file when the inspection ends.
fn check_number_of_parts(amount: impl TryInto<u64>) -> Result<(), Invalid> {
    limits::REPORT_PARTS.check(amount).map_err(|limit| Finding::past(limit, "the content").into())
}

/// Inspects a report by another tool that is one JSON document.
fn inspect_json(
    input: &mut Input<'_>,
    inspect_root: impl Fn(Node<'_>) -> Result<Inspection, Invalid>,
) -> Result<Inspection, ReadError> {
    let rules = JsonRules { is_lenient: true, ..JsonRules::evidence(Code::EntryContentInvalid).large() };
    Ok(match input.json(rules)? {
        Ok(document) => {
            let mut inspection = inspect_root(document.root()).unwrap_or_else(|finding| Inspection::broken(*finding));
            inspection.facts.shown_kinds = kinds_shown_by(document.root());
            inspection
        }
        Err(finding) if finding.code == Code::LimitExceeded => Inspection::broken(*finding),
        Err(finding) => Inspection::broken(finding.help(Code::EntryContentInvalid.fix())),
    })
}

/// One document may have the keys of several kinds, and listing it under one must not hide the others.
fn kinds_shown_by(root: Node<'_>) -> Vec<&'static str> {
    let sniffer = Sniffer::of_document(&MARKERS, root);
    KINDS.iter().filter(|kind| kind.is_shown_by(&sniffer)).map(|kind| kind.name).collect()
}
