//! `evidence facts`: everything that was read from the reports, as JSON. Its keys are a contract.

use std::collections::{BTreeSet, HashSet};

use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::{Map, Value, json};

use crate::facts::{findings, licenses};
use crate::gather::{Evidence, Location, loose};
use crate::kinds;
use crate::model::items::{
    Attestation, Bom, Component, FileCoverage, Items, Ratio, ReportFile, Scan, ScanResult, TestRun, VexStatement,
};
use crate::model::{Clean, Verdict, identifier, shown_path};
use crate::options::{Job, Options};
use crate::run::Run;
use crate::util::time;

/// Its items are turned into JSON one by one as they are printed, since that takes many times their own memory.
#[derive(serde::Serialize)]
pub struct Facts {
    ok: bool,
    codes: Vec<String>,
    entries: Vec<Entry>,
}

enum Entry {
    Report(Box<ReportFile>),
    WithoutItems(Clean<Value>),
}

/// The facts, and what kept a file from being read or shows that a bundle is not intact.
pub fn facts(paths: &[Location], options: Options<'_>) -> (Facts, Verdict) {
    let run = Run::new(Job::Check, options);
    let gatherer = run.options.gatherer_of_input(run.job, run.options.trust.clone());
    let mut evidence = loose::all(paths, None, run.options.shown.working_folder.as_deref(), &gatherer);
    let reports = std::mem::take(&mut evidence.reports);
    let verdict = run.verdict_on_input(Evidence { findings: evidence.findings.without_warnings(), ..evidence });
    // The other kinds have a status, and no items.
    let (known, mut others): (HashSet<_>, _) = (reports.iter().map(|file| &file.id).collect(), Vec::new());
    for row in &verdict.entries {
        if row.kind != kinds::FILE.name && row.codes.is_empty() && !known.contains(&row.id) {
            let (path, kind, status) = (&row.path, &row.kind, row.status.name());
            let entry = json!({"path": path, "kind": kind, "dialect": kind, "status": status, "sha256": row.sha256});
            others.push(Entry::WithoutItems(Clean::new(entry)));
        }
    }
    let entries = reports.into_iter().map(|file| Entry::Report(file.into())).chain(others).collect();
    (Facts { ok: verdict.ok(), codes: Clean::new(verdict.codes()).reopen(), entries }, verdict)
}

impl Serialize for Entry {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let file = match self {
            Self::Report(file) => file,
            Self::WithoutItems(entry) => return entry.serialize(serializer),
        };
        let report = &file.report;
        let (key, totals) = match &report.items {
            Items::Tests(run) => ("tests", test_totals(run)),
            Items::Findings(scan) => ("findings", scan_totals(scan)),
            Items::Coverage(coverage) => ("coverage", ratios(Map::new(), coverage.lines, coverage.branches)),
            Items::Components(bom) => ("components", component_totals(bom)),
            Items::Vex(statements) => ("vex", json!({"total": statements.len()})),
            Items::Attestations(all) => ("attestations", json!({"total": all.len()})),
        };
        let head = json!({
            "path": file.path,
            "kind": report.kind,
            "dialect": report.dialect,
            "status": report.items.status().name(),
            "sha256": file.sha256,
            "created": report.created.map(time::format),
        });
        let section = Extended(Clean::new(totals), "items", ItemList(&report.items));
        Extended(Clean::new(head), key, section).serialize(serializer)
    }
}

/// An object, and one more member after its own.
struct Extended<T>(Clean<Value>, &'static str, T);

impl<T: Serialize> Serialize for Extended<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (Self(object, last_key, last_value), mut map) = (self, serializer.serialize_map(None)?);
        for (key, value) in object.as_object().into_iter().flatten() {
            map.serialize_entry(key, value)?;
        }
        map.serialize_entry(last_key, last_value)?;
        map.end()
    }
}

struct ItemList<'a>(&'a Items);

impl Serialize for ItemList<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let items: Box<dyn Iterator<Item = Value>> = match self.0 {
            Items::Tests(run) => Box::new(tests(run)),
            Items::Findings(scan) => Box::new(scan.results.iter().map(scan_result)),
            Items::Coverage(coverage) => Box::new(coverage.files.iter().map(covered_file)),
            Items::Components(bom) => Box::new(bom.components.iter().map(component)),
            Items::Vex(statements) => Box::new(statements.iter().map(vex_statement)),
            Items::Attestations(all) => Box::new(all.iter().map(attestation)),
        };
        serializer.collect_seq(items.map(|item| Clean::new(item).reopen()))
    }
}

fn test_totals(run: &TestRun) -> Value {
    let totals = run.totals;
    json!({
        "total": totals.total(),
        "passed": totals.passed,
        "failed": totals.failed,
        "skipped": totals.skipped,
        "flaky": totals.flaky,
        "failedOutsideTests": run.has_other_failure,
        "cutShort": run.is_cut_short,
    })
}

fn tests(run: &TestRun) -> impl Iterator<Item = Value> {
    run.tests.iter().map(|test| {
        let [id, suite, name] = [test.id(), test.suite(), test.name()].map(identifier);
        json!({"id": id, "suite": suite, "name": name, "status": test.result.name()})
    })
}

fn scan_totals(scan: &Scan) -> Value {
    let totals = scan.totals;
    json!({
        "critical": totals.critical,
        "high": totals.high,
        "medium": totals.medium,
        "low": totals.low,
        "suppressed": totals.suppressed,
        "tools": scan.tools.iter().map(|(tool, _)| identifier(tool)).collect::<BTreeSet<_>>(),
    })
}

fn scan_result(result: &ScanResult) -> Value {
    let mut item = findings::to_json(result);
    if let Value::Object(members) = &mut item {
        members.insert("suppressed".into(), result.is_suppressed.into());
    }
    item
}

fn ratios(mut object: Map<String, Value>, lines: Ratio, branches: Option<Ratio>) -> Value {
    object.insert("lines".into(), json!(lines));
    if let Some(branches) = branches {
        object.insert("branches".into(), json!(branches));
    }
    object.into()
}

fn covered_file(file: &FileCoverage) -> Value {
    ratios(Map::from_iter([("path".into(), shown_path(&file.path).into())]), file.lines, file.branches)
}

fn component_totals(bom: &Bom) -> Value {
    let distinct: BTreeSet<_> = bom.components.iter().flat_map(|component| &component.licenses).collect();
    let ids: BTreeSet<_> = distinct.into_iter().flat_map(licenses::ids).map(|id| identifier(&id)).collect();
    json!({"total": bom.total, "licenses": ids})
}

fn component(component: &Component) -> Value {
    json!({
        "name": identifier(&component.name),
        "version": component.version.as_deref().map(identifier),
        "purl": component.purl.as_deref().map(identifier),
        "licenses": component.licenses.iter().map(|license| identifier(licenses::written(license))).collect::<Value>(),
    })
}

fn vex_statement(statement: &VexStatement) -> Value {
    let names = |names: &[String]| names.iter().map(|name| identifier(name)).collect::<Value>();
    json!({
        "vulnerability": identifier(&statement.vulnerability),
        "aliases": names(&statement.aliases),
        "products": names(&statement.products),
        "status": statement.status.name(),
        "time": statement.time.map(time::format),
    })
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
