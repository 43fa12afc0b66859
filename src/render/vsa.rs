//! The verdict as an in-toto statement with SLSA's verification summary, for the caller to sign. With several targets
//! there is one statement on each line.

use std::io;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::{Renderer, Streams, Style, json};
use crate::model::items::NAMED_ITEMS;
use crate::model::{Item, Report, Totals};
use crate::util::digest::Digest;
use crate::util::text::percent_encode;
use crate::util::time;

const VERIFIER: &str = "pkg:cargo/evidence-bundle";

struct Summaries {
    style: Style,
    statements: Vec<Statement>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Statement {
    #[serde(rename = "_type")]
    schema: &'static str,
    subject: Vec<Subject>,
    predicate_type: &'static str,
    predicate: Map<String, Value>,
}

/// There may be millions, and as JSON values they would take ten times the memory.
#[derive(Serialize)]
struct Subject {
    name: String,
    digest: DigestSet,
}

#[derive(Serialize)]
struct DigestSet {
    sha256: Digest,
}

pub fn start(style: Style) -> Box<dyn Renderer> {
    Box::new(Summaries { style, statements: Vec::new() })
}

fn subject(name: &str, sha256: &Digest) -> Subject {
    Subject { name: name.to_owned(), digest: DigestSet { sha256: sha256.clone() } }
}

/// The shipped files. Without any, the statement is about all that was read, or else about the manifest.
fn subjects(report: &Report) -> Vec<Subject> {
    if report.is_of_downloads() {
        // The one result must be true of each subject, so a failure is about the refused files, if there are any.
        let has_refused = report.refused().next().is_some();
        let about = report.artifacts.iter().filter(|artifact| !(has_refused && artifact.ok()));
        let about = about.filter(|artifact| artifact.ok() || !report.ok());
        return about.filter_map(|artifact| Some(subject(&artifact.path, artifact.sha256.as_ref()?))).collect();
    }
    let mut subjects: Vec<_> = report.review.shipped.iter().map(|file| subject(&file.name, &file.sha256)).collect();
    if subjects.is_empty() {
        let read = report.entries.iter().filter_map(|entry| Some(subject(&entry.path, entry.sha256.as_ref()?)));
        subjects.extend(read);
    }
    if subjects.is_empty() {
        subjects.extend(report.control_files.first().map(|file| subject(&file.path, &file.sha256)));
    }
    subjects
}

fn resource(item: &Item) -> String {
    match (&item.report.release.project, &item.report.release.version) {
        (Some(project), Some(version)) => {
            format!("pkg:generic/{}@{}", percent_encode(project), percent_encode(version))
        }
        _ => format!("file:{}", percent_encode(&item.target)),
    }
}

/// We do not work out a SLSA level, and this is the word that says so.
fn verdict(ok: bool) -> Map<String, Value> {
    let (result, level) = if ok { ("PASSED", "SLSA_BUILD_LEVEL_UNEVALUATED") } else { ("FAILED", "FAILED") };
    Map::from_iter([("verificationResult".into(), result.into()), ("verifiedLevels".into(), json!([level]))])
}

impl Renderer for Summaries {
    fn item(&mut self, _: &mut Streams<'_>, item: &Item) -> io::Result<()> {
        let report = &item.report;
        // A policy that is only the flags has no digest. The empty file's would claim a policy that was never given.
        let policy = match &report.applied_policy {
            // RFC 6920 names a thing by its digest, and so shows no path.
            Some(sha256) => {
                json!({"uri": format!("ni:///sha-256;{}", BASE64_URL_SAFE_NO_PAD.encode(sha256.as_bytes())), "digest": {"sha256": sha256}})
            }
            None => json!({"uri": format!("{VERIFIER}#no-policy")}),
        };
        let inputs = report
            .control_files
            .iter()
            .map(|file| json!({"uri": percent_encode(&file.path), "digest": {"sha256": file.sha256}}));
        let mut predicate = Map::from_iter([
            ("verifier".into(), json!({"id": VERIFIER, "version": {"evidence-bundle": env!("CARGO_PKG_VERSION")}})),
            ("timeVerified".into(), time::format(chrono::SubsecRound::trunc_subsecs(self.style.now, 0)).into()),
            ("resourceUri".into(), resource(item).into()),
            ("policy".into(), policy),
            ("inputAttestations".into(), inputs.collect()),
        ]);
        predicate.extend(verdict(report.ok()));
        let details = json!({
            "codes": report.codes(),
            "warnings": report.warnings(),
            "signatureCheck": report.signature.to_json(),
            "gates": report.review.gates,
            "changes": report.review.changes_json(NAMED_ITEMS),
            "notChecked": report.checks().not_checked(),
        });
        predicate.insert(VERIFIER.into(), details);
        self.statements.push(Statement {
            schema: "https://in-toto.io/Statement/v1",
            subject: subjects(report),
            predicate_type: "https://slsa.dev/verification_summary/v1",
            predicate,
        });
        Ok(())
    }

    /// A run that is rejected as a whole must not leave statements that say PASSED.
    fn run_findings(&mut self, streams: &mut Streams<'_>, run: &Item) -> io::Result<()> {
        if run.report.ok() {
            return Ok(());
        }
        for statement in &mut self.statements {
            statement.predicate.extend(verdict(false));
        }
        self.item(streams, run)
    }

    fn close(&mut self, streams: &mut Streams<'_>, _: &Totals) -> io::Result<()> {
        for statement in &self.statements {
            if self.style.many {
                serde_json::to_writer(&mut *streams.out, statement)?;
                writeln!(streams.out)?;
            } else {
                json::pretty(streams.out, statement)?;
            }
        }
        Ok(())
    }
}
