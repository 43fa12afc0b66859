//! The reports at paths that may have no manifest: files, folders, archives, or bundles.

use std::collections::HashSet;
use std::path::Path;

use super::detect::{self, Manifest};
use super::{Evidence, Gatherer, Location, builder, nested, pass, trust, unknown};
use crate::formats::bundle;
use crate::formats::bundle::manifest::MANIFEST_NAME;
use crate::formats::reports::{self, Reports};
use crate::kinds;
use crate::model::items::first_few;
use crate::model::{Clean, Code, Finding, Severity, SignatureCheck, quote};
use crate::read::ScanMode;
use crate::source::{SafePath, Target};
use crate::util::limits;

const UNSIGNED_HELP: &str = "Reports without a manifest have no signature. If a signed list names them, run `evidence verify` on \
                             that list. Otherwise check them under a policy that trusts nobody (mind EVIDENCE_POLICY), and let \
                             the policy for releases name that one in `extends`.";

/// Puts what lies at all the paths together. With several, each file is known by the path as the caller typed it, from
/// `working_folder`. Wherever the baseline lies among them, it is left out.
pub fn all(
    paths: &[Location],
    baseline: Option<&Location>,
    working_folder: Option<&str>,
    gatherer: &Gatherer<'_>,
) -> Evidence {
    let (baseline, mut found, mut item_bytes) = (baseline.and_then(Location::real_path), Vec::new(), 0);
    // A bundle that is named by its manifest is still its whole folder.
    let baseline_folder = baseline.as_deref().map(|path| match path.parent() {
        Some(folder) if path.ends_with(MANIFEST_NAME) => folder,
        _ => path,
    });
    let is_baseline = |location: &&Location| baseline.is_some() && location.real_path() == baseline;
    // On a first run, the reports may be their own baseline.
    let is_own_baseline = paths.iter().all(|location| is_baseline(&location));
    for location in paths.iter().filter(|location| is_own_baseline || !is_baseline(location)) {
        let evidence = match location.open(&gatherer.reader) {
            Ok(mut target) => {
                let inside = baseline_folder.and_then(|baseline| baseline.strip_prefix(location.real_path()?).ok());
                let inside = inside.map(|path| path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"));
                target.left_out.extend(inside.filter(|path| !path.is_empty()));
                if paths.len() > 1 {
                    let folder = location.path.parent().filter(|_| target.file.is_some()).unwrap_or(&location.path);
                    target.named_as = shown_folder(folder, working_folder);
                }
                at(&target, gatherer)
            }
            Err(rejection) => Evidence::stopped(rejection),
        };
        item_bytes += evidence.reports.iter().map(|file| file.report.items.bytes()).sum::<u64>();
        item_bytes +=
            evidence.documents.iter().flat_map(|document| &document.text).map(|text| text.len() as u64).sum::<u64>();
        if let Err(limit) = limits::ITEM_BYTES.check(item_bytes) {
            return Evidence::stopped(
                Finding::past(limit, "what these paths hold").help("Judge fewer reports at a time."),
            );
        }
        found.push((&location.path, evidence));
    }

    let has_any_report = found.iter().any(|(_, evidence)| has_report(evidence));
    for (path, evidence) in &mut found {
        evidence.findings.extend(lack_of_reports(evidence, path, has_any_report));
        if paths.len() > 1 {
            let folder = if evidence.names_file { path.parent().unwrap_or(path) } else { path };
            move_below(&shown_folder(folder, working_folder), evidence);
        }
    }
    let is_baseline_among_them = found.len() < paths.len();
    let mut whole = join(found.into_iter().map(|(_, evidence)| evidence).collect());
    if is_baseline_among_them {
        whole.ledger.skipped("the path that is also the baseline, which is no part of the evidence");
    }
    if paths.len() > 1 {
        (whole.outcome.control_files, whole.outcome.facts) = (Vec::new(), Vec::new());
    }
    if paths.is_empty() {
        whole.findings.push(Finding::new(Code::NoReports, "expected a path with reports, found none"));
    }
    whole
}

fn at(target: &Target, gatherer: &Gatherer<'_>) -> Evidence {
    let mut evidence = match bundle_at(target, gatherer) {
        Some(manifest) => with_files_beside(super::manifest_in(target, &manifest, gatherer), target, gatherer),
        None => unsigned(without_manifest(target, gatherer), target, gatherer),
    };
    for path in &target.left_out {
        evidence.ledger.skipped(format!("{}, which is the baseline and no part of the evidence", quote(path)));
    }
    evidence.with_findings_of_archive(target)
}

/// The manifest, if the target is a bundle. Any other manifest or list is only a file among the reports.
fn bundle_at(target: &Target, gatherer: &Gatherer<'_>) -> Option<Manifest> {
    if target.file.is_none() && target.root.has(MANIFEST_NAME) {
        return Some(Manifest { format: &bundle::Bundle, path: SafePath::fixed(MANIFEST_NAME) });
    }
    // Only a manifest that the caller names may have another name. Looking for one would read every report twice.
    target.file.as_ref().filter(|file| file.name().to_ascii_lowercase().ends_with(".json"))?;
    detect::manifest(target, gatherer).ok().filter(|found| found.format.name() == bundle::NAME)
}

/// Not every bundle has to list all the files of its folder, and it must not hide the others.
fn with_files_beside(mut bundle: Evidence, target: &Target, gatherer: &Gatherer<'_>) -> Evidence {
    if target.file.is_some() || bundle.parts.is_empty() {
        return bundle;
    }
    let mut rest = target.clone();
    let listed = bundle.files().filter_map(|path| SafePath::found(path).ok()).collect();
    nested::check(&mut bundle, listed, target, gatherer);
    rest.left_out.extend(bundle.files().cloned());
    let beside = without_manifest(&rest, gatherer);
    if has_report(&beside) {
        return join(vec![bundle, unsigned(beside, target, gatherer)]);
    }
    bundle.findings.append(beside.findings);
    bundle
}

fn without_manifest(target: &Target, gatherer: &Gatherer<'_>) -> Evidence {
    let manifest = Manifest { format: &Reports, path: target.file.clone().unwrap_or_else(SafePath::root) };
    let target = &Target { ignored: unknown::ignored(target, gatherer), ..target.clone() };
    let mut evidence = pass::first(&manifest, target, gatherer).evidence;
    let mut known = if target.file.is_none() {
        nested::check(&mut evidence, HashSet::new(), target, gatherer)
    } else {
        HashSet::new()
    };
    for archive in std::mem::take(&mut evidence.archives_with_manifests) {
        evidence.findings.extend(errors_in(&archive, target, gatherer));
        known.insert(archive);
    }
    unknown::refuse(&mut evidence, &known, gatherer);
    if !target.ignored.is_empty() {
        let names = first_few(target.ignored.iter().map(|path| quote(path)));
        evidence.ledger.skipped(format!("what is in the ignored files, but for secrets: {names}"));
    }
    evidence
}

/// The manifests in an archive must be intact as those in a folder must, and they say which of its files are known.
fn errors_in(archive: &SafePath, target: &Target, gatherer: &Gatherer<'_>) -> Vec<Finding> {
    let name = quote(archive.as_str());
    let Some(path) = target.root.disk_path(archive) else {
        let message =
            format!("{name} holds a bundle or a checksum list, which can only be verified in an archive on disk");
        return vec![
            Finding::new(Code::ReportNotRecognised, message).in_file(archive.as_str()).for_entry(archive.as_str()),
        ];
    };
    let mut inner = Gatherer { kind: None, ..gatherer.for_neighbour(reports::NAME, Some(ScanMode::Off)) };
    (inner.needs.unknown, inner.is_neighbour) = (gatherer.needs.unknown, false);
    let opened = Location::on_disk(&path).open(&gatherer.reader);
    let mut found = opened.map_or_else(Evidence::stopped, |target| match target.file {
        None => at(&target, &inner),
        Some(_) => Evidence::stopped(Finding::new(Code::ReportNotRecognised, format!("{name} cannot be opened"))),
    });
    found.findings.move_below(archive.as_str());
    let errors = found.findings.iter().filter(|finding| finding.is_error());
    errors.map(|finding| Finding { message: format!("{} (in {name})", finding.message), ..finding.clone() }).collect()
}

fn unsigned(mut evidence: Evidence, target: &Target, gatherer: &Gatherer<'_>) -> Evidence {
    if !evidence.parts.is_empty() {
        trust::unsigned(UNSIGNED_HELP, gatherer, &mut evidence);
        builder::check(&mut evidence, &target.root, gatherer);
    }
    evidence
}

fn has_report(evidence: &Evidence) -> bool {
    !evidence.reports.is_empty()
        || !evidence.documents.is_empty()
        || evidence.outcome.entries.iter().any(|row| row.kind != kinds::FILE.name)
}

/// A folder without reports may be that of a job that crashed. A single file may only have been caught by a `*`, unless
/// there is nothing else to judge.
fn lack_of_reports(evidence: &Evidence, path: &Path, has_any_report: bool) -> Option<Finding> {
    let rows = &evidence.outcome.entries;
    if evidence.parts.is_empty() || rows.iter().any(|row| row.bytes.is_none()) || has_report(evidence) {
        return None;
    }
    // A file that is named and has no row is an ignored one.
    if evidence.names_file && rows.is_empty() && has_any_report && evidence.outcome.manifest_path().is_none() {
        return None;
    }
    let name = quote(&Clean::typed_path(path));
    if evidence.names_file && evidence.outcome.manifest_path().is_none() && rows.iter().all(|row| row.bytes != Some(0))
    {
        let severity = if has_any_report { Severity::Warning } else { Severity::Error };
        return Some(Finding::new(Code::NoReports, format!("{name} is no report that we know")).severity(severity));
    }
    Some(Finding::new(Code::NoReports, format!("expected a report in {name}, found none")))
}

/// Manifests are not compared with their own baselines here, since only the reports count.
fn join(all: Vec<Evidence>) -> Evidence {
    let mut whole = Evidence::default();
    (whole.outcome.format, whole.outcome.release.has_entry_statuses) = (reports::NAME, true);
    whole.extent = all.iter().map(|part| part.extent).reduce(|one, other| one.and(other)).unwrap_or_default();
    (whole.names_file, whole.has_items) =
        (all.iter().all(|part| part.names_file), all.iter().any(|part| part.has_items));
    // Signers are named only if they are the same for everything that is judged.
    let signature = all.first().map(|first| &first.outcome.signature);
    let signature = signature.filter(|first| all.iter().all(|part| part.outcome.signature == **first));
    whole.outcome.signature = signature.cloned().unwrap_or(SignatureCheck::NotChecked);
    for mut part in all {
        for content in &mut part.statuses {
            content.row += whole.outcome.entries.len();
        }
        whole.statuses.append(&mut part.statuses);
        whole.outcome.entries.append(&mut part.outcome.entries);
        whole.outcome.control_files.append(&mut part.outcome.control_files);
        whole.outcome.facts.append(&mut part.outcome.facts);
        whole.outcome.review.shipped.append(&mut part.outcome.review.shipped);
        whole.reports.append(&mut part.reports);
        whole.documents.append(&mut part.documents);
        whole.parts.append(&mut part.parts);
        whole.findings.append(part.findings);
        whole.ledger.include(part.ledger);
    }
    whole
}

fn shown_folder(folder: &Path, working_folder: Option<&str>) -> String {
    let below = working_folder.and_then(|working| folder.strip_prefix(working).ok());
    let shown = Clean::typed_path(below.unwrap_or(folder)).replace(std::path::MAIN_SEPARATOR, "/");
    let shown = shown.trim_start_matches("./").trim_end_matches('/');
    if shown == "." { String::new() } else { shown.to_owned() }
}

fn move_below(folder: &str, evidence: &mut Evidence) {
    if folder.is_empty() {
        return;
    }
    let prefix = |name: &mut String| *name = format!("{folder}/{name}");
    evidence.findings.rename(prefix, |entry| entry.iter_mut().for_each(prefix));
    let rows = evidence.outcome.entries.iter_mut().flat_map(|row| [&mut row.id, &mut row.path]);
    let reports = evidence.reports.iter_mut().flat_map(|file| [&mut file.id, &mut file.path]);
    let records = evidence.statuses.iter_mut().filter_map(|content| content.recorded.as_mut()?.1.path.as_mut());
    let documents =
        evidence.documents.iter_mut().flat_map(|document| document.id.iter_mut().chain([&mut document.path]));
    rows.chain(reports).chain(documents).chain(records).for_each(prefix);
}
