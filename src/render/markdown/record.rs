//! The record of a run on downloads. No row is left out, and no name is cut.

use super::super::{record, view};
use super::{prose, table, verdict_icon, whole_code};
use crate::model::artifact::{Artifact, Blame};
use crate::model::{Finding, Report};
use crate::util::digest::Digest;

const HEADER: &[&str] = &["file", "bytes", "SHA-256", "scope", "signer", "signed at", "chain", "attested", "result"];

fn cell(text: &str) -> String {
    whole_code(text.to_owned(), true)
}

pub fn opening(lines: &mut Vec<String>, report: &Report) {
    if report.is_of_downloads() {
        lines.push(String::new());
        lines.extend(record::terms(report).into_iter().map(|(label, text)| format!("- **{label}:** {text}")));
    }
}

pub fn files(lines: &mut Vec<String>, report: &Report) {
    let blame = Blame::new(&report.artifacts, report.findings());
    let mut section = |title: &str, header: &[&str], rows: Vec<Vec<String>>| {
        if !rows.is_empty() {
            lines.push(format!("\n**{title}: {}**", rows.len()));
            table(lines, header, rows.into_iter());
        }
    };
    section("Refused", HEADER, report.refused().map(|artifact| row(artifact, &blame)).collect());
    section("Admitted", HEADER, report.admitted().map(|artifact| row(artifact, &blame)).collect());
    let others = &report.passed_over;
    section("Ignored, and not verified", &["file"], others.ignored.iter().map(|path| vec![cell(path)]).collect());
    let exempt = others
        .exempt
        .iter()
        .map(|file| vec![cell(&file.path), size(file.bytes), digest(file.sha256.as_ref()), file.role.to_owned()]);
    section("Exempt", &["file", "bytes", "SHA-256", "as"], exempt.collect());
}

fn size(bytes: Option<u64>) -> String {
    bytes.map(|bytes| bytes.to_string()).unwrap_or_default()
}

fn digest(sha256: Option<&Digest>) -> String {
    sha256.map(|sha256| cell(&sha256.hex())).unwrap_or_default()
}

fn joined(parts: impl Iterator<Item = String>) -> String {
    parts.collect::<Vec<_>>().join("; ")
}

fn row(artifact: &Artifact, blame: &Blame<'_>) -> Vec<String> {
    let labelled = |label: &str, text: &str| format!("{label}: {}", cell(text));
    let image = artifact.image.as_ref().map(|image| labelled("image", &record::image(image)));
    let links = || artifact.chain.iter();
    let signers = links().filter_map(|link| link.signer.as_ref()).map(|signer| cell(&signer.to_string()));
    let judged = record::judged(artifact).into_iter().map(|(label, text)| labelled(label, &text));

    let mut result = vec![format!("{} {}", verdict_icon(artifact.ok()), record::result(artifact))];
    result.extend(artifact.codes.iter().map(|code| cell(code)));
    result.extend(record::reasons(artifact, blame).map(|finding| reason(finding, artifact)));
    result.extend(record::warnings(artifact, blame).map(|codes| labelled("warnings", &codes)));
    vec![
        joined(std::iter::once(cell(&artifact.path)).chain(image)),
        size(artifact.bytes),
        digest(artifact.sha256.as_ref()),
        cell(artifact.scope.as_deref().unwrap_or_default()),
        record::without_signer(artifact).map_or_else(|| joined(signers), str::to_owned),
        // With several signers, the times are in their order.
        joined(links().map(|link| record::signed_at(link).unwrap_or_else(|| "not stated".into()))),
        joined(links().flat_map(record::steps).map(|(label, text)| labelled(label, text))),
        joined(artifact.attested.iter().map(|name| cell(name)).chain(judged)),
        result.join("; "),
    ]
}

/// A path is a stranger's text, so it stands apart from the sentence.
fn reason(finding: &Finding, artifact: &Artifact) -> String {
    let place = view::place_beside(finding, &artifact.path).map(|place| format!("{}: ", cell(&place)));
    place.unwrap_or_default() + &prose(&finding.message, true)
}
