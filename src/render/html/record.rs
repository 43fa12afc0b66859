//! The page as the record of a run on downloads. Nothing in it is folded, so that a search and a print find every file.

use std::fmt::{self, Write};

use indexmap::IndexSet;

use super::super::view::{self, Escaped};
use super::super::{record, review};
use super::{checks, finding_row, findings, own_tables, table, verdict_class, with_code_spans};
use crate::model::Report;
use crate::model::artifact::{Artifact, Blame, Link};
use crate::util::digest::Digest;

const HEADER: &[&str] = &["result", "file", "scope", "signer", "attested"];

pub fn write(out: &mut String, report: &Report) -> fmt::Result {
    let blame = Blame::new(&report.artifacts, report.findings());
    write!(out, "<dl class=\"terms\">")?;
    for (label, text) in record::terms(report).into_iter().chain(review::overview(report)) {
        write!(out, "<dt>{label}</dt><dd>{}</dd>", Escaped(&text))?;
    }
    writeln!(out, "</dl>")?;
    let of_run = blame.of_run.iter().copied().map(finding_row).collect();
    table(out, "Errors of the run as a whole", &["code", "place", "finding"], of_run)?;

    files(out, "Refused", "files", HEADER, report.refused().map(|artifact| row(artifact, &blame)))?;
    advice(out, report, &blame)?;
    super::review::gates(out, &report.review)?;
    findings(out, report, false)?;
    checks(out, report)?;
    own_tables(out, report)?;
    files(out, "Admitted", "files", HEADER, report.admitted().map(|artifact| row(artifact, &blame)))?;

    let others = &report.passed_over;
    let ignored = others.ignored.iter().map(|path| format!("<td>{}</td>", Escaped(path)));
    files(out, "Ignored, and not verified", "others", &["file"], ignored)?;
    let exempt = others.exempt.iter().map(|file| {
        let (path, size, digest) = (Escaped(&file.path), size(file.bytes), digest(file.sha256.as_ref()));
        format!("<td>{path}{size}</td><td>{}</td><td>{digest}</td>", file.role)
    });
    files(out, "Exempt", "others", &["file", "as", "SHA-256"], exempt)
}

/// The rows are markup, so the caller must have escaped their text.
fn files(
    out: &mut String,
    title: &str,
    class: &str,
    header: &[&str],
    rows: impl Iterator<Item = String>,
) -> fmt::Result {
    let rows: Vec<_> = rows.collect();
    if rows.is_empty() {
        return Ok(());
    }
    let header: String = header.iter().map(|name| format!("<th scope=\"col\">{name}</th>")).collect();
    writeln!(
        out,
        "<h2>{title}: {}</h2>\n<table class=\"{class}\"><thead><tr>{header}</tr></thead><tbody>",
        rows.len()
    )?;
    for row in rows {
        writeln!(out, "<tr>{row}</tr>")?;
    }
    writeln!(out, "</tbody></table>")
}

/// Many files fail in the same way, so each piece of advice is given once.
fn advice(out: &mut String, report: &Report, blame: &Blame<'_>) -> fmt::Result {
    let reasons = report.refused().flat_map(|artifact| record::reasons(artifact, blame));
    let all: IndexSet<_> = reasons.map(|finding| (finding.code.name(), finding.advice())).collect();
    let row = |(code, advice)| format!("<td><b class=\"bad\">{code}</b></td><td>{}</td>", with_code_spans(advice));
    table(out, "What to do", &["code", "advice"], all.into_iter().map(row).collect())
}

fn size(bytes: Option<u64>) -> String {
    let unit = if bytes == Some(1) { "byte" } else { "bytes" };
    bytes.map(|bytes| format!(" <span class=\"size\">{bytes} {unit}</span>")).unwrap_or_default()
}

fn digest(sha256: Option<&Digest>) -> String {
    sha256.map(|sha256| format!("<code class=\"sha\">{sha256}</code>")).unwrap_or_default()
}

fn note(label: &str, text: &str) -> String {
    format!("<small>{label}: {}</small>", Escaped(text))
}

/// On a narrow screen a table has no header, so each cell that says something has its own label.
fn cell(label: &str, markup: &str) -> String {
    if markup.is_empty() {
        "<td></td>".into()
    } else {
        format!("<td><span class=\"label\">{label}: </span>{markup}</td>")
    }
}

fn row(artifact: &Artifact, blame: &Blame<'_>) -> String {
    let mut file =
        format!("<b>{}</b>{}{}", Escaped(&artifact.path), size(artifact.bytes), digest(artifact.sha256.as_ref()));
    file.extend(artifact.image.as_ref().map(|image| note("image", &record::image(image))));
    if !artifact.ok() {
        file += &format!("<div class=\"codes bad\">{}</div>", record::codes(artifact));
    }
    for finding in record::reasons(artifact, blame) {
        let place = view::place_beside(finding, &artifact.path);
        let place = place.map(|place| format!("<code>{}</code>: ", Escaped(&place))).unwrap_or_default();
        file += &format!("<small>{place}{}</small>", with_code_spans(&finding.message));
    }
    file.extend(
        record::warnings(artifact, blame).map(|codes| format!("<div class=\"codes warn\">warnings: {codes}</div>")),
    );

    let mut signers = record::without_signer(artifact).unwrap_or_default().to_owned();
    signers.extend(artifact.chain.iter().map(signer));
    let mut attested: String = artifact.attested.iter().map(|name| format!("<div>{}</div>", Escaped(name))).collect();
    attested.extend(record::judged(artifact).iter().map(|(label, text)| note(label, text)));
    format!(
        "<td><b class=\"{}\">{}</b></td><td>{file}</td>{}{}{}",
        verdict_class(artifact.ok()),
        record::result(artifact),
        cell("scope", &Escaped(artifact.scope.as_deref().unwrap_or_default()).to_string()),
        cell("signer", &signers),
        cell("attested", &attested),
    )
}

fn signer(link: &Link) -> String {
    let mut markup = String::new();
    if let Some(signer) = &link.signer {
        markup += &format!("<div>{}</div>", Escaped(signer.name.as_ref().unwrap_or(&signer.id)));
        markup.extend(signer.name.as_ref().map(|_| note(signer.scheme, &signer.id)));
        markup += &note("signed at", record::signed_at(link).as_deref().unwrap_or("not stated"));
    }
    markup.extend(record::steps(link).into_iter().map(|(label, text)| note(label, text)));
    markup
}
