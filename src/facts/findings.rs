//! The results of all scanners, and which of them the baseline did not have.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hash;

use serde_json::{Value, json};

use super::pairing::{Joiner, Unpaired};
use super::{Waivers, change_list, path_ending};
use crate::model::items::{Items, ReportFile, ScanResult, ScanTotals, is_absolute};
use crate::model::review::ChangeList;
use crate::model::{identifier, quote, shown_path};

/// Each kind of fingerprint costs a pass over the findings. Those of further kinds are matched by their paths.
const MAX_FINGERPRINT_NAMES: usize = 16;

pub struct JoinedScans<'a> {
    /// The scanners that finished, by their names in lower case.
    pub tools: BTreeMap<String, Tool<'a>>,
    pub all: Vec<JoinedResult<'a>>,
    lists: Lists,
}

/// How many reports are in a format whose clean report is `[]`.
#[derive(Clone, Copy, Default)]
struct Lists {
    all: usize,
    empty: usize,
}

pub struct Tool<'a> {
    name: &'a str,
    /// One scanner may run several times, such as once for each language.
    categories: BTreeSet<&'a str>,
    /// Whether each of its reports would be `[]` if it had found nothing.
    writes_lists: bool,
}

#[derive(Clone, Copy)]
pub struct JoinedResult<'a> {
    pub result: &'a ScanResult,
    pub file: &'a ReportFile,
    /// Its path in the repository, if there is a change and the repository has its file.
    pub placed: Option<&'a str>,
}

impl<'a> JoinedScans<'a> {
    pub fn join(reports: &[&'a ReportFile], waivers: &dyn Waivers) -> Option<Self> {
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
            let joined = |result| JoinedResult { result, file, placed: None };
            files.push(scan.results.iter().map(joined).collect::<Vec<_>>());
        }
        if files.len() <= 1 {
            return Some(Self { tools, all: files.pop()?, lists });
        }
        let mut joiner = Joiner::new();
        let weight = |found: &JoinedResult<'_>| {
            (!found.result.is_suppressed, !waivers.has_result(found.result, found.file), found.result.rating)
        };
        for results in files {
            joiner.start_file();
            for found in results {
                let ScanResult { tool, rule, path, line, message_hash, .. } = found.result;
                joiner.add((tool, rule, path, line, message_hash), found, |new, old| weight(new) > weight(old));
            }
        }
        Some(Self { tools, all: joiner.finish(), lists })
    }

    pub fn active(&self) -> impl Iterator<Item = &JoinedResult<'a>> {
        self.all.iter().filter(|found| !found.result.is_suppressed)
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
fn place(result: &ScanResult) -> String {
    let path = shown_path(&result.path);
    match result.line {
        Some(line) if !path.is_empty() => format!("{path}:{line}"),
        _ => path,
    }
}

/// For a finding's message.
pub fn name(result: &ScanResult) -> String {
    if result.path.is_empty() {
        quote(&result.rule)
    } else {
        format!("{} in {}", quote(&result.rule), quote(&place(result)))
    }
}

pub fn to_json(result: &ScanResult) -> Value {
    json!({
        "tool": identifier(&result.tool),
        "rule": identifier(&result.rule),
        "path": shown_path(&result.path),
        "line": result.line,
        "severity": result.rating.name(),
    })
}

#[derive(Default)]
pub struct FindingChanges<'a> {
    /// The worst come first.
    pub new: Vec<JoinedResult<'a>>,
    pub fixed: Vec<JoinedResult<'a>>,
    /// The baseline's scanners that did not run now. Their findings are not counted as fixed.
    pub tools_gone: Vec<String>,
}

impl<'a> FindingChanges<'a> {
    pub fn between(before: Option<&JoinedScans<'a>>, now: Option<&JoinedScans<'a>>) -> Self {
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

        let old = before.iter().flat_map(|before| before.active()).copied().collect();
        let (suppressed, active) = now.iter().flat_map(|now| &now.all).partition(|found| found.result.is_suppressed);
        let mut matcher = Matcher { old, now: active, risen: Vec::new() };
        matcher.run();
        let mut new = std::mem::take(&mut matcher.now);
        new.append(&mut matcher.risen);
        new.sort_by_key(|found| std::cmp::Reverse(found.result.rating));

        // A finding that is now suppressed has not been fixed.
        matcher.now = suppressed;
        matcher.run();
        let mut fixed = matcher.old;
        fixed.retain(|found| gone.is_empty() || !gone.contains_key(&found.result.tool.to_lowercase()));
        fixed.sort_by_key(|found| std::cmp::Reverse(found.result.rating));
        Self { new, fixed, tools_gone: gone.into_values().collect() }
    }

