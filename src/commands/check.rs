//! `evidence check`: one verdict on the reports at several paths.

use std::path::Path;
use std::sync::Arc;

use crate::formats::reports;
use crate::model::items::ReportFile;
use crate::model::{Clean, Code, Finding, Ledger, Outcome, SignatureCheck};
use crate::pipeline::baseline::Baseline;
use crate::pipeline::loose::{self, Gathered};
use crate::pipeline::{self, Location, Request};
use crate::policy::{Gates, Policy};
use crate::util::text::count;
use crate::util::{limits, parallel};

/// `load_baseline` runs beside the reading of the reports, since neither needs the other. The baseline is
/// given back so that the caller can choose whether to spend time on freeing it.
pub fn check(
    paths: &[Location],
    request: &Request,
    load_baseline: impl Fn() -> Option<Baseline> + Sync,
) -> (Gathered, Option<Arc<Baseline>>) {
    let request = Request { needs_items: true, judges_reports: true, ..request.clone() };
    let (parts, baseline) = parallel::both(request.reader.jobs, || gather_all(paths, &request), load_baseline);
    let request = Request { baseline: baseline.map(Arc::new), ..request };
    let mut ledger = request.open_ledger();
    let Gathered { mut outcome, reports, names_file } = join(paths, parts, &request, &mut ledger);

    if let Some(baseline) = &request.baseline {
        baseline.record_use(&mut outcome, &mut ledger);
    }
    let (_, require) = request.policy.require.split();
    let together = Request { policy: Policy { require, ..Policy::clone(&request.policy) }.into(), ..request.clone() };
    pipeline::reports::judge(&mut outcome, &reports, &together, &mut ledger);
    outcome.checks = ledger.close("these reports", &mut outcome.findings);

    let mut outcome = pipeline::apply_waivers(outcome, &[], &request);
    let verdict = if outcome.ok() { "passed" } else { "rejected" };
    let read = outcome.entries.iter().filter(|entry| entry.kind != crate::kinds::FILE.name).count().max(reports.len());
    outcome.headline = Some(format!("{verdict} {}", count(read, "report")));
    (Gathered { outcome, reports, names_file }, request.baseline)
}

/// Reads the reports and judges nothing but whether they are intact.
pub fn read(paths: &[Location], request: &Request) -> Gathered {
    let request = Request { needs_items: true, judges_reports: true, ..request.clone() };
    join(paths, gather_all(paths, &request), &request, &mut Ledger::default())
}

fn gather_all(paths: &[Location], request: &Request) -> Vec<Gathered> {
    let (require, _) = request.policy.require.split();
    let policy = Policy { require, gates: Gates::default(), ..Policy::clone(&request.policy) };
    let each = Request { policy: policy.into(), ..request.clone() };
    let (mut parts, mut item_bytes) = (Vec::new(), 0);
    for path in paths {
        let part = loose::gather(path, &each);
        item_bytes += part.reports.iter().map(|file| file.report.items.bytes()).sum::<u64>();
        if let Err(limit) = limits::ITEM_BYTES.check(item_bytes) {
            let finding = Finding::past(limit, "what these paths hold").help("Judge fewer reports at a time.");
            parts.push(Gathered { outcome: Outcome::of(vec![finding]), reports: Vec::new(), names_file: false });
            break;
        }
        parts.push(part);
    }
    parts
}

/// With several paths, each file is known by the path as the caller typed it. With one, that is left out.
fn join(paths: &[Location], parts: Vec<Gathered>, request: &Request, ledger: &mut Ledger) -> Gathered {
    let mut whole = Outcome { format: reports::NAME, ..Outcome::default() };
    whole.release.has_entry_statuses = true;
    let (mut all_reports, mut signatures, mut names_file) = (Vec::new(), Vec::new(), false);
    for (Location { path, .. }, Gathered { mut outcome, mut reports, names_file: is_file }) in paths.iter().zip(parts) {
        if outcome.replay_hash.is_none() {
            ledger.abandon();
        }
        ledger.include_all(std::mem::take(&mut outcome.checks));
        if paths.len() > 1 {
            let folder = if is_file { path.parent().unwrap_or(path) } else { path };
            move_below(&shown_folder(folder, request), &mut outcome, &mut reports);
        } else {
            names_file = is_file;
            (whole.control_files, whole.facts) = (outcome.control_files, outcome.facts);
        }
        whole.has_harmless_secret |= outcome.has_harmless_secret;
        whole.findings.append(&mut outcome.findings);
        whole.entries.append(&mut outcome.entries);
        whole.review.shipped.append(&mut outcome.review.shipped);
        all_reports.append(&mut reports);
        signatures.push(outcome.signature);
    }
    // Signers are named only if they are the same for everything that is judged.
    signatures.dedup();
    whole.signature = if signatures.len() == 1 { signatures.remove(0) } else { SignatureCheck::NotChecked };
    if paths.is_empty() {
        whole.findings.push(Finding::new(Code::NoReports, "expected a path with reports, found none"));
    }
    loose::refuse_if_empty(&mut whole, &all_reports);
    Gathered { outcome: whole, reports: all_reports, names_file }
}

fn shown_folder(folder: &Path, request: &Request) -> String {
    let below = request.working_folder.as_ref().and_then(|working| folder.strip_prefix(working).ok());
    let shown = Clean::typed_path(below.unwrap_or(folder)).replace(std::path::MAIN_SEPARATOR, "/");
    let shown = shown.trim_start_matches("./").trim_end_matches('/');
    if shown == "." { String::new() } else { shown.to_owned() }
}

fn move_below(folder: &str, outcome: &mut Outcome, reports: &mut [ReportFile]) {
    if folder.is_empty() {
        return;
    }
    let mut names = Vec::new();
    for finding in &mut outcome.findings {
        finding.move_below(folder);
        names.extend(&mut finding.entry);
    }
    for entry in &mut outcome.entries {
        names.extend([&mut entry.id, &mut entry.path]);
    }
    for file in reports {
        names.extend([&mut file.id, &mut file.path]);
    }
    for name in names {
        *name = format!("{folder}/{name}");
    }
}
