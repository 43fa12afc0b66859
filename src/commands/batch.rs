//! Many targets: which they are, which belong to a shard, and their verification in order.

use std::path::{Component, Path, PathBuf};

use serde_json::json;

use super::archive_report;
use crate::model::{Clean, Code, Finding, Item, JsonForm, Outcome, Plan, Rejection, Report, Site, quote};
use crate::pipeline::detect;
use crate::pipeline::discover::{self, Discovered};
use crate::pipeline::request::Request;
use crate::source::{Root, Target};
use crate::util::digest::Digest;
use crate::util::parallel::{self, Slots};

#[derive(Clone, Copy)]
pub struct Shard {
    /// From 1.
    pub number: usize,
    pub of: usize,
}

struct Job {
    /// As the caller would type it.
    path: PathBuf,
    /// The same on every machine, wherever the folders are mounted.
    key: String,
    /// Absent if it is opened by its path.
    found: Option<(Root, Discovered)>,
}

pub struct Batch {
    jobs: Vec<Job>,
    pub plan: Plan,
    pub trouble: Vec<Finding>,
}

impl Batch {
    pub fn new(paths: &[PathBuf], recursive: bool, shard: Option<Shard>, request: &Request) -> Self {
        let (mut jobs, mut trouble) = (Vec::new(), Vec::new());
        for path in paths {
            let key = |below: &str| {
                if paths.len() > 1 || below.is_empty() {
                    format!("{}/{below}", tidy(path).display())
                } else {
                    below.to_owned()
                }
            };
            // A faulty archive is one rejected target, not a place to search.
            let opened = recursive.then(|| crate::pipeline::open(path, request).ok()).flatten();
            let searched = opened.filter(|target| {
                target.file.is_none()
                    && !target.findings.iter().any(Finding::is_error)
                    && crate::pipeline::branch::at(target, path, request).is_none()
            });
            let Some(Target { root, .. }) = searched else {
                jobs.push(Job { path: path.clone(), key: key(""), found: None });
                continue;
            };
            let found = discover::beneath(
                &root,
                Some(path.as_path()).filter(|path| request.revision.is_none() && path.is_dir()),
                request,
            );
            let nothing = || {
                Finding::new(
                    Code::BundleNotFound,
                    format!("there is no bundle beneath {}", quote(&Clean::typed_path(path))),
                )
            };
            trouble.extend(found.is_empty().then(nothing));
            jobs.extend(found.into_iter().map(|found| {
                let below = found.path();
                Job {
                    path: tidy(&path.join(below.as_str())),
                    key: key(&below.to_string()),
                    found: Some((root.clone(), found)).filter(|(_, found)| !found.is_archive),
                }
            }));
        }
        let mut members: Vec<_> =
            jobs.iter().map(|job| (job.key.clone(), shard.and_then(|_| job.manifest_digest(request)))).collect();
        members.sort_by(|a, b| a.0.cmp(&b.0));
        let Shard { number, of } = shard.unwrap_or(Shard { number: 1, of: 1 });
        // By name, so that adding a bundle moves no other to another shard.
        let part = |job: &Job| {
            Digest::sha256(job.key.as_bytes())
                .hex()
                .get(..8)
                .and_then(|hex| usize::from_str_radix(hex, 16).ok())
                .unwrap_or_default()
                % of
        };
        jobs.retain(|job| of == 1 || part(job) + 1 == number);
        let digest = |value: serde_json::Value| Digest::sha256(value.to_string().as_bytes()).hex();
        let plan = Plan {
            shard: number,
            shards: of,
            bundles: jobs.len(),
            total: members.len(),
            set: digest(json!(members)),
            terms: digest(request.terms()),
        };
        Self { jobs, plan, trouble }
    }

    /// The items in order, a few at a time. Where there are many, each thread takes whole bundles.
    pub fn rounds<'a>(
        &'a self,
        archive_report: bool,
        here: &'a Path,
        request: &'a Request,
    ) -> impl Iterator<Item = Vec<Item>> + 'a {
        let side_by_side = self.jobs.len() >= request.jobs.saturating_mul(16);
        let (threads, each) =
            if side_by_side { (request.jobs, Request { jobs: 1, ..request.clone() }) } else { (1, request.clone()) };
        self.jobs.chunks(if side_by_side { threads * 16 } else { 1 }).map(move |round| {
            let items = Slots::new(round.len());
            parallel::for_each(
                round.len(),
                threads,
                || (),
                |(), at| round.get(at).into_iter().for_each(|job| items.set(at, job.item(archive_report, here, &each))),
            );
            items.into_values().flatten().collect()
        })
    }
}

/// Sanitizes an outcome, as a verification or as an archive report.
pub fn present(outcome: Outcome, archive_report: bool) -> (Report, JsonForm) {
    if !archive_report {
        return (Report::new(outcome), JsonForm::Verification);
    }
    let (report, summary) = archive_report::build(outcome);
    (report, JsonForm::ArchiveReport(summary))
}

/// Without `.` parts.
fn tidy(path: &Path) -> PathBuf {
    let tidied: PathBuf = path.components().filter(|part| *part != Component::CurDir).collect();
    if tidied.as_os_str().is_empty() { ".".into() } else { tidied }
}

impl Job {
    fn open(&self, request: &Request) -> Result<Target, Rejection> {
        match &self.found {
            None => crate::pipeline::open(&self.path, request),
            Some((_, Discovered { fault: Some(fault), .. })) => {
                Err(crate::pipeline::open::unreachable_target(&self.path, fault))
            }
            Some((root, found)) => Ok(found.target(root)),
        }
    }

    /// To open an archive is to read all of it, so one is known by its name alone.
    fn manifest_digest(&self, request: &Request) -> Option<Digest> {
        let target = (self.found.is_some()
            || self.path.is_dir()
            || self.path.extension().is_some_and(|ending| ending == "json"))
        .then(|| self.open(request).ok())??;
        let (_, manifest) = detect::manifest(&target, request).ok()?;
        target.root.read(&manifest).ok().map(|bytes| Digest::sha256(&bytes))
    }

    fn item(&self, archive_report: bool, here: &Path, request: &Request) -> Item {
        let opened = self.open(request);
        let names_file = opened.as_ref().is_ok_and(|target| target.file.is_some());
        let outcome = opened.map_or_else(
            |refusal| crate::pipeline::apply_waivers(*refusal, request),
            |target| crate::pipeline::verify_target(&target, &self.path, request),
        );
        let (report, json) = present(outcome, archive_report);
        Item { target: Clean::typed_path(&self.path), site: self.site(names_file, here), report, json }
    }

    /// A target outside the working folder is in no checkout, so its paths stay relative to itself.
    fn site(&self, names_file: bool, here: &Path) -> Site {
        let archive = self.path.ancestors().find(|path| path.is_file()).filter(|_| !names_file);
        let path = archive.unwrap_or(if names_file { self.path.parent().unwrap_or(here) } else { &self.path });
        let outside = || Path::new(archive.and_then(Path::file_name).unwrap_or_default());
        let relative = if path.is_absolute() { path.strip_prefix(here).unwrap_or_else(|_| outside()) } else { path };
        let parts: Vec<_> = relative
            .components()
            .filter(|part| *part != Component::CurDir)
            .map(|part| part.as_os_str().to_string_lossy())
            .collect();
        if archive.is_some() {
            Site::File(Clean::new(parts.join("/")))
        } else {
            Site::Folder(Clean::new(parts.join("/")))
        }
    }
}
