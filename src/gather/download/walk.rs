//! Goes through what the caller named, and has each file judged in its scope.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::complete::Complete;
use super::file::{Content, Download};
use super::folder::{Folder, root_at};
use super::judged::{Judged, Seen};
use super::named::Named;
use super::report::Report;
use super::terms::{Scope, Terms};
use super::{attested, chains, exempt};
use crate::gather::{Document, Gatherer, documents};
use crate::model::{Clean, quote};
use crate::read::paths;
use crate::source::{Kind, Member, ReadError, Root, SafePath, host};
use crate::util::digest::Digest;
use crate::util::limits;
use crate::util::parallel::{self, Slots};
use crate::util::pattern::Pattern;

pub struct Walk<'p> {
    pub terms: &'p Terms<'p>,
    pub named: &'p Named<'p>,
    pub gatherer: &'p Gatherer<'p>,
}

impl<'p> Walk<'p> {
    /// It lies nowhere, so only the name that the caller gives it can put it into a scope.
    pub fn digest(&self, digest: &Digest, report: &mut Report<'_>) {
        let published = self.terms.published;
        report.add(self.in_scope(published.unwrap_or_default(), |scope| {
            let download = Download { published, ..Download::of_digest(digest, scope) };
            self.finish(chains::judge(&download, &[], self.named, self.gatherer), scope)
        }));
    }

    /// A link that the caller typed is followed, but what speaks of the file is looked for beside the link.
    pub fn file(
        &self,
        path: &Path,
        folders: &mut HashMap<PathBuf, Folder<'p>>,
        report: &mut Report<'_>,
    ) -> Result<(), ReadError> {
        let (parent, name) = split(path)?;
        let real = host::real_path(path).ok_or(ReadError::Missing)?;
        let (real_parent, real_name) = split(&real)?;
        let real_root = root_at(real_parent)?;
        if !folders.contains_key(parent) {
            let folder =
                Folder::at(parent, self.gatherer, &mut report.notes)?.with_lists(self.gatherer, &mut report.notes);
            folders.insert(parent.to_owned(), folder);
        }
        let Some(folder) = folders.get(parent) else { return Ok(()) };
        let own_path = with_slashes(&folder.path.join(name.as_str()));
        report.add(self.in_scope(&own_path, |scope| {
            let download = Download::of_file(folder, name.as_str(), &real_root, real_name, scope);
            self.judge(Download { published: self.terms.published, ..download }, &own_path, &[folder])
        }));
        Ok(())
    }

    pub fn tree(&self, path: &Path, report: &mut Report<'_>) -> Result<(), ReadError> {
        let before = report.tally();
        self.folder(root_at(path)?, path, "", &[], report)?;
        report.require_a_file(before, &format!("in {}", quote(&Clean::typed_path(path))));
        Ok(())
    }

