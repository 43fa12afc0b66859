//! The results of all scanners, and which of them the baseline did not have.

mod checkouts;
mod lines;
mod matcher;
mod places;
mod renames;
mod spots;

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};

use self::matcher::Matcher;
pub use self::places::Places;
use super::change::{Change, Tie};
use super::pairing::Joiner;
use super::{Waivers, change_list};
use crate::model::items::{Items, ReportFile, ScanResult, ScanTotals};
use crate::model::review::ChangeList;
use crate::model::{identifier, quote, shown_path};

pub struct JoinedScans<'a> {
    /// The scanners that finished, by their names in lower case.
    pub tools: BTreeMap<String, Tool<'a>>,
    pub all: Vec<JoinedResult<'a>>,
    /// A report whose paths fit two folders of the repository equally well.
    pub tie: Option<(&'a ReportFile, Tie)>,
    lists: Lists,
}

/// How many reports are in a format whose clean report is `[]`.
#[derive(Clone, Copy, Default)]
struct Lists {
    all: usize,
    empty: usize,
}

pub struct Tool<'a> {
    pub name: &'a str,
    /// One scanner may run several times, such as once for each language.
    categories: BTreeSet<&'a str>,
    /// Whether each of its reports would be `[]` if it had found nothing.
    writes_lists: bool,
}

#[derive(Clone, Copy)]
pub struct JoinedResult<'a> {
    pub result: &'a ScanResult,
    pub file: &'a ReportFile,
    /// Its path in the repository, if there is a change and the repository has its file. In a baseline, it is the path
    /// before the change.
    pub placed: Option<&'a str>,
}

impl<'a> JoinedResult<'a> {
    /// The repository's path if that is known, and else the report's.
    pub fn path(&self) -> &'a str {
        self.placed.unwrap_or(&self.result.path)
    }

    /// It is the same for one result in several reports.
    pub fn identity(&self) -> (&'a str, &'a str, &'a str, Option<u32>, u64) {
        let ScanResult { tool, rule, line, message_hash, .. } = self.result;
        (tool, rule, self.path(), *line, *message_hash)
    }

    /// For a finding's message.
    pub fn name(&self) -> String {
        name_at(self.result, self.path())
    }

    /// A file that was only renamed has not changed.
    pub fn is_on(&self, change: &Change) -> bool {
        let Some(path) = self.placed else { return true };
        let Some(file) = change.files.get(path) else { return false };
        match self.result.line {
            _ if file.lacks_lines => true,
            Some(first) if !self.result.is_about_a_package() => {
                file.first_changed(first, self.result.end_line.map_or(first, |last| last.max(first))).is_some()
            }
            _ => file.old_path.is_none() || !file.hunks.is_empty(),
        }
    }

    /// Whether it lies past the end of a changed file, so that the scan is of other code. Linters put what is missing at the
    /// end of a file on the line after the last.
    pub fn is_past_the_end(&self, change: &Change) -> bool {
        let file = self.placed.and_then(|path| change.files.get(path));
        let file = file.filter(|file| !file.hunks.is_empty() && !file.lacks_lines && !self.result.is_about_a_package());
        file.zip(self.result.line).is_some_and(|(file, line)| line > file.line_count.saturating_add(1))
    }
}

impl<'a> JoinedScans<'a> {
    pub fn join(reports: &[&'a ReportFile], waivers: &dyn Waivers, places: &Places<'a>) -> Option<Self> {
        let (mut tools, mut files, mut lists) = (BTreeMap::new(), Vec::new(), Lists::default());
        for file in reports {
            let Items::Findings(scan) = &file.report.items else { continue };
            if scan.is_finished {
                for (name, category) in &scan.tools {
                    let first = Tool { name, categories: BTreeSet::new(), writes_lists: true };
                    let tool = tools.entry(name.to_lowercase()).or_insert(first);
                    tool.writes_lists &= scan.is_list;
                    lists.all += usize::from(scan.is_list);
                    lists.empty += usize::from(scan.is_list && name.is_empty());
                    tool.categories.insert(category);
                }
            }
            let joined = |result| JoinedResult { result, file, placed: places.get(result) };
            files.push(scan.results.iter().map(joined).collect::<Vec<_>>());
        }
        let tie = places.tie.clone();
        if files.len() <= 1 {
            return Some(Self { tools, all: files.pop()?, tie, lists });
        }
        let mut joiner = Joiner::new();
        let weight = |found: &JoinedResult<'_>| {
            (!found.result.is_suppressed, !waivers.has_result(found.result, found.file), found.result.rating)
        };
        for results in files {
            joiner.start_file();
            for found in results {
                joiner.add(found.identity(), found, |new, old| weight(new) > weight(old));
            }
        }
        Some(Self { tools, all: joiner.finish(), tie, lists })
    }

    pub fn totals(&self) -> ScanTotals {
        let mut totals = ScanTotals::default();
        for found in &self.all {
            totals.add(found.result.rating, found.result.is_suppressed);
        }
        totals
    }
}

/// `src/app.py:12`, as it may be shown.
fn place(result: &ScanResult, path: &str) -> String {
    let path = shown_path(path);
    match result.line {
        Some(line) if !path.is_empty() => format!("{path}:{line}"),
        _ => path,
    }
}

