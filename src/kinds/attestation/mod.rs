//! `attestation`: in-toto statements, bare, in a DSSE envelope, in a Sigstore bundle, or one on each line.

mod provenance;
pub mod subjects;

use super::{Context, EvidenceKind, Invalid, invalid};
use crate::json::Node;
use crate::model::{AttestedSubject, Code, Inspection, Status};
use crate::read::{Input, Parsing, Scan};
use crate::source::ReadError;
use crate::util::digest::{Algorithm, Digest};
use crate::util::text;

pub const KIND: EvidenceKind = EvidenceKind {
    name: "attestation",
    markers: &[&["_type=in-toto.io/Statement"], &["payloadType=in-toto"], &["dsseEnvelope"]],
    parsing: Parsing::Attestation,
    inspect,
    ..super::file::KIND
};

fn inspect(input: &mut Input<'_>, context: &Context<'_>) -> Result<Inspection, ReadError> {
    let mut inspection = Inspection::of(Status::Pass, Vec::new());
    let mut statements = 0;
    input.json_lines(Code::EntryContentInvalid, |document, lines_before, scan| {
        statements += 1;
        let earlier_findings = inspection.findings.len();
        let read =
            document.and_then(|document| read_envelope(document.root(), lines_before, scan, context, &mut inspection));
        if let Err(finding) = read {
            inspection.findings.push(*finding);
            inspection.status = None;
        }
        for finding in inspection.findings.iter_mut().skip(earlier_findings) {
            finding.place = std::mem::take(&mut finding.place).further_down(lines_before);
        }
    })?;
    inspection.facts.counts = vec![("statements", statements), ("subjects", inspection.facts.subjects.len() as u64)];
    Ok(inspection)
}

/// Reads a statement, after taking it out of its DSSE envelope and Sigstore bundle if it has those.
fn read_envelope(
    root: Node<'_>,
    lines_before: usize,
    scan: &mut Scan<'_>,
    context: &Context<'_>,
    inspection: &mut Inspection,
) -> Result<(), Invalid> {
    let envelope = if root.get("dsseEnvelope").exists() { root.get("dsseEnvelope") } else { root };
    let payload = envelope.get("payload");
    if !payload.exists() {
        return read_statement(root, context, inspection);
    }
    let decoded = payload.str().and_then(|payload| text::base64(payload.as_bytes()));
    let place_in_file = payload.place().further_down(lines_before);
    let is_in_toto = envelope.get("payloadType").str().is_some_and(|name| name.starts_with("application/vnd.in-toto"));
    if root.get("_type").exists() || !is_in_toto {
        if let Some(decoded) = &decoded {
            scan.unparsed(decoded, Some(&place_in_file));
        }
        return Err(invalid(envelope, "a DSSE envelope of the type application/vnd.in-toto+json"));
    }
    let decoded = decoded.ok_or_else(|| invalid(payload, "base64"))?;
    let earlier_findings = inspection.findings.len();
    let inner = scan.embedded_json(&decoded, &place_in_file, Code::EntryContentInvalid);
    let result = inner.and_then(|inner| read_statement(inner.root(), context, inspection));
    // A position in the decoded payload means nothing in the file, so findings point at the payload as a whole.
    for finding in inspection.findings.iter_mut().skip(earlier_findings) {
        finding.place = payload.place();
    }
    result.map_err(|finding| finding.at(payload.place()).into())
}

fn read_statement(statement: Node<'_>, context: &Context<'_>, inspection: &mut Inspection) -> Result<(), Invalid> {
    if !statement.get("_type").str().is_some_and(|name| name.starts_with("https://in-toto.io/Statement/")) {
        return Err(invalid(statement, "an in-toto statement, with its `_type`"));
    }
    let (subjects, predicate_type) = (statement.get("subject"), statement.get("predicateType"));
    if subjects.items().len() == 0 {
        return Err(invalid(subjects, "a list of one or more subjects"));
    }
    for node in subjects.items() {
        inspection.facts.subjects.push(read_subject(node)?);
    }
    let predicate_type = predicate_type.str().ok_or_else(|| invalid(predicate_type, "a `predicateType`"))?;
    if let Some(commit) = context.commit
        && predicate_type.starts_with("https://slsa.dev/provenance/")
    {
        inspection.findings.extend(provenance::check_commit(statement.get("predicate"), commit));
    }
    Ok(())
}

fn read_subject(subject: Node<'_>) -> Result<AttestedSubject, Invalid> {
    let set = subject.get("digest");
    if set.members().len() == 0 {
        return Err(invalid(subject, "a subject with a digest"));
    }
    let mut digests = Vec::new();
    for (name, hex) in set.members() {
        if let Some(algorithm) = Algorithm::named(name) {
            let digest = hex.str().and_then(|hex| Digest::parse(algorithm, hex));
            digests.push(digest.ok_or_else(|| invalid(hex, "a digest in hex"))?);
        }
    }
    Ok(AttestedSubject { name: subject.get("name").str().unwrap_or_default().to_owned(), digests })
}
