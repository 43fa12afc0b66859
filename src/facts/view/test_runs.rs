//! Tests.

use serde_json::{Value, json};

use super::with_known;
use crate::model::items::TestRun;
use crate::model::{identifier, shown_path};

pub fn test_totals(run: &TestRun) -> Value {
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

pub fn tests(run: &TestRun) -> impl Iterator<Item = Value> {
    run.tests.iter().map(|test| {
        let [id, suite, name] = [test.id(), test.suite(), test.name()].map(identifier);
        with_known(
            json!({"id": id, "suite": suite, "name": name, "status": test.result.name()}),
            [
                ("file", json!(run.file_of(test).map(shown_path))),
                ("line", json!(test.line)),
                ("seconds", json!(test.seconds())),
            ],
        )
    })
}