/// For a finding's message.
pub fn name(result: &ScanResult) -> String {
    name_at(result, &result.path)
}

fn name_at(result: &ScanResult, path: &str) -> String {
    if path.is_empty() {
        quote(&result.rule)
    } else {
        format!("{} in {}", quote(&result.rule), quote(&place(result, path)))
    }
}

fn json_at(result: &ScanResult, path: &str) -> Value {
    json!({
        "tool": identifier(&result.tool),
        "rule": identifier(&result.rule),
        "path": shown_path(path),
        "line": result.line,
        "severity": result.rating.name(),
    })
}

#[derive(Default)]
pub struct FindingChanges<'a> {
    /// The worst come first.
    pub new: Vec<JoinedResult<'a>>,
    pub fixed: Vec<JoinedResult<'a>>,
    /// Those that are suppressed now, and that the baseline has open or not at all.
    pub newly_suppressed: Vec<JoinedResult<'a>>,
    /// The baseline's scanners that did not run now. Their findings are not counted as fixed.
    pub tools_gone: Vec<String>,
}

impl<'a> FindingChanges<'a> {
    pub fn between(before: Option<&JoinedScans<'a>>, now: Option<&JoinedScans<'a>>, change: Option<&Change>) -> Self {
        let mut gone = before.map(|before| lists_gone(before, now)).unwrap_or_default();
        for (key, old) in before.iter().flat_map(|before| &before.tools).filter(|(_, old)| !old.writes_lists) {
            match now.and_then(|now| now.tools.get(key)) {
                None => _ = gone.insert(key.clone(), old.name.to_owned()),
                // A category may hold the name of a branch, so one that is only renamed is not gone.
                Some(new) if new.categories.len() < old.categories.len() => {
                    let category = old.categories.difference(&new.categories).last().unwrap_or(&"");
                    gone.insert(key.clone(), format!("{} {category}", old.name).trim_end().to_owned());
                }
                Some(_) => {}
            }
        }

        let [old, now] = [before, now].map(|side| side.map(|side| side.all.as_slice()).unwrap_or_default());
        let pairs = Matcher::pair(old, now, change);
        let (mut new, mut newly_suppressed) = (Vec::new(), Vec::new());
        for (found, item) in now.iter().zip(&pairs.now) {
            let (result, partner) = (found.result, item.partner.and_then(|partner| old.get(partner)));
            match partner.map(|partner| partner.result).filter(|old| old.is_suppressed == result.is_suppressed) {
                None if result.is_suppressed => newly_suppressed.push(*found),
                Some(old) if result.is_suppressed || result.rating <= old.rating => {}
                _ => new.push(*found),
            }
        }
        new.sort_by_key(|found| std::cmp::Reverse(found.result.rating));

        // A finding that is now suppressed has a partner, and so has not been fixed.
        let alone =
            old.iter().zip(&pairs.old).filter(|(old, item)| item.partner.is_none() && !old.result.is_suppressed);
        let mut fixed: Vec<_> = alone.map(|(old, _)| *old).collect();
        fixed.retain(|found| gone.is_empty() || !gone.contains_key(&found.result.tool.to_lowercase()));
        fixed.sort_by_key(|found| std::cmp::Reverse(found.result.rating));
        Self { new, fixed, newly_suppressed, tools_gone: gone.into_values().collect() }
    }

    pub fn lists(&self, waivers: &dyn Waivers) -> [ChangeList; 2] {
        let describe = |found: &JoinedResult<'_>| {
            let ScanResult { tool, rule, rating, .. } = found.result;
            let place = place(found.result, found.path());
            let text = format!("{} {} {place} ({})", rating.name(), identifier(rule), identifier(tool));
            (text, json_at(found.result, found.path()))
        };
        let describe_new = |found: &JoinedResult<'_>| {
            let (mut text, mut json) = describe(found);
            if let (true, Value::Object(members)) = (waivers.has_result(found.result, found.file), &mut json) {
                text += ", waived";
                members.insert("waived".into(), true.into());
            }
            (text, json)
        };
        [
            change_list(["findings", "new", "new findings"], true, &self.new, describe_new),
            change_list(["findings", "fixed", "findings fixed"], false, &self.fixed, describe),
        ]
    }
}

/// A clean `[]` names no tool, so each stands in for any one tool that writes such lists. The result is by the tools' keys.
fn lists_gone(before: &JoinedScans<'_>, now: Option<&JoinedScans<'_>>) -> BTreeMap<String, String> {
    let lists = now.map(|now| now.lists).unwrap_or_default();
    let (mut absent, mut present) = (BTreeMap::new(), 0);
    for (key, old) in before.tools.iter().filter(|(key, tool)| tool.writes_lists && !key.is_empty()) {
        match now.and_then(|now| now.tools.get(key)) {
            None => _ = absent.insert(key.clone(), old.name.to_owned()),
            Some(new) => present += usize::from(new.writes_lists),
        }
    }
    if absent.len() > lists.empty {
        absent
    } else if lists.all < before.lists.empty + absent.len() + present {
        BTreeMap::from([(String::new(), "a scanner whose clean report is []".to_owned())])
    } else {
        BTreeMap::new()
    }
}

/// It is the same in every run, so that the pairing is too.
fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
