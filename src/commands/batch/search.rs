//! Turns the paths that the caller typed into tasks. Under `--recursive`, whatever may be evidence becomes either a
//! task or a finding.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::Selection;
use super::task::{Origin, SharedArchive, Task};
use crate::formats::Leftover;
use crate::gather::discover::{self, Archive, Discovered, Item, Search};
use crate::gather::{self, Gatherer, branch, detect};
use crate::model::{Clean, Code, Finding, FindingList, Severity, quote};
use crate::source::{PathCount, Revision, SafePath, Scope, Target, archive, folders_above, host};

/// The tasks, and the findings about what cannot become one.
pub fn tasks(selection: &Selection<'_>, gatherer: &Gatherer<'_>) -> (Vec<Task>, Vec<Finding>) {
    let Selection { paths, revision, recursive, .. } = *selection;
    let mut collector = Collector {
        gatherer,
        tasks: Vec::new(),
        task_count: PathCount::default(),
        findings: FindingList::default(),
        links: Vec::new(),
    };
    let mut covered = Vec::new();
    for path in paths {
        let typed = Typed { path, is_one_of_several: paths.len() > 1 };
        if let Some(target) = recursive.then(|| searchable(path, revision, gatherer)).flatten() {
            covered.extend(target.root.real_path(&SafePath::root()));
            collector.search(typed, &target);
        } else {
            collector.tasks.push(Task {
                path: path.clone(),
                key: typed.key(""),
                origin: Origin::Named(revision.cloned()),
            });
        }
        if recursive && revision.is_none() {
            covered.extend(host::real_path(path));
        }
    }
    collector.report_links_that_leave(&covered);
    (collector.tasks, collector.findings.finish("the search"))
}

/// Nothing, if the path is a single target: a file, an evidence branch, or something that is rejected as a whole.
fn searchable(path: &Path, revision: Option<&Arc<Revision>>, gatherer: &Gatherer<'_>) -> Option<Target> {
    let target = gather::open(path, revision, &gatherer.reader).ok()?;
    let is_rejected = target.findings.iter().any(|finding| finding.is_error() && !finding.is_waivable());
    let is_single = target.file.is_some() || is_rejected || branch::at(&target, gatherer).is_some();
    if is_single { None } else { Some(target) }
}

/// A path that the caller typed.
#[derive(Clone, Copy)]
struct Typed<'a> {
    path: &'a Path,
    is_one_of_several: bool,
}

impl Typed<'_> {
    fn key(self, below: &str) -> String {
        if self.is_one_of_several || below.is_empty() {
            format!("{}/{below}", without_dots(self.path).display())
        } else {
            below.to_owned()
        }
    }

    fn join(self, below: &SafePath) -> PathBuf {
        without_dots(&self.path.join(below.as_str()))
    }

    fn shown(self, below: &SafePath) -> String {
        Clean::typed_path(&self.join(below)).reopen()
    }
}

fn without_dots(path: &Path) -> PathBuf {
    let parts: PathBuf = path.components().filter(|part| *part != Component::CurDir).collect();
    if parts.as_os_str().is_empty() { ".".into() } else { parts }
}

struct Collector<'a> {
    gatherer: &'a Gatherer<'a>,
    tasks: Vec<Task>,
    task_count: PathCount,
    findings: FindingList,
    /// Each link's name, and where it leads. They are judged last, when all that is verified is known.
    links: Vec<(String, Option<PathBuf>)>,
}

