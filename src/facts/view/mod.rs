//! The one view of reports and their items as JSON. `evidence facts` prints it, and its keys are a contract. A key that a
//! dialect has no information for is left out.

mod attestations;
mod components;
mod coverage;
mod findings;
mod test_runs;

use serde_json::{Map, Value, json};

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
        Items::Components(bom) => with_known(head, [("sbom", components::sbom(bom))]),
        _ => head,
    }
}

/// The key under which the items stand, and their totals.
pub fn totals(items: &Items) -> (&'static str, Value) {
    match items {
        Items::Tests(run) => ("tests", test_runs::test_totals(run)),
        Items::Findings(scan) => ("findings", findings::scan_totals(scan)),
        Items::Coverage(all) => ("coverage", coverage::ratios(Map::new(), all.lines, all.branches)),
        Items::Components(bom) => ("components", components::component_totals(bom)),
        Items::Vex(statements) => ("vex", json!({"total": statements.len()})),
        Items::Attestations(all) => ("attestations", json!({"total": all.len()})),
    }
}

/// They are made one by one, since as JSON they take many times their own memory.
pub fn items(items: &Items) -> Box<dyn Iterator<Item = Value> + '_> {
    match items {
        Items::Tests(run) => Box::new(test_runs::tests(run)),
        Items::Findings(scan) => Box::new(scan.results.iter().map(findings::scan_result)),
        Items::Coverage(all) => Box::new(all.files.iter().map(coverage::covered_file)),
        Items::Components(bom) => Box::new(bom.components.iter().map(components::component)),
        Items::Vex(statements) => Box::new(statements.iter().map(attestations::vex_statement)),
        Items::Attestations(all) => Box::new(all.iter().map(attestations::attestation)),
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
