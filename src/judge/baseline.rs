//! A release against the one before it: the baseline that the caller names, and the one that a manifest records.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::Judge;
use super::statuses::{Allowance, Allowances, EMPTY_SHARD};
use crate::facts::entries::{self, Regression};
use crate::formats;
use crate::kinds;
use crate::model::items::ReportFile;
use crate::model::{Change, Check, Code, Entry, Finding, FindingList, Place, Severity, Verdict, quote};
use crate::options::Job;

/// Earlier evidence. Its verdict says whether it is intact and authentic. Its failures are a part of the baseline.
pub struct Baseline {
    pub verdict: Verdict,
    pub record: Value,
    pub reports: Vec<ReportFile>,
    /// Whether its entries were read, so that there is something to compare with.
    pub is_readable: bool,
}

impl Baseline {
    pub(super) fn usable_reports(&self) -> Option<&[ReportFile]> {
        (self.is_readable && (self.verdict.ok() || !self.reports.is_empty())).then_some(&self.reports)
    }

    /// Whether it is the bundle of a release, as opposed to reports that name none.
    pub fn is_release(&self) -> bool {
        self.is_readable && self.verdict.release.project.is_some()
    }

    pub fn is_loose(&self) -> bool {
        self.verdict.format == formats::reports::NAME
    }

    fn rejection(&self) -> Option<Finding> {
        let errors = || self.verdict.findings().iter().filter(|finding| finding.is_error());
        let codes: Vec<_> = self.verdict.codes().into_iter().take(10).collect();
        let message = format!("the baseline is rejected: {} ({})", codes.join(", "), errors().next()?.message);
        let finding = Finding::new(Code::BaselineInvalid, message);
        // Waiving this one finding must not lift what could not be waived in the baseline itself.
        Some(if errors().all(Finding::is_waivable) { finding } else { finding.unwaivable() })
    }

    pub fn fingerprint(&self) -> Value {
        let manifests: Vec<_> = self.verdict.control_files.iter().map(|file| &file.sha256).collect();
        let reports: Vec<_> = self.reports.iter().map(|file| &file.sha256).collect();
        json!([manifests, reports, self.verdict.replay_hash, self.verdict.codes()])
    }
}

/// `recorded` are the regressions against the manifest's own baseline, and `record` is the format's. It gives the ids of
/// the entries that have a finding now.
pub fn check(
    judge: &mut Judge<'_>,
    recorded: &[Regression],
    record: &Value,
    allowances: &Allowances,
) -> HashSet<String> {
    let mut found =
        Found { findings: FindingList::default(), ids: HashSet::new(), allowances, is_draft: judge.job == Job::Draft };
    // A comparison is with the earlier release, and not with what the later one says of that.
    if judge.job != Job::Compare {
        found.add_regressions(recorded, &judge.outcome.entries);
    }
    if let Some(baseline) = judge.baseline {
        compare(judge, baseline, record, &mut found);
    }
    judge.findings.extend(found.findings.finish("the baseline"));
    found.ids
}

fn compare(judge: &mut Judge<'_>, baseline: &Baseline, record: &Value, found: &mut Found<'_>) {
    let before = &baseline.verdict;
    judge.outcome.inputs.insert("baselineSha256".into(), json!(before.control_files.first().map(|file| &file.sha256)));
    judge.findings.extend(baseline.rejection());
    if !baseline.is_readable {
        return judge.ledger.blocked(Check::Baseline);
    }
    judge.outcome.review.baseline_date =
        baseline.reports.iter().filter_map(|file| file.report.created).map(|stamp| stamp.time).max();
    if let Some(shared) = shared_report(judge.reports, &baseline.reports) {
        let message = format!("{} is both evidence and a part of the baseline", quote(&shared.path));
        let finding = Finding::new(Code::BaselineInvalid, message).help(
            "Keep the earlier run or release in a folder of its own, outside the evidence, and name that folder.",
        );
        return judge.findings.push(judge.ledger.cannot_check(Check::Baseline, finding));
    }
    let is_only_reports = !baseline.is_release()
        && judge.outcome.release.has_entry_statuses
        && (baseline.is_loose() || !baseline.reports.is_empty());
    match judge.job {
        Job::Compare if !baseline.is_loose() => {
            judge.ledger.done(Check::Baseline, "each entry against the earlier release");
            if before.format != judge.outcome.format || before.release.project != judge.outcome.release.project {
                judge.findings.push(Finding::new(
                    Code::BaselineVersionMismatch,
                    "the two are not of the same format and project",
                ));
            }
            let by_entries = compare_entries(judge, baseline);
            match formats::named(judge.outcome.format).and_then(|format| format.regressions(&baseline.record, record)) {
                Some(by_format) => found.findings.extend(by_format),
                None => found.add(by_entries, &judge.outcome.entries),
            }
        }
        job if job == Job::Check || is_only_reports => {
            judge.ledger.done(Check::Baseline, "the reports against the baseline's, item by item");
            if job == Job::Compare {
                let by_paths = compare_entries(judge, baseline);
                found.add(by_paths, &judge.outcome.entries);
            }
        }
        _ => {
            check_that_it_is_the_previous_release(judge, baseline);
            let by_entries = compare_entries(judge, baseline);
            found.add(by_entries, &judge.outcome.entries);
        }
    }
}

