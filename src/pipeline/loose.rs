//! The reports at a path that may have no manifest: a file, a folder, an archive, or a bundle.

use std::path::Path;

use super::detect::{self, Manifest};
use super::pass::{self, Pass};
use super::{Location, Request, builder, expectations, reports};
use crate::formats::bundle::manifest::MANIFEST_NAME;
use crate::formats::{bundle, reports::Reports};
use crate::kinds;
use crate::model::items::ReportFile;
use crate::model::{Clean, Code, Finding, Outcome, Severity, quote};
use crate::source::{SafePath, Target};

/// What was found at one path. Its ledger is closed, and no waiver has been applied.
pub struct Gathered {
    pub outcome: Outcome,
    pub reports: Vec<ReportFile>,
    /// Whether the path names a file in the folder that the outcome's paths start from.
    pub names_file: bool,
}

/// The manifest, if the target is a bundle. Any other manifest or list is only a file among the reports.
pub fn bundle_at(target: &Target, request: &Request) -> Option<Manifest> {
    if target.file.is_none() && target.root.has(MANIFEST_NAME) {
        return Some(Manifest { format: &bundle::Bundle, path: SafePath::fixed(MANIFEST_NAME) });
    }
    // Only a manifest that the caller names may have another name. Looking for one would read every report twice.
    let is_json = target.file.as_ref().is_some_and(|file| file.name().to_ascii_lowercase().ends_with(".json"));
    if is_json {
        detect::manifest(target, request).ok().filter(|found| found.format.name() == bundle::NAME)
    } else {
        None
    }
}

/// `request` holds only what each path must meet by itself.
pub fn gather(location: &Location, request: &Request) -> Gathered {
    let (target, request) = match location.open(request) {
        Ok(opened) => opened,
        Err(rejection) => return Gathered { outcome: *rejection, reports: Vec::new(), names_file: false },
    };
    let (path, request) = (&location.path, &request);
    let mut run = match bundle_at(&target, request) {
        Some(manifest) => {
            let mut run = super::read_target(&manifest, &target, request);
            // How its entries compare with an earlier release is no part of whether a bundle is intact.
            run.outcome
                .findings
                .retain(|finding| !matches!(finding.code, Code::StatusRegression | Code::MissingBaselineEntry));
            run.outcome.review.shipped = reports::shipped(&run, request);
            run
        }
        None => {
            let manifest = Manifest { format: &Reports, path: target.file.clone().unwrap_or_else(SafePath::root) };
            let mut run = pass::run(&manifest, &target.root, request, Pass::First);
            reports::warn(&mut run, request);
            run
        }
    };
    if run.is_complete() {
        expectations::check(&mut run, request);
        builder::check(&mut run, &target.root, request);
        let breaches = request.policy.require.check(&run.outcome, &run.reports, request.now, &mut run.ledger);
        run.outcome.findings.extend(breaches);
        run.outcome.findings.extend(lack_of_reports(&run.outcome, &run.reports, path, target.file.is_some()));
    }
    let examination = run.close(&target);
    Gathered { outcome: examination.outcome, reports: examination.reports, names_file: target.file.is_some() }
}

/// A folder without reports may be that of a job that crashed. A single file may only have been caught by a `*`.
fn lack_of_reports(outcome: &Outcome, reports: &[ReportFile], path: &Path, names_file: bool) -> Option<Finding> {
    let is_unread = outcome.entries.iter().any(|entry| entry.bytes.is_none());
    if is_unread || !reports.is_empty() || outcome.entries.iter().any(|entry| entry.kind != kinds::FILE.name) {
        return None;
    }
    let name = quote(&Clean::typed_path(path));
    if names_file && outcome.manifest_path().is_none() && outcome.entries.iter().all(|entry| entry.bytes != Some(0)) {
        return Some(
            Finding::new(Code::NoReports, format!("{name} is no report that we know")).severity(Severity::Warning),
        );
    }
    Some(Finding::new(Code::NoReports, format!("expected a report in {name}, found none")))
}

/// If there is nothing at all to judge, the warning that a file is no report becomes an error.
pub fn refuse_if_empty(outcome: &mut Outcome, reports: &[ReportFile]) {
    if reports.is_empty() && outcome.entries.iter().all(|entry| entry.kind == kinds::FILE.name) {
        for finding in outcome.findings.iter_mut().filter(|finding| finding.code == Code::NoReports) {
            finding.severity = Severity::Error;
        }
    }
}