    pub fn lists(&self, waivers: &dyn Waivers) -> [ChangeList; 2] {
        let describe = |found: &JoinedResult<'_>| {
            let ScanResult { tool, rule, rating, .. } = found.result;
            let text = format!("{} {} {} ({})", rating.name(), identifier(rule), place(found.result), identifier(tool));
            (text, to_json(found.result))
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

/// Pairs findings one to one. `old` and `now` hold those that have no partner yet.
struct Matcher<'a> {
    old: Vec<JoinedResult<'a>>,
    now: Vec<JoinedResult<'a>>,
    /// Those that have a partner, but are more severe than it.
    risen: Vec<JoinedResult<'a>>,
}

impl<'a> Matcher<'a> {
    /// The surest ways come first, so that a vaguer one cannot take a finding's real partner.
    fn run(&mut self) {
        let mut names = BTreeSet::new();
        for fingerprint in self.old.iter().flat_map(|found| &found.result.fingerprints) {
            let name = fingerprint.split('\0').next().unwrap_or_default();
            if names.len() < MAX_FINGERPRINT_NAMES {
                names.insert(name);
            }
        }
        for name in names {
            let fingerprint = |result: &'a ScanResult| {
                result.fingerprints.iter().find(|fingerprint| fingerprint.split('\0').next() == Some(name))
            };
            // Some fingerprints are only a hash of the line, which another file may have too.
            let in_file = |result: &'a ScanResult| Some((fingerprint(result)?, &result.path));
            self.pair_by(in_file, in_file);
            self.pair_by(fingerprint, fingerprint);
        }
        // The line decides nothing, but with it the finding that is called new is the one that was added.
        let exact = |result: &'a ScanResult| Some((&result.path, result.message_hash, result.line));
        self.pair_by(exact, exact);
        for with_message in [true, false] {
            let message = move |result: &ScanResult| with_message.then_some(result.message_hash);
            let whole = |result: &'a ScanResult| Some((&*result.path, message(result)));
            let ending = |result: &'a ScanResult| Some((path_ending(&result.path), message(result)));
            let absolute = |result: &'a ScanResult| if is_absolute(&result.path) { ending(result) } else { None };
            self.pair_by(whole, whole);
            self.pair_by(absolute, ending);
            self.pair_by(ending, absolute);
        }
    }

    /// Pairs findings of one tool and rule that have equal keys, and those of equal severity first.
    fn pair_by<K: Hash + Eq>(
        &mut self,
        old_key: impl Fn(&'a ScanResult) -> Option<K>,
        new_key: impl Fn(&'a ScanResult) -> Option<K>,
    ) {
        for with_rating in [true, false] {
            if self.old.is_empty() || self.now.is_empty() {
                return;
            }
            let full_key = |result: &'a ScanResult, key: Option<K>| {
                Some((&result.tool, &result.rule, with_rating.then_some(result.rating), key?))
            };
            let keyed =
                |(number, old): (usize, &JoinedResult<'a>)| Some((number, full_key(old.result, old_key(old.result))?));
            let mut unpaired = Unpaired::of(self.old.iter().enumerate().filter_map(keyed));
            let mut left: Vec<_> = self.old.iter().copied().map(Some).collect();
            let mut still_new = Vec::new();
            for new in &self.now {
                let partner = full_key(new.result, new_key(new.result)).and_then(|key| unpaired.take(&key));
                match partner.and_then(|partner| left.get_mut(partner)?.take()) {
                    None => still_new.push(*new),
                    Some(old) if new.result.rating > old.result.rating => self.risen.push(*new),
                    Some(_) => {}
                }
            }
            (self.old, self.now) = (left.into_iter().flatten().collect(), still_new);
        }
    }
}
