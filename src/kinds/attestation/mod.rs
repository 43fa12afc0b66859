//! `attestation`: in-toto statements, one in a file or one on each line. Each may be bare, or in a DSSE envelope, a
//! Sigstore bundle or a PEP 740 attestation, and those may stand in the lists of PyPI, npm and GitHub.

mod predicates;
mod provenance;
mod statement;
pub mod subjects;

use std::sync::Arc;

use self::predicates::Predicate;
use super::dialect::Head;
use super::locate::{has_fence, holds_report};
use super::sniffer::Sniffer;
use super::{Context, EvidenceKind, Invalid, MARKERS, Reader, invalid};
use crate::json::{Document, Node, Quoting};
use crate::model::items::{Attestation, Items, ParsedReport};
use crate::model::{AttestedSubject, Code, Finding, Inspection, Unknown};
use crate::read::{Input, Parsing, Scan};
use crate::source::ReadError;
use crate::util::digest::Digest;
use crate::util::{limits, text};

const UNKNOWN_REPORT: &str = "attests a report in no format that we know";

pub const KIND: EvidenceKind = EvidenceKind {
    name: "attestation",
    parsing: Parsing::Attestation,
    reader: Reader::Own {
        markers: &[
            &["_type=in-toto.io/Statement"],
            &["payloadType=in-toto"],
            &["dsseEnvelope"],
            &["verification_material", "envelope.statement"],
            &["attestation_bundles.attestations"],
            &["attestations.bundle.dsseEnvelope"],
        ],
        inspect,
    },
    ..super::file::KIND
};