impl Collector<'_> {
    fn search(&mut self, typed: Typed<'_>, searched: &Target) {
        let tasks_before = self.tasks.len();
        let all = discover::beneath(&searched.root, Search::ByContent, self.gatherer);
        self.report_archive_findings(typed, &SafePath::root(), searched, &all);
        for found in all {
            if let Some(target) = found.target(searched, Scope::Tree) {
                self.add(typed, &found.path, Origin::Found(target));
            } else if let Item::Archive { is_pinned } = found.item
                && let Some(on_disk) = searched.root.disk_path(&found.path)
            {
                self.search_archive(typed, &found.path, &on_disk, is_pinned);
            } else if matches!(found.item, Item::Link) {
                self.links.push((typed.shown(&found.path), searched.root.real_path(&found.path)));
            } else {
                self.report(typed, &found.path, found.item);
            }
        }
        if self.tasks.len() == tasks_before {
            let message = format!("there is no bundle beneath {}", quote(&Clean::typed_path(typed.path)));
            self.findings.push(
                Finding::new(Code::BundleNotFound, message).help("Check the path, and that the evidence was written."),
            );
        }
    }

    fn add(&mut self, typed: Typed<'_>, below: &SafePath, origin: Origin) {
        let was_within_limits = self.task_count.check().is_ok();
        match self.task_count.add(below.as_str().len()) {
            Ok(()) => self.tasks.push(Task { path: typed.join(below), key: typed.key(&below.to_string()), origin }),
            Err(limit) if was_within_limits => self.findings.push(Finding::past(limit, "the search")),
            Err(_) => {}
        }
    }

    fn search_archive(&mut self, typed: Typed<'_>, at: &SafePath, on_disk: &Path, is_pinned: bool) {
        let (opened, all) = match discover::in_archive(on_disk, is_pinned, self.gatherer) {
            Archive::NoEvidence => return,
            // Opening it once more gives the report that says why it cannot be read.
            Archive::Unreadable => return self.add(typed, at, Origin::Archive),
            Archive::Holds(opened, all) => (opened, all),
        };
        if matches!(all.as_slice(), [Discovered { item: Item::Manifest { .. }, .. }])
            && detect::holds_manifest(&opened, self.gatherer)
        {
            return self.add(typed, at, Origin::Archive);
        }
        if !is_pinned {
            self.report_archive_findings(typed, at, &opened, &all);
        }
        let shared = SharedArchive::at(typed.join(at));
        for found in all {
            let below = at.join(&found.path);
            if matches!(found.item, Item::Manifest { .. }) {
                self.add(typed, &below, Origin::InArchive(shared.clone(), found));
            } else {
                self.report(typed, &below, found.item);
            }
        }
    }

    /// Reports what is wrong with an archive outside all of its bundles. Each bundle reports its own part.
    fn report_archive_findings(&mut self, typed: Typed<'_>, at: &SafePath, archive: &Target, all: &[Discovered]) {
        let mut folders = HashSet::new();
        for found in all {
            if let Item::Manifest { folder, .. } = &found.item {
                folders.insert(folder.as_str());
            }
        }
        if folders.contains("") {
            return;
        }
        for finding in &archive.findings {
            let path = finding.place.path.as_deref().unwrap_or_default();
            if !folders_above(path).any(|folder| folders.contains(folder)) {
                self.findings.push(finding.clone().in_file(typed.shown(at)));
            }
        }
    }

    /// Reports something that cannot be verified.
    fn report(&mut self, typed: Typed<'_>, below: &SafePath, item: Item) {
        let name = typed.shown(below);
        match item {
            Item::Unsearchable(error) => self.add(typed, below, Origin::Unsearchable(error)),
            Item::Leftover(Leftover { what, severity }) => {
                self.findings.push(not_verified(&name, what).severity(severity));
            }
            Item::NeverOpened(member) => {
                let name = Clean::typed_path(&typed.join(below).join(member));
                let finding = not_verified(&name, "has the name of a .env file, and is never opened");
                self.findings.push(finding.help("If it holds evidence, rename it."));
            }
            Item::Archive { is_pinned: false } if !archive::has_package_name(below.name()) => {
                let severity =
                    if archive::has_archive_name(below.name()) { Severity::Error } else { Severity::Warning };
                let finding =
                    not_verified(&name, "is an archive within an archive or a git tree, where it cannot be opened");
                let help = "Unpack or check out what holds it and verify that folder, or pin it in a checksum list.";
                self.findings.push(finding.severity(severity).help(help));
            }
            Item::Archive { .. } | Item::Manifest { .. } | Item::Link => {}
        }
    }

    fn report_links_that_leave(&mut self, covered: &[PathBuf]) {
        for (name, destination) in std::mem::take(&mut self.links) {
            let what = match destination {
                Some(destination) if covered.iter().any(|root| is_searched(root, &destination)) => continue,
                Some(_) => "is a link to something outside this run, and is not followed",
                None => "is a link that leads nowhere, or out of the git tree",
            };
            self.findings.push(not_verified(&name, what).help("Name what it leads to as a target too, or remove it."));
        }
    }
}

fn not_verified(name: &str, what: &str) -> Finding {
    Finding::new(Code::EvidenceNotVerified, format!("{} {what}", quote(name))).in_file(name)
}

/// Whether the search of `root` comes to `path`. It enters neither `.git` nor a folder that the path rule refuses.
fn is_searched(root: &Path, path: &Path) -> bool {
    let Ok(below) = path.strip_prefix(root) else { return false };
    below.iter().all(|part| part != ".git" && part.to_str().is_some_and(|name| SafePath::found(name).is_ok()))
}
