//! `verify-artifact`: whether a downloaded file is the one that its publisher signed.
//!
//! A file is authentic if chains lead from it to enough trusted signers. A chain is a signature on the file itself, an
//! attestation that has it as a subject, or either of those on a list that has its digest. A list may in turn be
//! pinned by a list.

mod advice;
mod attested;
mod chains;
mod clear_signed;
mod compare;
mod complete;
mod exempt;
mod file;
mod folder;
mod images;
mod index;
mod judged;
mod list;
mod name;
mod named;
mod renamed;
mod report;
mod shelf;
mod steps;
mod tally;
mod terms;
mod walk;
mod ways;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;

use self::complete::Complete;
use self::judged::Judged;
use self::named::Named;
use self::report::Report;
pub use self::terms::{Scope, Terms};
use self::walk::Walk;
use crate::gather::{Evidence, Gatherer, image};
use crate::model::{Clean, Code, Finding, quote};
use crate::read::{Reader, paths};
use crate::util::digest::{Algorithm, Digest};

#[derive(Clone, Debug)]
pub enum Artifact {
    /// A file, or a folder of them.
    Path(PathBuf),
    Digest(Digest),
}

impl Artifact {
    pub const DIGEST_FORMS: &str = "expected sha256: with 64 hex digits, or sha512: with 128";

    /// Nothing, unless the text is a digest of an algorithm that is not weak.
    pub fn of_digest(text: &str) -> Option<Self> {
        let (name, hex) = text.split_once(':')?;
        let algorithm = Algorithm::named(name).filter(|algorithm| !algorithm.is_weak())?;
        Digest::parse(algorithm, hex.trim()).map(Self::Digest)
    }
}

/// Fails, with the reason, unless `name` can be the published name of these artifacts.
pub fn check_name(name: &str, artifacts: &[Artifact]) -> Result<(), &'static str> {
    if matches!(name.rsplit(['/', '\\']).next(), Some("" | "." | "..")) {
        return Err("--name must end in the name of a file, such as app-1.0.0.tar.gz");
    }
    match artifacts {
        [Artifact::Path(path)] if path.is_dir() && !is_image(path) => Err(walk::NAME_OF_FOLDER),
        [_] => Ok(()),
        _ => Err("--name is the name of one file. Verify each renamed file in a run of its own"),
    }
}

fn is_image(folder: &Path) -> bool {
    folder::root_at(folder).is_ok_and(|root| image::entry_point(&root, &Reader::on_all_cores()).is_some())
}

pub fn gather(artifacts: &[Artifact], terms: &Terms<'_>, gatherer: &Gatherer<'_>) -> Evidence {
    let mut report = Report::new(gatherer, terms.has_scoped_trust);
    if let Some(Err(why)) = terms.published.map(|name| check_name(name, artifacts)) {
        return Evidence::stopped(Finding::new(Code::OptionNotApplicable, why));
    }
    gatherer.reader.progress.downloads_met.add(artifacts.len());
    let typed = artifacts.iter().filter_map(|artifact| match artifact {
        Artifact::Path(path) => Some(path.as_path()),
        Artifact::Digest(_) => None,
    });
    let named = Named::load(terms, gatherer, &mut report.notes).with_repositories(typed, gatherer, &mut report.notes);
    let (walk, mut folders) = (Walk { terms, named: &named, gatherer }, HashMap::new());
    for artifact in artifacts {
        let path = match artifact {
            Artifact::Path(path) => path,
            Artifact::Digest(digest) => {
                walk.digest(digest, &mut report);
                continue;
            }
        };
        if let Err(error) =
            if path.is_dir() { walk.tree(path, &mut report) } else { walk.file(path, &mut folders, &mut report) }
        {
            let name = Clean::typed_path(path).reopen();
            report.add(Judged::refused(&name, paths::ENTRY.refuse(&name, &error)));
        }
    }
    if let Some(complete) = Complete::of(terms, &named, gatherer) {
        complete.close(folders.values().collect(), &mut report.notes);
    }
    if !named.has_met_image.load(Ordering::Relaxed) {
        if let Some(name) = terms.published {
            report.notes.ledger.skipped(format!("the file's own name: --name gives {} in its place", quote(name)));
        }
        if named.of_images.has_signed() {
            let message = "--signature names the signature of an image, and no image was opened";
            report.notes.findings.push(Finding::new(Code::OptionNotApplicable, message));
        }
    }
    report.close(&terms.scopes)
}
