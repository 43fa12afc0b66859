//! `evidence retention`: which bundles are due for review, and which runs a clean-up would remove. It only advises.

mod bundles;
mod runs;

use std::path::Path;

use serde_json::{Value, json};

pub use self::runs::CleanupLimits;
use crate::formats::bundle::rules::retention::Advisory;
use crate::gather::Gatherer;
use crate::model::{Case, Outcome, Table, Verdict, quote};
use crate::read::paths;
use crate::source::Root;
use crate::util::text::count;
use crate::util::time;

pub fn advise(folder: &Path, root: &Root, limits: &CleanupLimits, gatherer: &Gatherer<'_>) -> Verdict {
    let (bundles, warnings) = bundles::beneath(root, gatherer);
    let runs = match runs::judge(folder, root, &bundles, limits, gatherer.now) {
        Ok(runs) => runs,
        Err(error) => return Verdict::refusal(paths::MANIFEST.refuse(".", &error)),
    };
    let due: Vec<_> = runs.iter().filter(|run| run.is_due).collect();
    let freed: u64 = due.iter().map(|run| run.bytes).sum();
    let to_review = bundles.iter().filter(|bundle| bundle.advisory != Advisory::Retained).count();

    let mut case = Case::of(Outcome::default(), warnings);
    let Case { outcome, ledger, .. } = &mut case;
    outcome.headline = Some(format!(
        "{to_review} of {} to review; {} of {} due, which would free {freed} bytes",
        count(bundles.len(), "bundle"),
        due.len(),
        count(runs.len(), "run")
    ));
    ledger.skipped("the bundles themselves: their dates were read, not verified. Nothing was deleted");
    for kept in &limits.keep {
        if runs.iter().all(|run| run.name != kept.trim_end_matches('/')) {
            ledger.skipped(format!("--keep {}: there is no such run", quote(kept)));
        }
    }

    let bundle_rows = bundles.iter().map(|bundle| {
        json!({
            "path": bundle.path.to_string(),
            "status": bundle.advisory.name(),
            "retainUntil": bundle.retain_until.map(time::format),
            "daysUntilExpiry": bundle.days_left,
        })
    });
    let run_rows =
        runs.iter().map(|run| json!({"path": run.name, "due": run.is_due, "reason": run.reason, "bytes": run.bytes}));
    add_table(outcome, "bundles", "Bundles", &["path", "status", "until", "days left"], bundle_rows.collect());
    add_table(outcome, "runs", "Runs, oldest first", &["path", "due", "reason", "bytes"], run_rows.collect());
    outcome.detail("bytesFreed", freed);
    case.without_excuses()
}

/// Adds the objects under `key` for JSON, and as a table for people.
fn add_table(outcome: &mut Outcome, key: &str, title: &'static str, header: &'static [&str], objects: Vec<Value>) {
    let cell = |value: &Value| match value {
        Value::String(text) => text.clone(),
        Value::Null => "-".to_owned(),
        other => other.to_string(),
    };
    let rows = objects.iter().filter_map(Value::as_object).map(|object| object.values().map(cell).collect()).collect();
    outcome.tables.push(Table { title, header, rows });
    outcome.detail(key, objects);
}