/// A file with an envelope on each line may begin with one of another type, or with other output.
pub(super) fn among_lines(head: Head<'_>) -> Option<&'static EvidenceKind> {
    if !head.text.contains("in-toto") || has_fence(head.text.split("\n{").next().unwrap_or_default()) {
        return None;
    }
    let is_attestation = |line: &str| {
        let mut sniffer = Sniffer::watching(&MARKERS);
        sniffer.feed(line.as_bytes());
        KIND.is_shown_by(&sniffer)
    };
    let mut lines = head.text.lines().skip(1).filter(|line| line.starts_with('{') && line.contains("in-toto"));
    lines.any(is_attestation).then_some(&KIND)
}

/// A statement whose signature has been verified: its own report, and those in its predicate. `predicate` is JSON. The
/// error follows the name of the attestation's file.
pub fn reports_of(
    subjects: Arc<[AttestedSubject]>,
    predicate_type: &str,
    predicate: &str,
    context: &Context<'_>,
) -> Result<Vec<ParsedReport>, String> {
    let broken = |why: Invalid| format!("attests a report that cannot be read: {}", why.message);
    let predicate = Document::parse("", predicate.into(), Quoting::Never, Code::EntryContentInvalid).map_err(broken)?;
    let (attestation, reports) =
        statement::of_parts(subjects, predicate_type, predicate.root(), context).map_err(broken)?;
    let Predicate::Reports(reports) = reports else { return Err(UNKNOWN_REPORT.into()) };
    let own = ParsedReport {
        kind: KIND.name,
        dialect: "in-toto",
        ..ParsedReport::of(Items::Attestations(vec![attestation]), None)
    };
    Ok([own].into_iter().chain(reports).collect())
}

/// What has been read of a file so far.
#[derive(Default)]
struct Contents {
    dialect: &'static str,
    attestations: Vec<Attestation>,
    findings: Vec<Finding>,
    reports: Vec<ParsedReport>,
    has_unknown_report: bool,
    item_bytes: u64,
}

impl Contents {
    fn add(&mut self, (attestation, predicate): (Attestation, Predicate)) -> Result<(), Unread> {
        self.attestations.push(attestation);
        let Predicate::Reports(reports) = predicate else {
            self.has_unknown_report = true;
            return Ok(());
        };
        self.item_bytes +=
            reports.iter().map(|report| report.items.bytes() + size_of::<ParsedReport>() as u64).sum::<u64>();
        limits::ITEM_BYTES
            .check(self.item_bytes)
            .map_err(|limit| Unread::Broken(Finding::past(limit, "the content").into()))?;
        self.reports.extend(reports);
        Ok(())
    }
}

fn inspect(input: &mut Input<'_>, context: &Context<'_>) -> Result<Inspection, ReadError> {
    let (mut contents, mut shown_kinds) = (Contents::default(), Vec::new());
    let (mut broken, mut first_foreign) = (0usize, None);
    let output = length_of_output(&text::decode(input.load()?).text);
    input.pass_over(output)?;
    input.json_lines(Code::EntryContentInvalid, |document, lines_before, scan| {
        let earlier_findings = contents.findings.len();
        match &document {
            Ok(document) => {
                shown_kinds.extend(super::kinds_shown_by(document.root()));
                shown_kinds.sort_unstable();
                shown_kinds.dedup();
                for item in items(document.root()) {
                    match read_item(item, lines_before, scan, context, &mut contents) {
                        Ok(()) => {}
                        Err(Unread::Foreign(why)) => _ = first_foreign.get_or_insert((why, lines_before)),
                        Err(Unread::Broken(why)) => {
                            // Past this limit the whole run is refused, so more findings would only use up memory.
                            contents.findings.extend(limits::CONTENT_ERRORS.check(broken).is_ok().then_some(*why));
                            broken += 1;
                        }
                    }
                }
            }
            Err(why) => {
                contents.findings.push(Finding::clone(why));
                broken += 1;
            }
        }
        for finding in contents.findings.iter_mut().skip(earlier_findings) {
            finding.place = std::mem::take(&mut finding.place).further_down(lines_before);
        }
    })?;

    let Contents { dialect, attestations, mut findings, reports, has_unknown_report, .. } = contents;
    let mut is_broken = broken > 0;
    if attestations.is_empty() && !is_broken {
        is_broken = true;
        findings.push(match first_foreign {
            Some((why, lines_before)) => Finding { place: why.place.further_down(lines_before), ..*why },
            None => Finding::new(Code::EntryContentInvalid, "expected an attestation, found an empty list")
                .in_file(input.path()),
        });
    }
    let report = ParsedReport::of(Items::Attestations(attestations), None);
    let mut inspection = Inspection::of_report(ParsedReport { dialect, ..report });
    reports.into_iter().for_each(|report| inspection.add_report(report));
    if has_unknown_report && context.names_unknown {
        let why = UNKNOWN_REPORT.into();
        inspection.facts.unknown.push(Unknown { path: input.path().to_owned(), why });
    }
    (inspection.findings, inspection.facts.shown_kinds) = (findings, shown_kinds);
    if is_broken {
        inspection.status = None;
    }
    Ok(inspection)
}

/// What stands before the first line of JSON is other output, unless it holds a report that would then go unread.
fn length_of_output(text: &str) -> usize {
    let before = text.split_once("\n{").map(|(before, _)| before);
    before.filter(|before| !text.trim_start().starts_with('{') && !holds_report(before)).map_or(0, str::len)
}

/// PyPI groups its attestations by publisher. npm and GitHub's API give one list.
fn items(root: Node<'_>) -> Vec<Node<'_>> {
    let mut items = Vec::new();
    let is_list = root.get("attestation_bundles").is_array() || root.get("attestations").is_array();
    if !is_list || is_attestation(root) {
        items.push(root);
    }
    for group in root.get("attestation_bundles").items().chain([root]) {
        for item in group.get("attestations").items() {
            items.push(if item.get("bundle").is_object() { item.get("bundle") } else { item });
        }
    }
    items
}

fn is_attestation(item: Node<'_>) -> bool {
    ["_type", "payload", "dsseEnvelope", "envelope"].iter().any(|key| item.get(key).exists())
}

enum Unread {
    /// It does not claim to be in-toto. The specification of bundles says to ignore it among those that do.
    Foreign(Invalid),
    Broken(Invalid),
}

/// Reads a statement, after taking it out of whatever it is wrapped in.
fn read_item(
    item: Node<'_>,
    lines_before: usize,
    scan: &mut Scan<'_>,
    context: &Context<'_>,
    contents: &mut Contents,
) -> Result<(), Unread> {
    let envelope = if item.get("dsseEnvelope").exists() { item.get("dsseEnvelope") } else { item };
    let (dialect, payload) = match item.at("envelope.statement") {
        statement if statement.exists() && !envelope.get("payload").exists() => ("pep740", statement),
        _ if item.get("dsseEnvelope").exists() => ("sigstore", envelope.get("payload")),
        _ => ("dsse", envelope.get("payload")),
    };
    if contents.dialect.is_empty() {
        contents.dialect = if payload.exists() { dialect } else { "in-toto" };
    }
    if !payload.exists() {
        let is_claimed = is_attestation(item) || ["subject", "payloadType"].iter().any(|key| item.get(key).exists());
        let attestation = statement::read(item, context, &mut contents.findings);
        return contents.add(attestation.map_err(if is_claimed { Unread::Broken } else { Unread::Foreign })?);
    }

    let decoded = payload.str().and_then(|payload| text::base64(payload.as_bytes()));
    let place_in_file = payload.place().further_down(lines_before);
    let is_in_toto = dialect == "pep740"
        || envelope.get("payloadType").str().is_some_and(|name| name.starts_with("application/vnd.in-toto"));
    if item.get("_type").exists() || !is_in_toto {
        if let Some(decoded) = &decoded {
            scan.unparsed(decoded, Some(&place_in_file));
        }
        let why = invalid(envelope, "a DSSE envelope of the type application/vnd.in-toto+json");
        return Err(if item.get("_type").exists() { Unread::Broken(why) } else { Unread::Foreign(why) });
    }
    let decoded = decoded.ok_or_else(|| Unread::Broken(invalid(payload, "base64")))?;
    let mut findings = Vec::new();
    let inner = scan.embedded_json(&decoded, &place_in_file, Code::EntryContentInvalid);
    let attestation = inner.and_then(|inner| statement::read(inner.root(), context, &mut findings));
    // A position in the decoded payload means nothing in the file, so findings point at the payload as a whole.
    contents.findings.extend(findings.into_iter().map(|finding| finding.at(payload.place())));
    let earlier = contents.reports.len();
    let (attestation, predicate) = attestation.map_err(|why| Unread::Broken(why.at(payload.place()).into()))?;
    let envelope =
        item.source().filter(|_| context.keeps_statements).map(|text| (text.into(), Digest::sha256(&decoded)));
    contents.add((Attestation { envelope, ..attestation }, predicate))?;
    for warning in contents.reports.iter_mut().skip(earlier).flat_map(|report| &mut report.warnings) {
        warning.place = place_in_file.clone();
    }
    Ok(())
}
