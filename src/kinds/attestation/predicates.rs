//! The report that a predicate may be. Its content tells its dialect, as a file's does.

use crate::json::{Document, Node, Quoting};
use crate::kinds::dialect::{Head, Syntax, Text};
use crate::kinds::findings::advisories::{created, objects, rating_of_vector, text};
use crate::kinds::findings::{Collector, Found};
use crate::kinds::locate::{holds_report, locate};
use crate::kinds::sniffer::Sniffer;
use crate::kinds::{Context, Invalid, KINDS, MARKERS, invalid};
use crate::model::items::{Items, ParsedReport, Rating, TestResult, TestRun};
use crate::model::{Code, Inspection};

/// What the types of those predicates have in them that promise a report.
const REPORT_TYPES: [&str; 5] = ["cyclonedx.org", "spdx.dev", "openvex.dev", "/attestation/vuln", "sarif"];

pub enum Predicate {
    Reports(Vec<ParsedReport>),
    /// Its type promises a report, or its text has one, and we cannot read that there.
    Unknown,
}

pub fn read(predicate_type: &str, predicate: Node<'_>, context: &Context<'_>) -> Result<Predicate, Invalid> {
    let (scanned, mut reports) = (predicate.at("scanner.result"), Vec::new());
    if predicate_type.contains("/attestation/test-result") {
        reports.extend(tests(predicate, context)?);
    }
    if predicate_type.contains("in-toto.io/attestation/vulns") {
        reports.push(vulnerabilities(predicate, context)?);
    } else {
        // cosign puts a scanner's report under `scanner.result`, and used to put any other under `Data`.
        for part in [predicate, predicate.get("Data"), scanned] {
            reports.extend(by_content(part, context)?);
        }
    }
    let is_empty = !predicate.is_set() || (predicate.is_object() && predicate.members().len() == 0);
    let is_promised = REPORT_TYPES.iter().any(|part| predicate_type.contains(part)) && !is_empty;
    let is_seen = [predicate, predicate.get("Data"), scanned].into_iter().filter_map(Node::str).any(holds_report);
    Ok(if reports.is_empty() && (is_promised || is_seen) { Predicate::Unknown } else { Predicate::Reports(reports) })
}

fn by_content(part: Node<'_>, context: &Context<'_>) -> Result<Vec<ParsedReport>, Invalid> {
    let Some(text) = part.str() else { return in_json(part, context) };
    // A position in the string means nothing in the file.
    let at_part = |why: Invalid| Invalid::from(why.at(part.place()));
    if let Ok(document) = Document::parse("", text.as_bytes().to_vec(), Quoting::Never, Code::EntryContentInvalid) {
        return in_json(document.root(), context).map_err(at_part);
    }
    for kind in KINDS {
        if let Some(found) = locate(kind.dialects().iter(), Head { text, is_whole_file: true })
            && let Syntax::Text { read, .. } = found.dialect.syntax
        {
            return named(
                read(Text { path: "", text }, context).map_err(at_part)?,
                kind.name,
                found.dialect.name,
                part,
            );
        }
    }
    Ok(Vec::new())
}

fn in_json(root: Node<'_>, context: &Context<'_>) -> Result<Vec<ParsedReport>, Invalid> {
    let (sniffer, mut reports) = (Sniffer::of_document(&MARKERS, root), Vec::new());
    for kind in KINDS {
        if let Some(dialect) = kind.dialects().iter().find(|dialect| dialect.is_shown_by(&sniffer))
            && let Syntax::Json { read, .. } = dialect.syntax
        {
            reports.extend(named(read(root, context)?, kind.name, dialect.name, root)?);
        }
    }
    Ok(reports)
}

fn named(
    found: Inspection,
    kind: &'static str,
    dialect: &'static str,
    at: Node<'_>,
) -> Result<Vec<ParsedReport>, Invalid> {
    if let Some(error) = found.findings.into_iter().find(|finding| finding.is_error()) {
        return Err(error.at(at.place()).into());
    }
    let mut reports = found.facts.reports;
    for report in &mut reports {
        report.kind = if report.kind.is_empty() { kind } else { report.kind };
        report.dialect = if report.dialect.is_empty() { dialect } else { report.dialect };
    }
    Ok(reports)
}

/// A result that names no test is only a verdict.
fn tests(predicate: Node<'_>, context: &Context<'_>) -> Result<Option<ParsedReport>, Invalid> {
    let mut run = TestRun::new(context.keeps_items);
    let lists =
        [("passedTests", TestResult::Passed), ("warnedTests", TestResult::Passed), ("failedTests", TestResult::Failed)];
    for (key, result) in lists {
        let list = predicate.get(key);
        if list.is_set() && !list.is_array() {
            return Err(invalid(list, "a list of the names of tests"));
        }
        for name in list.items() {
            run.add("", name.str().ok_or_else(|| invalid(name, "the name of a test"))?, result);
        }
    }
    let has_tests = run.totals.total() > 0;
    Ok(has_tests.then(|| ParsedReport {
        kind: "tests",
        dialect: "in-toto",
        ..ParsedReport::of(Items::Tests(run), None)
    }))
}

fn vulnerabilities(predicate: Node<'_>, context: &Context<'_>) -> Result<ParsedReport, Invalid> {
    // A baseline's scanner has another version.
    let scanner = text(predicate.at("scanner.uri")).and_then(|uri| uri.split('@').next()?.rsplit('/').next());
    let mut scan = Collector::of_tool(scanner.unwrap_or("in-toto"), context);
    scan.created = created(predicate.at("metadata.scanFinishedOn"));
    for result in objects(predicate.at("scanner.result"))? {
        // The specification's text has this level, and its example does not.
        let result = if result.get("vulnerability").is_object() { result.get("vulnerability") } else { result };
        let id = text(result.get("id")).ok_or_else(|| invalid(result.get("id"), "the id of a vulnerability"))?;
        let severities = result.get("severity");
        let ratings = severities.items().chain([severities]).filter_map(|severity| rating(severity.get("score")));
        scan.add(ratings.max().unwrap_or(Rating::High), false, || Found { rule: id, ..Found::default() });
    }
    Ok(ParsedReport { kind: "findings", dialect: "in-toto", ..scan.into_report() })
}

fn rating(score: Node<'_>) -> Option<Rating> {
    let number = score.float().or_else(|| text(score)?.trim().parse().ok());
    number.and_then(Rating::of_score).or_else(|| Rating::of_word(text(score)?)).or_else(|| rating_of_vector(score))
}
