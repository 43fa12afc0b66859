//! `verify-artifact`: whether a downloaded file is the one that its publisher signed.
//!
//! A file is authentic if chains lead from it to enough trusted signers. A chain is a signature on the file itself, an
//! attestation that has it as a subject, or either of those on a list that has its digest.

mod advice;
mod chains;
mod compare;
mod exempt;
mod file;
mod folder;
mod judged;
mod list;
mod name;
mod named;
mod renamed;
mod report;
mod ways;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use self::file::Download;
use self::folder::{Folder, root_at};
use self::judged::Judged;
use self::named::Named;
use self::report::Report;
use crate::gather::{Evidence, Gatherer};
use crate::model::{Clean, Code, Finding, quote};
use crate::read::paths;
use crate::source::{Kind, Member, ReadError, Root, SafePath, host};
use crate::util::digest::{Algorithm, Digest};
use crate::util::limits;
use crate::util::parallel::{self, Slots};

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
        [Artifact::Path(path)] if path.is_dir() => {
            Err("--name is the name of one file. Give that file, and not its folder")
        }
        [_] => Ok(()),
        _ => Err("--name is the name of one file. Verify each renamed file in a run of its own"),
    }
}

/// `published` is the name of the one artifact. `signatures` and `checksums` are the files that the caller named.
pub fn gather(
    artifacts: &[Artifact],
    published: Option<&str>,
    signatures: &[PathBuf],
    checksums: &[PathBuf],
    gatherer: &Gatherer<'_>,
) -> Evidence {
    let mut report = Report::new(gatherer);
    if let Some(name) = published {
        if let Err(why) = check_name(name, artifacts) {
            return Evidence::stopped(Finding::new(Code::OptionNotApplicable, why));
        }
        report.notes.ledger.skipped(format!("the file's own name: --name gives {} in its place", quote(name)));
    }
    let named = Named::load(signatures, checksums, gatherer, &mut report.notes);
    let mut folders = HashMap::new();
    for artifact in artifacts {
        let result = match artifact {
            Artifact::Digest(digest) => {
                let download = Download { published, ..Download::of_digest(digest) };
                report.add(chains::judge(&download, &[], &named, gatherer));
                Ok(())
            }
            Artifact::Path(path) if path.is_dir() => verify_tree(path, &named, gatherer, &mut report),
            Artifact::Path(path) => verify_file(path, published, &mut folders, &named, gatherer, &mut report),
        };
        if let (Err(error), Artifact::Path(path)) = (result, artifact) {
            let name = Clean::typed_path(path).reopen();
            report.add(Judged::refused(&name, paths::ENTRY.refuse(&name, &error)));
        }
    }
    report.close()
}

/// The folder that a typed path lies in, and its last part.
fn split(path: &Path) -> Result<(&Path, SafePath), ReadError> {
    let name = path.file_name().ok_or(ReadError::Missing)?.to_str().and_then(|name| SafePath::found(name).ok());
    let never = || ReadError::Unreadable("a .env file and a name that is not UTF-8 are never opened".into());
    Ok((path.parent().unwrap_or(Path::new("")), name.ok_or_else(never)?))
}

/// A link that the caller typed is followed, but what speaks of the file is looked for beside the link.
fn verify_file<'p>(
    path: &Path,
    published: Option<&str>,
    folders: &mut HashMap<PathBuf, Folder<'p>>,
    named: &Named<'p>,
    gatherer: &'p Gatherer<'_>,
    report: &mut Report<'_>,
) -> Result<(), ReadError> {
    let (parent, name) = split(path)?;
    let real = host::real_path(path).ok_or(ReadError::Missing)?;
    let (real_parent, real_name) = split(&real)?;
    let real_root = root_at(real_parent)?;
    if !folders.contains_key(parent) {
        let folder = Folder::at(parent, gatherer, &mut report.notes)?.with_lists(gatherer, &mut report.notes);
        folders.insert(parent.to_owned(), folder);
    }
    if let Some(folder) = folders.get(parent) {
        let download = Download { published, ..Download::of_file(folder, name.as_str(), &real_root, real_name) };
        report.add(chains::judge(&download, &[folder], named, gatherer));
    }
    Ok(())
}

fn verify_tree(
    path: &Path,
    named: &Named<'_>,
    gatherer: &Gatherer<'_>,
    report: &mut Report<'_>,
) -> Result<(), ReadError> {
    let before = report.artifact_count();
    verify_folder(root_at(path)?, path, &[], named, gatherer, report)?;
    if report.artifact_count() == before {
        let name = Clean::typed_path(path).reopen();
        let message = format!("nothing was verified: {} holds no file but lists, signatures and keys", quote(&name));
        report.add(Judged::refused(&name, Finding::new(Code::ArtifactNotCovered, message)));
    }
    Ok(())
}

/// `above` are the folders from the typed one down to this one's parent. Their lists may cover the files here.
fn verify_folder(
    root: Root,
    path: &Path,
    above: &[&Folder<'_>],
    named: &Named<'_>,
    gatherer: &Gatherer<'_>,
    report: &mut Report<'_>,
) -> Result<(), ReadError> {
    limits::NESTING.check(above.len())?;
    let folder = Folder::open(root, path, gatherer, &mut report.notes)?.with_lists(gatherer, &mut report.notes);
    limits::ENTRIES.check(report.artifact_count() + folder.members.len())?;
    let folders = [above, &[&folder]].concat();
    let (subfolders, files): (Vec<_>, Vec<_>) = folder.members.iter().partition(|member| member.kind == Kind::Folder);

    let results = Slots::new(files.len());
    let work = |(): &mut (), number: usize| {
        if let Some(member) = files.get(number) {
            results.set(number, judge_member(member, &folder, &folders, named, gatherer));
        }
    };
    parallel::for_each(files.len(), gatherer.reader.jobs, || (), work);
    for (member, judged) in files.iter().zip(results.into_values()) {
        let never_reached = || refused(&folder, member, &ReadError::Unreadable("it was never reached".into()));
        report.add(judged.unwrap_or_else(never_reached));
    }

    for member in subfolders {
        let result = openable(member).and_then(|name| {
            verify_folder(folder.root.enter(&name), &path.join(&member.name), &folders, named, gatherer, report)
        });
        if let Err(error) = result {
            report.add(refused(&folder, member, &error));
        }
    }
    Ok(())
}

fn judge_member(
    member: &Member,
    folder: &Folder<'_>,
    folders: &[&Folder<'_>],
    named: &Named<'_>,
    gatherer: &Gatherer<'_>,
) -> Judged {
    let name = match openable(member) {
        Ok(_) if member.kind != Kind::File => return refused(folder, member, &member.kind.not_a_file()),
        Ok(name) => name,
        Err(error) => return refused(folder, member, &error),
    };
    let exempt_as = exempt::role_of(&name, folder, gatherer);
    let download = Download { exempt_as, ..Download::of_file(folder, &member.name, &folder.root, name) };
    chains::judge(&download, folders, named, gatherer)
}

fn openable(member: &Member) -> Result<SafePath, ReadError> {
    let name = SafePath::found(&member.name).ok().filter(|_| member.exact);
    name.ok_or_else(|| ReadError::Unreadable("a .env file and a name that is not UTF-8 are never opened".into()))
}

fn refused(folder: &Folder<'_>, member: &Member, error: &ReadError) -> Judged {
    let path = folder.shown(&member.name);
    Judged::refused(&path, paths::ENTRY.refuse(&path, error))
}
