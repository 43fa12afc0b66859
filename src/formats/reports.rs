//! Loose reports, as a CI job leaves them. No manifest lists them, so each file's content tells its kind.
//! It is not among the formats that `verify` detects, since nothing here is pinned.

use super::{Candidate, CrossCheck, Format, Inventory, Labels, Loaded, Options, ReadFiles, Signed};
use crate::kinds::{self, unknown};
use crate::model::items::first_few;
use crate::model::{Code, Finding, Ledger, Severity, quote};
use crate::read::{ExpectedFile, FileRole, Loader, Origin, paths};
use crate::source::{Kind, SafePath, folders_above};
use crate::util::text::count;

pub const NAME: &str = "reports";

pub struct Reports;

impl Format for Reports {
    fn name(&self) -> &'static str {
        NAME
    }

    fn description(&self) -> &'static str {
        "reports without a manifest"
    }

    fn detect<'a>(&self, _: &Candidate<'a>) -> Option<&'a str> {
        None
    }

    fn is_always_scanned_and_replayed(&self) -> bool {
        true
    }

    /// `path` is one file, or the root for everything beneath it.
    fn load<'a>(&self, loader: &mut Loader<'_>, path: &SafePath, options: Options<'a>) -> Option<Box<dyn Loaded + 'a>> {
        let files = if path.is_root() { files_beneath(loader, options)? } else { vec![path.clone()] };
        let (ignored, files) = files.into_iter().partition(|path| options.ignored.contains(path.as_str()));
        Some(Box::new(LoadedReports { files, ignored, is_document: options.is_document }))
    }
}

fn files_beneath(loader: &mut Loader<'_>, options: Options<'_>) -> Option<Vec<SafePath>> {
    let found = loader.root().walk_except(&[".git"]).map_err(|error| paths::MANIFEST.refuse(".", &error).into());
    let mut files = Vec::new();
    for item in loader.ok(found)? {
        let is_ignored_link = item.kind == Kind::Symlink && options.ignored.contains(&item.path);
        if !is_ignored_link
            && !folders_above(&item.path).chain([&*item.path]).any(|path| options.left_out.contains(path))
        {
            files.extend(loader.ok(paths::listable(item)).flatten());
        }
    }
    Some(files)
}

/// A tool that was killed often leaves an empty file. If its name does not say that it is a report, it only warns,
/// since it may be the file that this very command's output goes to.
fn left_empty(path: &SafePath) -> Option<Finding> {
    let name = path.name().to_ascii_lowercase();
    let may_be_output = unknown::has_report_ending(&name);
    let stem = if may_be_output { name.replace("result", "").replace("report", "") } else { name };
    let is_report = unknown::is_named_like_a_report(&stem);
    (may_be_output || is_report).then(|| {
        let finding = Finding::new(Code::NoReports, "the file is empty: the tool that writes it may have crashed");
        finding.in_file(path.as_str()).severity(if is_report { Severity::Error } else { Severity::Warning })
    })
}

struct LoadedReports<'a> {
    is_document: &'a (dyn Fn(&str) -> bool + Sync),
    files: Vec<SafePath>,
    ignored: Vec<SafePath>,
}

impl Loaded for LoadedReports<'_> {
    fn inventory(&self) -> Inventory<'_> {
        let found = |path: &SafePath| ExpectedFile::new(path.clone(), [], Origin::Found);
        let ignored = self.ignored.iter().map(|path| ExpectedFile { role: FileRole::Ignored, ..found(path) });
        let files = self.files.iter().map(found).chain(ignored);
        Inventory { labels: Labels::ByContent, signed: Signed::NoManifest, ..Inventory::of(files.collect(), "file") }
    }

    fn cross_check(&self, read: &ReadFiles<'_>, ledger: &mut Ledger) -> CrossCheck {
        let mut checked = CrossCheck { verified: read.files.len(), ..read.rows_by_content() };
        let (mut understood, mut others) = (0, Vec::new());
        for (row, (file, result)) in checked.entries.iter().zip(read.entries()) {
            if result.inspection().is_none_or(|inspection| inspection.status.is_none()) {
                continue;
            }
            if row.kind != kinds::FILE.name || (self.is_document)(&row.path) {
                understood += 1;
                continue;
            }
            others.push(file.path.as_str());
            if row.bytes == Some(0) {
                checked.findings.extend(left_empty(&file.path).map(|finding| finding.for_entry(&row.id)));
            }
        }
        // Without figures, the lines of several paths are one line.
        if understood + others.len() == self.files.len() {
            ledger.also_done("the content of each report, and secrets in each file");
        } else {
            let scanned = read.results.iter().filter(|result| result.file.is_some()).count();
            ledger.also_done(format!(
                "content of {}, and secrets of {}",
                count(understood, "report"),
                count(scanned, "file")
            ));
        }
        ledger.skipped("where the reports come from: no manifest pins them");
        if !others.is_empty() {
            ledger
                .skipped(format!("what is in files that are no report: {}", first_few(others.into_iter().map(quote))));
        }
        checked
    }
}
