//! A bundle whose manifest, index and signature have been read.

use serde_json::{Map, Value};

use super::entries::Entries;
use super::manifest::{ListedEntry, Manifest};
use super::rules::paths::{INDEX, REPORT};
use super::rules::{self, archive_index, regression, secrets};
use super::sections;
use super::signature::DeclaredSignature;
use crate::facts::entries::Regression;
use crate::formats::{CrossCheck, Inventory, Loaded, Options, ReadFiles, UnlistedFiles};
use crate::json::{self, Document, Node};
use crate::kinds::Context;
use crate::model::{BundleVersion, Code, Finding, Inspection, Ledger, Status, quote};
use crate::read::paths::{self, Role};
use crate::read::{ExpectedFile, Input, JsonRules, Loader, UnicodeNames};
use crate::source::{Kind, ReadError, SafePath};
use crate::util::{limits, parallel};

const MANIFEST_JSON: JsonRules =
    JsonRules { secrets: secrets::in_manifest, ..JsonRules::manifest(Code::BundleJsonInvalid).large() };
const INDEX_JSON: JsonRules =
    JsonRules { secrets: secrets::in_index, ..JsonRules::manifest(Code::ArchiveIndexJsonInvalid).large() };

pub struct LoadedBundle<'a> {
    document: Document,
    entries: Entries<'a>,
    index: Option<Document>,
    signature: DeclaredSignature,
    /// The file at the manifest's `reportPath`, if one is there.
    stored_report: Option<SafePath>,
}

impl<'a> LoadedBundle<'a> {
    pub(super) fn load(loader: &mut Loader<'_>, path: &SafePath, options: Options<'a>) -> Option<Self> {
        let document = loader.json(path, &paths::MANIFEST, MANIFEST_JSON)?;
        let manifest = Manifest::new(document.root());
        if let Err(limit) = limits::ENTRIES.check(manifest.entries().len()) {
            loader.report(Finding::past(limit, "the manifest").at(manifest.root.get("entries").place()));
            return None;
        }
        for id in manifest.entries().map(|entry| entry.0.get("id")) {
            if let Err(limit) = limits::ID_BYTES.check(id.str().map_or(0, str::len)) {
                loader.report(Finding::past(limit, "the entry").at(id.place()));
                return None;
            }
        }
        let check_shape = || json::MANIFEST.check(manifest.root, Code::BundleSchemaInvalid);
        let jobs = if manifest.index.is_some() { options.jobs } else { 1 };
        let (index, shape) = parallel::both(jobs, || load_index(loader, &manifest), check_shape);
        let is_unusable = json::gave_up(&shape) || !manifest.root.is_object();
        loader.report_all(shape);
        if is_unusable {
            return None;
        }
        loader.report_all(rules::check_manifest(&manifest, options.now));
        let (index, index_findings) = index;
        loader.report_all(index_findings);
        let signature = DeclaredSignature::load(loader, &manifest, path);
        let stored_report = find_stored_report(loader, &manifest);
        let entries = Entries::admit(&manifest, options, true);
        Some(Self { document, entries, index, signature, stored_report })
    }

    /// A manifest that is being drafted. It lists its entries, but has no digests or statuses yet.
    pub fn provisional(document: Document, options: Options<'a>) -> Self {
        let entries = Entries::admit(&Manifest::new(document.root()), options, false);
        Self { document, entries, index: None, signature: DeclaredSignature::None, stored_report: None }
    }

    fn manifest(&self) -> Manifest<'_> {
        Manifest::new(self.document.root())
    }
}

impl Loaded for LoadedBundle<'_> {
    fn inventory(&self) -> Inventory<'_> {
        let manifest = self.manifest();
        let is_exhaustive = manifest.version >= BundleVersion::V1_3;
        Inventory {
            unlisted: if is_exhaustive { UnlistedFiles::Refused } else { UnlistedFiles::WarnBesideEntries },
            tolerated: Vec::from_iter(self.stored_report.as_ref().map(SafePath::as_str)),
            signed: self.signature.describe(manifest),
            takes_further_signatures: manifest.declares_signature(),
            release: manifest.release_info(),
            version: Some(manifest.current_version),
            commits: Vec::from_iter(manifest.provenance.map(|section| section.get("sourceCommit"))),
            ..Inventory::of(self.entries.files(&manifest), "entry")
        }
    }

    fn inspect(
        &self,
        file: &ExpectedFile<'_>,
        input: &mut Input<'_>,
        context: &Context<'_>,
    ) -> Result<Option<Inspection>, ReadError> {
        file.object().map(|entry| self.entries.inspect(ListedEntry(entry), input, context)).transpose()
    }

    fn recorded_status(&self, file: &ExpectedFile<'_>) -> Option<Status> {
        self.entries.recorded_status(ListedEntry(file.object()?))
    }

    fn cross_check(&self, read: &ReadFiles<'_>, ledger: &mut Ledger) -> CrossCheck {
        let manifest = self.manifest();
        let mut checked = self.entries.cross_check(&manifest, read);
        checked.regressions = regression::against_own_baseline(&manifest, &mut checked.entries);
        if let Some(path) = &self.stored_report
            && manifest.version >= BundleVersion::V1_3
            && read.files.iter().all(|file| file.path != *path)
        {
            let message = format!("{} is a stored report, which nothing pins", quote(path.as_str()));
            checked.findings.push(Finding::new(Code::StoredReportUnverified, message).in_file(path.as_str()));
        }
        checked.facts = sections::facts(&manifest);
        sections::record_rules(&manifest, self.index.is_some(), ledger);
        checked
    }

    fn hashed_sections(&self, findings: &[Finding], regressions: &[Regression]) -> Option<Map<String, Value>> {
        Some(sections::hashed(&self.manifest(), self.index.as_ref(), findings, regressions))
    }
}

/// The path that the manifest names at `node`, spelled as it is on disk.
pub(super) fn declared_path(
    loader: &mut Loader<'_>,
    node: Node<'_>,
    role: &Role,
    endings: &[&str],
) -> Result<SafePath, Box<Finding>> {
    let path = role.admit_node(node, endings)?;
    match UnicodeNames::new(loader.root()).on_disk(&path) {
        Some(on_disk) if on_disk != path => {
            loader.report(paths::other_normal_form(&on_disk));
            Ok(on_disk)
        }
        _ => Ok(path),
    }
}

/// The index, if the manifest declares one and it is JSON, and what is wrong with it.
fn load_index(loader: &mut Loader<'_>, manifest: &Manifest<'_>) -> (Option<Document>, Vec<Finding>) {
    let Some(node) = manifest.index.map(|section| section.get("path")) else { return (None, Vec::new()) };
    let index = declared_path(loader, node, &INDEX, &[".json"]).and_then(|path| {
        loader.try_json(&path, &INDEX, INDEX_JSON).map_err(|unreadable| unreadable.against(node.place()))?
    });
    match index {
        Ok(index) => {
            let findings = archive_index::check(manifest, &index);
            (Some(index), findings)
        }
        Err(finding) => (None, vec![*finding]),
    }
}

fn find_stored_report(loader: &mut Loader<'_>, manifest: &Manifest<'_>) -> Option<SafePath> {
    let node = manifest.archive?.get("reportPath");
    let path = loader.ok(REPORT.admit_node(node, &[".json"]))?;
    let error = match loader.root().kind(&path) {
        Ok(Kind::File) => return Some(path),
        Err(ReadError::Missing) => return None,
        Ok(other) => other.not_a_file(),
        Err(error) => error,
    };
    loader.report(REPORT.refuse(path.as_str(), &error).against(node.place()));
    None
}
