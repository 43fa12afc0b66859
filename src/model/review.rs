//! What a reviewer decides from: the gates, the totals of the reports, and what changed since the baseline.

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::items::{Rating, Ratio, ScanTotals, TestTotals};
use super::sanitize::{Sanitize, sanitize_sentence};
use crate::util::digest::Digest;
use crate::util::time::Time;

#[derive(Debug, Default)]
pub struct Review {
    pub gates: Vec<Gate>,
    pub overview: Overview,
    /// Absent if there is no baseline.
    pub changes: Option<Changes>,
    /// Present whenever a change is given.
    pub patch: Option<Patch>,
    /// When the baseline's newest report was made, if any says so.
    pub baseline_date: Option<Time>,
    pub marks: Vec<Mark>,
    /// How many more there would be, were there no limit.
    pub marks_left_out: usize,
    /// The files that the evidence is for, as opposed to its reports.
    pub shipped: Vec<Shipped>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Gate {
    pub rule: String,
    /// It is null for the files that are in no scope.
    pub scope: Option<String>,
    pub limit: Value,
    /// It is null if the evidence is missing.
    pub value: Value,
    /// For one of the caller's own rules, how many items have passed its `where`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub judged: Option<usize>,
    /// It is present if the gate stands for those of single downloads. The value is then that of one of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub files: Option<GatedFiles>,
    pub ok: bool,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct GatedFiles {
    pub judged: usize,
    pub breached: usize,
}

/// The coverage of the changed lines.
#[derive(Debug, Default, Serialize)]
pub struct Patch {
    pub base: Option<String>,
    pub head: Option<String>,
    /// The changed lines that count.
    pub lines: Ratio,
    /// Every changed file, sorted by path.
    pub files: Vec<PatchFile>,
}

#[derive(Debug, Serialize)]
pub struct PatchFile {
    pub path: String,
    pub group: FileGroup,
    pub lines: Ratio,
    /// The first and the last line of each run.
    pub uncovered: Vec<[u32; 2]>,
    /// Whether a gate on its lines is breached.
    #[serde(skip)]
    pub is_breached: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FileGroup {
    Measured,
    Excluded,
    /// No report has a file of its extension.
    Other,
    /// Its extension is measured, and no report has it.
    Unreported,
}

/// One figure of this release, beside that of the baseline.
#[derive(Clone, Copy, Debug, Default)]
pub struct Beside<T> {
    pub now: Option<T>,
    pub before: Option<T>,
}

#[derive(Clone, Debug, Default)]
pub struct Overview {
    pub tests: Beside<TestTotals>,
    pub findings: Beside<ScanTotals>,
    /// The lines of each group of reports, with the group's name.
    pub coverage: Vec<(String, Beside<Ratio>)>,
    pub components: Beside<u64>,
}

#[derive(Debug, Default)]
pub struct Changes {
    pub lists: Vec<ChangeList>,
}

/// The items that changed in one way. In JSON they are at `changes.AREA.KEY`.
#[derive(Debug)]
pub struct ChangeList {
    pub area: &'static str,
    pub key: &'static str,
    /// As in "tests removed".
    pub label: &'static str,
    pub is_worse: bool,
    pub count: usize,
    /// The first of them, as people read them and as JSON.
    pub items: Vec<(String, Value)>,
}

/// A failed test or a scanner's finding, at its own file and line.
#[derive(Debug)]
pub struct Mark {
    pub about: Marked,
    /// It is empty if the report names no file.
    pub path: String,
    pub line: Option<u32>,
    /// Only `--messages` gives one.
    pub message: Option<String>,
    /// The id of its report's entry, and that report's path.
    pub entry: String,
    pub report: String,
    /// Whether it is among those that fail the run, before `--accept` and the waivers of codes.
    pub is_error: bool,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub enum Marked {
    Test(String),
    Finding(MarkedFinding),
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct MarkedFinding {
    pub tool: String,
    pub rule: String,
    pub rating: Rating,
    /// These two are of the rule.
    pub description: Option<String>,
    pub link: Option<String>,
    pub is_new: bool,
}

#[derive(Debug)]
pub struct Shipped {
    pub name: String,
    pub sha256: Digest,
}

impl Review {
    /// The keys that it adds to a JSON report. Those with nothing to say are left out.
    pub fn to_json(&self) -> Map<String, Value> {
        let mut json = Map::new();
        if !self.gates.is_empty() {
            json.insert("gates".into(), json!(self.gates));
        }
        if let Some(changes) = self.changes_json(usize::MAX) {
            json.insert("changes".into(), changes);
        }
        json
    }

    /// Each list has at most `most` items.
    pub fn changes_json(&self, most: usize) -> Option<Value> {
        let mut changes = self.changes.as_ref().map(|changes| changes.to_json(&self.overview, most));
        if let Some(Patch { base, head, lines, files }) = &self.patch
            && let Value::Object(areas) = changes.get_or_insert_with(|| json!({}))
        {
            let files: Vec<_> = files.iter().take(most).collect();
            areas.insert("patch".into(), json!({"base": base, "head": head, "lines": lines, "files": files}));
        }
        changes
    }
}

impl Changes {
    fn to_json(&self, overview: &Overview, most: usize) -> Value {
        let mut areas: Map<String, Value> = Map::new();
        let mut set = |area: &str, key: &str, value: Value| {
            if let Value::Object(members) = areas.entry(area).or_insert_with(|| json!({})) {
                members.insert(key.to_owned(), value);
            }
        };
        for ChangeList { area, key, count, items, .. } in &self.lists {
            set(
                area,
                key,
                json!({"count": count, "items": items.iter().take(most).map(|(_, json)| json).collect::<Vec<_>>()}),
            );
        }
        let lines = |ratio: Option<Ratio>| {
            ratio.map(|ratio| json!({"covered": ratio.covered, "total": ratio.total, "percent": ratio.percent()}))
        };
        // With several groups, `before` and `after` are those of the group that lost most.
        let loss = |group: &&Beside<Ratio>| match (group.before, group.now) {
            (Some(before), Some(now)) => before.points_above(now),
            _ => f64::MIN,
        };
        let worst = overview.coverage.iter().map(|(_, group)| group).max_by(|a, b| loss(a).total_cmp(&loss(b)));
        set("coverage", "before", json!(worst.and_then(|group| lines(group.before))));
        set("coverage", "after", json!(worst.and_then(|group| lines(group.now))));
        let groups = overview
            .coverage
            .iter()
            .take(most)
            .map(|(name, group)| json!({"report": name, "before": lines(group.before), "after": lines(group.now)}));
        set("coverage", "groups", groups.collect());
        areas.into()
    }
}

/// As in `76.71%`. It is rounded down, so that a figure below a limit is never shown as the limit.
pub fn percent(value: f64) -> String {
    format!("{}%", (value * 100.0 + 1e-9).floor() / 100.0)
}

impl Sanitize for Gate {
    fn sanitize(&mut self) {
        let Self { rule, scope, limit, value, judged: _, files: _, ok: _ } = self;
        rule.sanitize();
        scope.sanitize();
        limit.sanitize();
        value.sanitize();
    }
}

impl Sanitize for Review {
    fn sanitize(&mut self) {
        let Self {
            gates,
            overview: Overview { tests: _, findings: _, coverage, components: _ },
            changes,
            patch,
            baseline_date: _,
            marks,
            marks_left_out: _,
            shipped,
        } = self;
        for PatchFile { path, .. } in patch.iter_mut().flat_map(|patch| &mut patch.files) {
            path.sanitize();
        }
        gates.sanitize();
        for (name, _) in coverage {
            name.sanitize();
        }
        for (text, json) in changes.iter_mut().flat_map(|changes| &mut changes.lists).flat_map(|list| &mut list.items) {
            sanitize_sentence(text);
            json.sanitize();
        }
        for Mark { about, path, line: _, message, entry, report, is_error: _ } in marks {
            match about {
                Marked::Test(name) => name.sanitize(),
                Marked::Finding(MarkedFinding { tool, rule, rating: _, description, link, is_new: _ }) => {
                    [tool, rule].into_iter().chain(description).chain(link).for_each(Sanitize::sanitize);
                }
            }
            [path, entry, report].into_iter().chain(message).for_each(Sanitize::sanitize);
        }
        for Shipped { name, sha256: _ } in shipped {
            name.sanitize();
        }
    }
}
