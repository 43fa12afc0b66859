//! The one view of reports and their items. `evidence facts` prints it as JSON, and the caller's own rules see it, so its keys
//! are a contract. A key that a dialect has no information for is not printed.

mod attestations;
mod components;
mod coverage;
mod fields;
mod findings;
mod test_runs;
mod variables;

use serde_json::{Value, json};

pub use self::components::ComponentTotals;
pub use self::fields::{ALL, Object, Sort, Value as FieldValue};
pub use self::findings::{FindingItem, FindingTotals};
pub use self::test_runs::{RunTotals, TestItem};
pub use self::variables::{Each, Seen, Subject, Totals};
use crate::model::items::{Items, ReportFile};
use crate::util::time;

/// What is said of the report as a whole.
pub fn head(file: &ReportFile) -> Value {
    let report = &file.report;
    let head = json!({
        "path": file.path,
        "kind": report.kind,
        "dialect": report.dialect,
        "status": report.items.status().name(),
        "sha256": file.sha256,
        "created": report.created.map(|stamp| time::format(stamp.time)),
    });
    match &report.items {
        Items::Components(bom) => with_known(head, [("sbom", components::sbom(Some(bom), ALL).to_json())]),
        _ => head,
    }
}

/// The key under which the items stand, and their totals.
pub fn totals(items: &Items) -> (&'static str, Value) {
    match items {
        Items::Tests(run) => {
            let (has_other_failure, is_cut_short) = (run.has_other_failure, run.is_cut_short);
            let all = RunTotals { counts: run.totals, has_other_failure, is_cut_short };
            ("tests", test_runs::totals(Some(all), ALL).to_json())
        }
        Items::Findings(scan) => {
            let all =
                FindingTotals { counts: scan.totals, tools: scan.tools.iter().map(|(tool, _)| &**tool).collect() };
            ("findings", findings::totals(Some(&all), ALL).to_json())
        }
        Items::Coverage(all) => ("coverage", coverage::totals(Some((all.lines, all.branches)), ALL).to_json()),
        Items::Components(bom) => ("components", components::totals(Some(&ComponentTotals::of(bom)), ALL).to_json()),
        Items::Vex(statements) => ("vex", json!({"total": statements.len()})),
        Items::Attestations(all) => ("attestations", json!({"total": all.len()})),
    }
}

/// They are made one by one, since as JSON they take many times their own memory.
pub fn items(items: &Items) -> Box<dyn Iterator<Item = Value> + '_> {
    match items {
        Items::Tests(run) => Box::new(
            run.tests
                .iter()
                .map(|test| test_runs::test(Some(TestItem { run, test, result: test.result }), ALL).to_json()),
        ),
        Items::Findings(scan) => {
            Box::new(scan.results.iter().map(|it| findings::finding(Some(FindingItem::of(it)), ALL).to_json()))
        }
        Items::Coverage(all) => Box::new(all.files.iter().map(coverage::covered_file)),
        Items::Components(bom) => {
            Box::new(bom.components.iter().map(|it| components::component(Some(it), ALL).to_json()))
        }
        Items::Vex(statements) => Box::new(statements.iter().map(attestations::vex_statement)),
        Items::Attestations(all) => Box::new(all.iter().map(|it| attestations::attestation(Some(it), ALL).to_json())),
    }
}

/// Adds to an object those of these members that are not null.
fn with_known<const N: usize>(mut object: Value, members: [(&str, Value); N]) -> Value {
    if let Value::Object(all) = &mut object {
        all.extend(
            members.into_iter().filter(|(_, value)| !value.is_null()).map(|(key, value)| (key.to_owned(), value)),
        );
    }
    object
}
