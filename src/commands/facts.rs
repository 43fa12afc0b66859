//! `evidence facts`: everything that was read from the reports, as JSON. Its keys are a contract.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use serde_json::{Map, Value, json};

use crate::facts::{findings, licenses};
use crate::kinds;
use crate::model::items::{Attestation, Bom, Coverage, Items, ReportFile, Scan, TestRun, VexStatement};
use crate::model::{Area, Clean, Code, Finding, Outcome, identifier, shown_path};
use crate::pipeline::Request;
use crate::pipeline::loose::Gathered;
use crate::util::time;

/// The facts, and what kept a file from being read or shows that a bundle is not intact.
pub fn facts(paths: &[PathBuf], request: &Request) -> (Clean<Value>, Outcome) {
    let Gathered { mut outcome, reports, .. } = super::check::read(paths, request);
    outcome.findings.retain(|finding| finding.is_error() && !is_about_what_it_says(finding));
    let mut entries: Vec<_> = reports.iter().map(entry).collect();
    // The other kinds have a status, and no items.
    let known: HashSet<_> = reports.iter().map(|file| &file.id).collect();
    for row in outcome
        .entries
        .iter()
        .filter(|row| row.kind != kinds::FILE.name && row.codes.is_empty() && !known.contains(&row.id))
    {
        entries.push(json!({"path": row.path, "kind": row.kind, "dialect": row.kind, "status": row.status.name(), "sha256": row.sha256}));
    }
    let facts = json!({"ok": outcome.ok(), "codes": outcome.codes(), "entries": entries});
    (Clean::new(facts), outcome)
}

fn is_about_what_it_says(finding: &Finding) -> bool {
    let codes =
        [Code::EntryNotPassing, Code::SecretLikeContent, Code::AttestationSubjectMismatch, Code::SourceCommitMismatch];
    codes.contains(&finding.code) || finding.code.area() == Area::Policy
}

fn entry(file: &ReportFile) -> Value {
    let report = &file.report;
    let (key, items) = match &report.items {
        Items::Tests(run) => ("tests", tests(run)),
        Items::Findings(scan) => ("findings", scan_results(scan)),
        Items::Coverage(found) => ("coverage", coverage(found)),
        Items::Components(bom) => ("components", components(bom)),
        Items::Vex(statements) => ("vex", vex(statements)),
        Items::Attestations(all) => {
            ("attestations", json!({"total": all.len(), "items": all.iter().map(attestation).collect::<Value>()}))
        }
    };
    json!({
        "path": file.path,
        "kind": report.kind,
        "dialect": report.dialect,
        "status": report.items.status().name(),
        "sha256": file.sha256,
        "created": report.created.map(time::format),
        key: items,
    })
}

fn tests(run: &TestRun) -> Value {
    let items = run.tests.iter().map(|test| {
        json!({"id": identifier(test.id()), "suite": identifier(test.suite()), "name": identifier(test.name()), "status": test.result.name()})
    });
    let totals = run.totals;
    json!({
        "total": totals.total(),
        "passed": totals.passed,
        "failed": totals.failed,
        "skipped": totals.skipped,
        "flaky": totals.flaky,
        "failedOutsideTests": run.has_other_failure,
        "cutShort": run.is_cut_short,
        "items": items.collect::<Value>(),
    })
}

fn scan_results(scan: &Scan) -> Value {
    let mut items = Vec::with_capacity(scan.results.len());
    for result in &scan.results {
        let mut item = findings::to_json(result);
        if let Value::Object(members) = &mut item {
            members.insert("suppressed".into(), result.is_suppressed.into());
        }
        items.push(item);
    }
    let totals = scan.totals;
    json!({
        "critical": totals.critical,
        "high": totals.high,
        "medium": totals.medium,
        "low": totals.low,
        "suppressed": totals.suppressed,
        "tools": scan.tools.iter().map(|(tool, _)| identifier(tool)).collect::<BTreeSet<_>>(),
        "items": items,
    })
}

fn coverage(coverage: &Coverage) -> Value {
    let with_branches = |mut object: Map<String, Value>, lines, branches: Option<_>| {
        object.insert("lines".into(), json!(lines));
        object.extend(branches.map(|branches| ("branches".into(), json!(branches))));
        object
    };
    let file = |file: &crate::model::items::FileCoverage| {
        Value::from(with_branches(
            Map::from_iter([("path".into(), shown_path(&file.path).into())]),
            file.lines,
            file.branches,
        ))
    };
    let mut all = with_branches(Map::new(), coverage.lines, coverage.branches);
    all.insert("items".into(), coverage.files.iter().map(file).collect());
    all.into()
}

fn components(bom: &Bom) -> Value {
    let distinct: BTreeSet<_> = bom.components.iter().flat_map(|component| &component.licenses).collect();
    let ids: BTreeSet<_> = distinct.into_iter().flat_map(licenses::ids).map(|id| identifier(&id)).collect();
    let items = bom.components.iter().map(|component| {
        json!({
            "name": identifier(&component.name),
            "version": component.version.as_deref().map(identifier),
            "purl": component.purl.as_deref().map(identifier),
            "licenses": component.licenses.iter().map(|license| identifier(licenses::written(license))).collect::<Value>(),
        })
    });
    json!({"total": bom.total, "licenses": ids, "items": items.collect::<Value>()})
}

fn vex(statements: &[VexStatement]) -> Value {
    let names = |names: &[String]| names.iter().map(|name| identifier(name)).collect::<Value>();
    let items = statements.iter().map(|statement| {
        json!({
            "vulnerability": identifier(&statement.vulnerability),
            "aliases": names(&statement.aliases),
            "products": names(&statement.products),
            "status": statement.status.name(),
            "time": statement.time.map(time::format),
        })
    });
    json!({"total": statements.len(), "items": items.collect::<Value>()})
}

fn attestation(attestation: &Attestation) -> Value {
    let subjects = attestation.subjects.iter().map(|subject| {
        let digests = subject.digests.iter().map(|digest| (digest.algorithm().prefix(), digest.hex()));
        json!({"name": shown_path(&subject.name), "digest": digests.collect::<Value>()})
    });
    json!({
        "subjects": subjects.collect::<Value>(),
        "predicateType": identifier(&attestation.predicate_type),
        "builder": attestation.builder.as_deref().map(identifier),
        "source": attestation.source.as_deref().map(identifier),
        "failed": attestation.says_failed,
    })
}