/// A file on both sides would hide its own new findings, or stand in for lost tests. Only on a first run are the two sides
/// the same files altogether, under the same paths.
fn shared_report<'a>(now: &'a [ReportFile], before: &[ReportFile]) -> Option<&'a ReportFile> {
    let [new, old] = [now, before].map(|side| {
        side.iter().filter_map(|file| Some((file.on_disk.as_ref()?, &file.path))).collect::<HashMap<_, _>>()
    });
    now.iter().find(|file| file.on_disk.as_ref().is_some_and(|path| old.contains_key(path))).filter(|_| new != old)
}

fn check_that_it_is_the_previous_release(judge: &mut Judge<'_>, baseline: &Baseline) {
    let release = |project: &Option<String>, version: &Option<String>| {
        Some(format!("{} {}", project.as_ref()?, version.as_ref()?))
    };
    let expected = release(&judge.outcome.release.project, &judge.outcome.release.previous_version);
    let found = release(&baseline.verdict.release.project, &baseline.verdict.release.version);
    let shown = |release: &Option<String>| release.as_deref().map_or("none".into(), quote);
    if expected.is_none() || expected != found {
        let message = format!("expected {} as the baseline, found {}", shown(&expected), shown(&found));
        let finding = Finding::new(Code::BaselineVersionMismatch, message);
        judge.findings.push(match expected {
            Some(_) => finding,
            None => finding.help("The evidence names no previous release. For a first release, give `--no-baseline`."),
        });
    }
    let name = found.unwrap_or_else(|| "--baseline".into());
    judge.ledger.done(Check::Baseline, format!("regressions against the bundle of {name}"));
}

/// Marks each entry with how it has changed. It gives the regressions, and the findings for kinds that have changed.
fn compare_entries(judge: &mut Judge<'_>, baseline: &Baseline) -> (Vec<Regression>, Vec<Finding>) {
    let rows = &mut judge.outcome.entries;
    let mut before: Vec<_> = baseline.verdict.entries.iter().map(|old| (old.id.clone(), old)).collect();
    if baseline.is_loose() {
        // Loose reports have no ids, and their names need not last.
        let ids: HashMap<_, _> = rows.iter().map(|row| (&row.path, &row.id)).collect();
        before = before.into_iter().filter_map(|(_, old)| Some(((*ids.get(&old.path)?).clone(), old))).collect();
    }
    let statuses = before.iter().map(|(id, old)| (id.as_str(), old.status));
    let (regressions, numbers) = entries::compare(statuses, rows, |_, _| Place::default());
    let (old_kinds, new_kinds, mut findings) =
        (report_kinds(&baseline.reports), report_kinds(judge.reports), Vec::new());
    for ((_, old), number) in before.iter().zip(numbers) {
        let Some(new) = number.and_then(|number| rows.get_mut(number)) else { continue };
        let [was, is] = [(*old, &old_kinds), (&*new, &new_kinds)]
            .map(|(row, kinds)| kinds.get(&row.id).copied().unwrap_or(&row.kind));
        // A plain file has nothing to lose by becoming a report.
        if was != is && was != kinds::FILE.name {
            let message =
                format!("{}: expected the kind {} as in the baseline, found {}", quote(&new.id), quote(was), quote(is));
            findings.push(
                Finding::new(Code::BaselineKindChanged, message).in_file(&new.path).detail(&new.id).for_entry(&new.id),
            );
        }
        if new.change == Some(Change::Same) && (new.sha256 != old.sha256 || was != is) {
            new.change = Some(Change::Changed);
        }
    }
    (regressions, findings)
}

/// What the entries were read as, by their ids. A bundle may list a report as `file`.
fn report_kinds(reports: &[ReportFile]) -> HashMap<&String, &str> {
    reports.iter().filter(|file| file.number == 0).map(|file| (&file.id, file.report.kind)).collect()
}

struct Found<'a> {
    findings: FindingList,
    /// The two baselines often show the same regression, which is reported once.
    ids: HashSet<String>,
    allowances: &'a Allowances,
    is_draft: bool,
}

impl Found<'_> {
    fn add(&mut self, (regressions, others): (Vec<Regression>, Vec<Finding>), rows: &[Entry]) {
        self.add_regressions(&regressions, rows);
        for finding in others {
            self.push(finding);
        }
    }

    fn add_regressions(&mut self, regressions: &[Regression], rows: &[Entry]) {
        for Regression { id, before, row, place } in regressions {
            let finding = match row.and_then(|row| rows.get(row)) {
                None => {
                    let message = format!("the baseline has the entry {}, and this release does not", quote(id));
                    Finding::new(Code::MissingBaselineEntry, message).at(place.clone())
                }
                Some(row) if self.allowances.reaches(row, *before) => continue,
                Some(row) => {
                    let (why, severity) = match self.allowances.of_entry(row) {
                        Some(Allowance::EmptyShard) => (EMPTY_SHARD, Severity::Warning),
                        Some(Allowance::Gated) => ("; the gates on findings decide", Severity::Warning),
                        _ => ("", Severity::Error),
                    };
                    let message = format!(
                        "{} got worse: expected {before} as in the baseline, found {}{why}",
                        quote(id),
                        row.status
                    );
                    Finding::new(Code::StatusRegression, message)
                        .in_file(&row.path)
                        .against(place.clone())
                        .severity(severity)
                }
            };
            if self.ids.insert(id.clone()) {
                self.push(finding.detail(id).for_entry(id));
            }
        }
    }

    /// A draft records what is there, also where that has got worse.
    fn push(&mut self, finding: Finding) {
        let help = "The bundle will be rejected for this, unless the policy waives it.";
        self.findings.push(if self.is_draft && finding.is_error() {
            finding.severity(Severity::Warning).help(help)
        } else {
            finding
        });
    }
}
