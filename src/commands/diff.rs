//! `evidence diff`: what changed from one release to the next, and whether anything got worse.

use std::collections::HashSet;
use std::path::Path;

use crate::gather::{self, Evidence, Location};
use crate::model::{Area, Change, Clean, Code, Entry, Outcome, ReleaseInfo, Status, Table, Verdict};
use crate::run::Run;

/// The earlier release is the run's baseline. The policy's rules are for the later one, as in `verify --baseline`.
pub fn diff(new: &Path, run: &Run<'_>) -> Verdict {
    let reader = &run.options.reader;
    let evidence = gather::open(new, None, reader).map_or_else(Evidence::stopped, |target| run.gather(&target, reader));
    let is_readable = !evidence.parts.is_empty();
    let mut verdict = run.verdict(Evidence { findings: evidence.findings.without_warnings(), ..evidence });
    let (Some(baseline), Some(Location { path: old, .. })) = (run.baseline(), &run.options.baseline) else {
        return verdict;
    };
    let has = |is_it: fn(Code) -> bool| verdict.findings().iter().any(|finding| is_it(finding.code));
    let summary = if !verdict.ok() {
        "rejected the change"
    } else if has(|code| code.area() == Area::Comparison || code == Code::EntryNotPassing) {
        "regressions that only warn"
    } else if has(|code| code.area() == Area::Regression) {
        "only waived regressions"
    } else {
        "no regression"
    };
    let after = std::mem::take(verdict.outcome_mut());
    let headline = format!("{summary} from {} to {}", name(&baseline.verdict, old), name(&after, new));
    let shown = if is_readable { changes(&baseline.verdict, baseline.is_loose(), &after) } else { Outcome::default() };
    *verdict.outcome_mut() = Outcome { format: after.format, review: after.review, ..shown };
    verdict.outcome_mut().review.shipped.clear();
    verdict.titled(headline)
}

fn name(side: &Outcome, path: &Path) -> String {
    let ReleaseInfo { version, name, .. } = &side.release;
    version.clone().or_else(|| name.clone()).unwrap_or_else(|| Clean::typed_path(path).reopen())
}

struct Row<'a> {
    change: &'static str,
    entry: &'a Entry,
    before: Option<Status>,
    after: Option<Status>,
}

/// An outcome that has only the table of changes, and the same as JSON.
fn changes(before: &Outcome, is_paired_by_path: bool, after: &Outcome) -> Outcome {
    let kept: HashSet<_> =
        after.entries.iter().map(|entry| if is_paired_by_path { &entry.path } else { &entry.id }).collect();
    let mut all = Vec::new();
    for entry in before.entries.iter().filter(|entry| !kept.contains(&entry.id)) {
        all.push(Row { change: "removed", entry, before: Some(entry.status), after: None });
    }
    for entry in &after.entries {
        let Some(change) = entry.change else { continue };
        let before = match change {
            Change::Same => continue,
            Change::Added => None,
            Change::Changed => Some(entry.status),
            Change::Better(was) | Change::Worse(was) => Some(was),
        };
        all.push(Row { change: change.name(), entry, before, after: Some(entry.status) });
    }

    let shown = |status: Option<Status>| status.map_or("-", Status::name).to_owned();
    let (mut outcome, mut rows) = (Outcome::default(), Vec::new());
    for change in ["removed", "worse", "better", "added", "changed"] {
        let mut ids = Vec::new();
        for Row { entry, before, after, .. } in all.iter().filter(|row| row.change == change) {
            ids.push(entry.id.as_str());
            rows.push(vec![change.to_owned(), entry.id.clone(), entry.kind.to_string(), shown(*before), shown(*after)]);
        }
        outcome.detail(change, ids);
    }
    outcome.tables.push(Table { title: "Changes", header: &["change", "entry", "kind", "before", "after"], rows });
    outcome
}
