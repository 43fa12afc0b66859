//! Tells the ledger what the read stage has done.

use std::collections::BTreeMap;

use serde_json::json;

use super::{Evidence, Gatherer};
use crate::formats::{Inventory, Labels};
use crate::model::items::first_few;
use crate::model::{Check, Code, Finding, Findings, quote};
use crate::read::{FileResult, FileRole, ScanMode};
use crate::util::digest::Digest;
use crate::util::text::count;

/// It counts only the files to which a thing was done.
pub fn files(
    inventory: &Inventory<'_>,
    results: &[FileResult],
    scan: ScanMode,
    gatherer: &Gatherer<'_>,
    evidence: &mut Evidence,
) {
    let (mut entries, mut control_files) = (Vec::new(), Vec::new());
    for (expected, result) in inventory.files.iter().zip(results) {
        let Some(file) = &result.file else { continue };
        if expected.role == FileRole::Control { control_files.push(file) } else { entries.push(file) }
    }
    let algorithms = algorithms(inventory, &mut evidence.findings);
    let matched = entries.iter().filter(|file| file.is_matched()).count();
    let with_status = || entries.iter().filter_map(|file| file.inspection()).filter(|found| found.status.is_some());
    let (understood, reports) =
        (with_status().count(), with_status().filter(|found| !found.facts.is_plain_file).count());
    let (ledger, all) = (&mut evidence.ledger, |amount| count(amount, inventory.noun));
    let has_statuses = evidence.outcome.release.has_entry_statuses && inventory.labels == Labels::Given;
    if has_statuses && understood == entries.len() && matched > 0 {
        match (understood - reports, reports) {
            (0, _) => ledger.also_done(format!("{algorithms}, content and secrets of {}", all(matched))),
            (_, 0) => ledger.also_done(format!("{algorithms} and secrets of {}", all(matched))),
            (_, reports) => {
                ledger.also_done(format!(
                    "{algorithms} and secrets of {}, and content of {}",
                    all(matched),
                    count(reports, "report")
                ));
            }
        }
    } else if matched > 0 {
        ledger.also_done(format!("{algorithms} of {}", all(matched)));
    }
    if has_statuses && understood < entries.len() {
        if matched > 0 {
            ledger.also_done(format!("content of {}, and secrets of {}", count(reports, "report"), all(entries.len())));
        }
        ledger.skipped(format!("the results in {} whose content is not of its kind", all(entries.len() - understood)));
    }
    if inventory.labels == Labels::OnRequest && gatherer.needs.listed_reports {
        ledger.also_done(format!("content of {} among them", count(reports, "report")));
    }
    match control_files.iter().filter(|file| file.is_matched()).count() {
        0 => {}
        matched => ledger.also_done(count(matched, "tag file")),
    }
    let findings = results.iter().flat_map(|result| &result.findings);
    match findings.filter(|finding| finding.code == Code::EntrySkipped).count() {
        0 => {}
        skipped => ledger.skipped(format!("{} that --ignore-missing skipped", all(skipped))),
    }
    if scan == ScanMode::Off {
        return ledger.skipped("secrets (--scan-secrets)");
    }
    if gatherer.needs.scan.is_some() {
        ledger.done(Check::SecretScan, "secrets in text files");
    }
    match entries.iter().chain(&control_files).filter(|file| file.is_binary).count() {
        0 => {}
        binary => ledger.also_done(format!("tokens and keys inside {}", count(binary, "binary or compressed file"))),
    }
    let unscanned = inventory
        .files
        .iter()
        .zip(results)
        .filter_map(|(expected, result)| Some((expected.path.as_str(), result.file.as_ref()?.unscanned.as_ref()?)));
    let unscanned: Vec<_> = unscanned.collect();
    if !unscanned.is_empty() {
        let names = first_few(unscanned.iter().map(|(path, why)| format!("{} ({why})", quote(path))));
        ledger.skipped(format!("secrets in some of what is packed into {names}"));
    }
    let binary = entries.iter().filter(|file| file.is_binary).count();
    evidence.outcome.detail("secretScan", json!({"scanned": entries.len() - binary, "binary": binary}));
}

/// The names of the algorithms that pin the entries. Each weak one gets a warning.
fn algorithms(inventory: &Inventory<'_>, findings: &mut Findings) -> String {
    let mut first_uses = BTreeMap::new();
    for file in inventory.files.iter().filter(|file| file.role != FileRole::Control) {
        for algorithm in file.digests.iter().map(Digest::algorithm) {
            first_uses.entry(algorithm).or_insert(file.origin);
        }
    }
    for (algorithm, origin) in &first_uses {
        if algorithm.is_weak() {
            let message = format!("{} shows damage, but not forgery", algorithm.name());
            findings.push(Finding::new(Code::WeakAlgorithm, message).at(origin.place("")));
        }
    }
    first_uses.keys().map(|algorithm| algorithm.name()).collect::<Vec<_>>().join(" and ")
}