    /// `above` are the folders from the typed one down to this one's parent. Their lists may cover the files here. `below` is
    /// the way from the typed one to here, with a `/` after each part.
    fn folder(
        &self,
        root: Root,
        path: &Path,
        below: &str,
        above: &[&Folder<'_>],
        report: &mut Report<'_>,
    ) -> Result<(), ReadError> {
        limits::NESTING.check(above.len())?;
        let folder =
            Folder::open(root, path, self.gatherer, &mut report.notes)?.with_lists(self.gatherer, &mut report.notes);
        limits::ENTRIES.check(report.artifact_count() + report.passed_over() + folder.members.len())?;
        let folders = [above, &[&folder]].concat();
        if let Some(complete) = Complete::of(self.terms, self.named, self.gatherer) {
            complete.folder(&folders, below, true);
        }
        let (subfolders, files): (Vec<_>, Vec<_>) =
            folder.members.iter().partition(|member| member.kind == Kind::Folder);

        // The folder was counted as one thing until now.
        self.gatherer.reader.progress.downloads_met.add(folder.members.len().saturating_sub(1));
        let results = Slots::new(files.len());
        let work = |(): &mut (), number: usize| {
            if let Some(member) = files.get(number) {
                let own_path = format!("{below}{}", member.name);
                results.set(
                    number,
                    self.in_scope(&own_path, |scope| self.member(member, &own_path, scope, &folder, &folders)),
                );
            }
        };
        parallel::for_each(files.len(), self.gatherer.reader.jobs, || (), work);
        for (member, seen) in files.iter().zip(results.into_values()) {
            let never_reached =
                || refused(&folder, member, &ReadError::Unreadable("it was never reached".into())).into();
            report.add(seen.unwrap_or_else(never_reached));
        }

        for member in subfolders {
            let below = format!("{below}{}/", member.name);
            let result = openable(member).and_then(|name| {
                self.folder(folder.root.enter(&name), &path.join(&member.name), &below, &folders, report)
            });
            match result {
                Err(_) if self.is_ignored(below.trim_end_matches('/')) => {
                    report.add(Seen::Ignored(folder.shown(&member.name)))
                }
                Err(error) => report.add(refused(&folder, member, &error)),
                Ok(()) => {}
            }
        }
        Ok(())
    }

    fn member(
        &self,
        member: &Member,
        own_path: &str,
        scope: &Scope,
        folder: &Folder<'_>,
        folders: &[&Folder<'_>],
    ) -> Seen {
        let name = match openable(member) {
            Ok(name) => name,
            Err(_) if self.is_ignored(own_path) => return Seen::Ignored(folder.shown(&member.name)),
            Err(error) => return self.finish(refused(folder, member, &error), scope),
        };
        let download =
            Download { is_in_named_folder: true, ..Download::of_file(folder, &member.name, &folder.root, name, scope) };
        if member.kind != Kind::File && !self.is_passed_over(&download, own_path, folders) {
            return self.finish(refused(folder, member, &member.kind.not_a_file()), scope);
        }
        self.judge(download, own_path, folders)
    }

    /// `own_path` is from the folder that the caller named, or as the caller typed it.
    fn in_scope(&self, own_path: &str, judge: impl FnOnce(&'p Scope) -> Seen) -> Seen {
        let seen = match self.terms.scope_of(own_path) {
            Some(scope) if scope.is_chosen => judge(scope),
            other => Seen::LeftOut(other.and_then(|scope| scope.name.clone())),
        };
        self.gatherer.reader.progress.downloads_done.add(1);
        seen
    }

    fn is_ignored(&self, own_path: &str) -> bool {
        self.gatherer.ignore.iter().any(|pattern| pattern.names_path(own_path))
    }

    /// A pattern does not excuse a file from what its publisher says of it, or from a rule on its content.
    fn is_passed_over(&self, download: &Download<'_>, own_path: &str, folders: &[&Folder<'_>]) -> bool {
        self.is_ignored(own_path)
            && self.documents(own_path).next().is_none()
            && !chains::is_listed(download, folders, self.named, self.gatherer)
    }

    fn documents(&self, own_path: &str) -> impl Iterator<Item = &Pattern> {
        self.gatherer
            .documents
            .iter()
            .filter(move |rule| rule.path.names_path(own_path) && (rule.reaches)(own_path))
            .map(|rule| rule.path)
    }

    fn judge(&self, mut download: Download<'_>, own_path: &str, folders: &[&Folder<'_>]) -> Seen {
        if self.is_passed_over(&download, own_path, folders) {
            return Seen::Ignored(download.path);
        }
        let Content::File { folder, name, root, file } = &download.content else { return Seen::Ignored(download.path) };
        let patterns: std::collections::BTreeSet<_> =
            self.documents(own_path).map(|pattern| pattern.as_str().to_owned()).collect();
        if download.is_in_named_folder {
            download.exempt_as =
                self.named.role_of(&folder.path.join(name)).or_else(|| exempt::role_of(file, folder, self.gatherer));
        }
        let mut judged = chains::judge(&download, folders, self.named, self.gatherer);
        if !patterns.is_empty() {
            let text = documents::text_of(documents::bytes_of(root, file, judged.row.sha256.as_ref(), self.gatherer));
            let (path, scope) = (download.path.clone(), Some(download.scope.number));
            judged.document = Some(Document { id: Some(path.clone()), path, scope, patterns, text });
        }
        self.finish(judged, download.scope)
    }

    fn finish(&self, mut judged: Judged, scope: &Scope) -> Seen {
        attested::judge(&mut judged, scope, self.terms, self.gatherer);
        judged.into()
    }
}

fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// The folder that a typed path lies in, and its last part.
fn split(path: &Path) -> Result<(&Path, SafePath), ReadError> {
    let name = path.file_name().ok_or(ReadError::Missing)?.to_str().and_then(|name| SafePath::found(name).ok());
    let never = || ReadError::Unreadable("a .env file and a name that is not UTF-8 are never opened".into());
    Ok((path.parent().unwrap_or(Path::new("")), name.ok_or_else(never)?))
}

fn openable(member: &Member) -> Result<SafePath, ReadError> {
    let name = SafePath::found(&member.name).ok().filter(|_| member.exact);
    name.ok_or_else(|| ReadError::Unreadable("a .env file and a name that is not UTF-8 are never opened".into()))
}

fn refused(folder: &Folder<'_>, member: &Member, error: &ReadError) -> Judged {
    let path = folder.shown(&member.name);
    Judged::refused(&path, paths::ENTRY.refuse(&path, error))
}
