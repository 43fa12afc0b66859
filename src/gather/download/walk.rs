//! Goes through what the caller named, and has each file judged in its scope.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Component, Path, PathBuf};

use super::complete::Complete;
use super::file::{Content, Download};
use super::folder::{Folder, root_at};
use super::judged::{Judged, Seen};
use super::named::Named;
use super::report::Report;
use super::terms::{Scope, Terms};
use super::{advice, attested, chains, exempt, images};
use crate::gather::{Document, Gatherer, documents, image};
use crate::model::{Clean, Code, Finding, quote};
use crate::read::paths;
use crate::source::{Kind, Member, ReadError, Root, SafePath, Target, host};
use crate::util::digest::Digest;
use crate::util::limits;
use crate::util::parallel::{self, Slots};
use crate::util::pattern::Pattern;

pub const NAME_OF_FOLDER: &str = "--name is the name of one file. Give that file, and not its folder";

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
        let own_path = own_path_of(&folder.path.join(name.as_str()));
        let seen = self.in_scope(&own_path, |scope| {
            let download = Download::of_file(folder, name.as_str(), &real_root, real_name, scope);
            self.judge(Download { published: self.terms.published, ..download }, &own_path, &[folder])
        });
        report.add(self.with_missed_scope(seen, parent, name.as_str()));
        Ok(())
    }

    pub fn tree(&self, path: &Path, report: &mut Report<'_>) -> Result<(), ReadError> {
        let before = report.tally();
        self.folder(root_at(path)?, path, "", &[], &HashSet::new(), report)?;
        report.require_a_file(before, &format!("in {}", quote(&Clean::typed_path(path))));
        Ok(())
    }

    /// `above` are the folders from the typed one down to this one's parent. Their lists may cover the files here. `below` is
    /// the way from the typed one to here, with a `/` after each part. `taken` are the paths of the files that belong to
    /// an image above.
    fn folder(
        &self,
        root: Root,
        path: &Path,
        below: &str,
        above: &[&Folder<'_>],
        taken: &HashSet<String>,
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
        let of_image = self.layout(&folder, below, &folders, report);
        if above.is_empty() && of_image.is_none() && self.terms.published.is_some() {
            report.notes.findings.push(Finding::new(Code::OptionNotApplicable, NAME_OF_FOLDER));
        }
        let taken = of_image.as_ref().unwrap_or(taken);
        let is_free = |member: &&Member| taken.is_empty() || !taken.contains(&format!("{below}{}", member.name));
        let (free, parts): (Vec<_>, Vec<_>) = folder.members.iter().partition(is_free);
        for part in parts.into_iter().filter(|part| part.kind == Kind::File) {
            let scope = self.terms.scope_of(&format!("{below}{}", part.name));
            let Some((scope, name)) = scope.zip(openable(part).ok()) else { continue };
            let download = Download::of_file(&folder, &part.name, &folder.root, name, scope);
            let download = Download { is_in_named_folder: true, ..download };
            if let Some(judged) = chains::contradicted(&download, &folders, self.named, self.gatherer) {
                report.add(self.finish(judged, scope));
            }
        }
        let (subfolders, files): (Vec<_>, Vec<_>) = free.into_iter().partition(|member| member.kind == Kind::Folder);
        let top = folders.first().map_or(path, |top| &top.path);

        // The folder was counted as one thing until now.
        self.gatherer.reader.progress.downloads_met.add((files.len() + subfolders.len()).saturating_sub(1));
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
            let own_path = format!("{below}{}", member.name);
            report.add(self.with_missed_scope(seen.unwrap_or_else(never_reached), top, &own_path));
        }

        for member in subfolders {
            let below = format!("{below}{}/", member.name);
            let result = openable(member).and_then(|name| {
                self.folder(folder.root.enter(&name), &path.join(&member.name), &below, &folders, taken, report)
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

    /// Judges the folder's images, if it is a layout, and gives the paths of their files. Like a tar, it is first only
    /// files: it stays so if a chain leads to its index, or if the caller leaves it out.
    fn layout(
        &self,
        folder: &Folder<'_>,
        below: &str,
        folders: &[&Folder<'_>],
        report: &mut Report<'_>,
    ) -> Option<HashSet<String>> {
        let start = image::entry_point(&folder.root, &self.gatherer.reader)?;
        // With its last `/`, the path is in a scope that names either the folder or all that it holds.
        let own_path = if below.is_empty() { format!("{}/", own_path_of(&folder.path)) } else { below.to_owned() };
        let scope = self.terms.scope_of(&own_path).filter(|scope| scope.is_chosen && !self.is_ignored(&own_path))?;
        let wanted = self.terms.published.filter(|_| below.is_empty());
        let index = Download::of_file(folder, start, &folder.root, SafePath::fixed(start), scope);
        let as_file =
            chains::judge(&Download { is_in_named_folder: true, ..index }, folders, self.named, self.gatherer);
        if as_file.is_read && !images::is_unclaimed(&as_file, self.named) {
            return None;
        }
        let shown = Clean::typed_path(&folder.path).reopen();
        let (target, path) = (&Target::of(folder.root.clone()), if shown.is_empty() { "." } else { &shown });
        let place = images::Place { target, start, path, wanted, scope, folders, tar: None, is_ignored: &|_| false };
        let (rows, parts) = self.images(&place, &as_file);
        report.add(self.with_missed_scope(rows, &folders.first()?.path, below));
        Some(parts.iter().map(|part| format!("{below}{part}")).collect())
    }

    /// Nothing, unless the file is an archive of images.
    fn tar(&self, download: &Download<'_>, own_path: &str, folders: &[&Folder<'_>], as_file: &Judged) -> Option<Seen> {
        let Content::File { name, root, file, .. } = &download.content else { return None };
        let target = &Target::open(&root.disk_path(file)?, &self.gatherer.reader.allowance).ok()?;
        let start = target.file.is_none().then(|| image::entry_point(&target.root, &self.gatherer.reader))??;
        // Under the name that the caller gave, a list that has the tar's own name would not be heard.
        if download.published.is_some() && !images::stands_alone(download, folders, self.named) {
            let own = Download::of_file(folders.last()?, name, root, file.clone(), download.scope);
            let own = chains::judge(&own, folders, self.named, self.gatherer);
            if !images::is_unnamed(as_file, self.named) || !images::is_unnamed(&own, self.named) {
                return None;
            }
        }
        let (path, wanted, scope) = (&download.path, download.published, download.scope);
        let is_ignored = &|inside: &str| self.is_ignored(&format!("{own_path}/{inside}"));
        let place = images::Place { target, start, path, wanted, scope, folders, tar: Some(name), is_ignored };
        Some(self.images(&place, as_file).0)
    }

    /// `as_file` is what became of the tar or the index as a file.
    fn images(&self, place: &images::Place<'_>, as_file: &Judged) -> (Seen, BTreeSet<String>) {
        let (mut rows, parts) = images::judge(place, self.terms, self.named, self.gatherer);
        for judged in &mut rows {
            judged.named_signatures.extend(as_file.named_signatures.iter().cloned());
            judged.statements.extend(as_file.statements.iter().cloned());
            attested::judge(judged, place.scope, self.terms, self.gatherer);
            advice::add_scope(judged, place.scope, self.terms);
        }
        (Seen::Images(rows), parts)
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
        self.gatherer.ignore.names_path(own_path)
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
        let patterns: BTreeSet<_> = self.documents(own_path).map(|pattern| pattern.as_str().to_owned()).collect();
        if download.is_in_named_folder {
            download.exempt_as =
                self.named.role_of(&folder.path.join(name)).or_else(|| exempt::role_of(file, folder, self.gatherer));
        }
        let is_called_so = images::is_name_of_tar(name) || download.published.is_some();
        let may_be_image = is_called_so && patterns.is_empty() && download.exempt_as.is_none();
        let stands_alone = may_be_image && images::stands_alone(&download, folders, self.named);
        if stands_alone && let Some(images) = self.tar(&download, own_path, folders, &Judged::default()) {
            return images;
        }
        let mut judged = chains::judge(&download, folders, self.named, self.gatherer);
        if may_be_image
            && !stands_alone
            && images::is_unclaimed(&judged, self.named)
            && let Some(images) = self.tar(&download, own_path, folders, &judged)
        {
            return images;
        }
        if !patterns.is_empty() {
            let text = documents::text_of(documents::bytes_of(root, file, judged.row.sha256.as_ref(), self.gatherer));
            let (path, scope) = (download.path.clone(), Some(download.scope.number));
            judged.document = Some(Document { id: Some(path.clone()), path, scope, patterns, text });
        }
        self.finish(judged, download.scope)
    }

    fn finish(&self, mut judged: Judged, scope: &Scope) -> Seen {
        attested::judge(&mut judged, scope, self.terms, self.gatherer);
        advice::add_scope(&mut judged, scope, self.terms);
        judged.into()
    }

    /// A path is matched as it was typed. So a caller who names `intake/acme/app`, or the folder `acme`, misses the scope
    /// `acme/*` and its gates, and is told. `rest` is the path from `folder`.
    fn with_missed_scope(&self, mut seen: Seen, folder: &Path, rest: &str) -> Seen {
        let rows = match &mut seen {
            Seen::Judged(judged) => std::slice::from_mut(&mut **judged),
            Seen::Images(rows) => rows,
            Seen::Ignored(_) | Seen::LeftOut(_) => &mut [],
        };
        let is_in_none = |judged: &&mut Judged| judged.row.scope.is_none() && judged.exempt_as.is_none();
        for judged in rows.iter_mut().filter(|_| self.terms.scopes.len() > 1).filter(is_in_none) {
            let real = host::real_path(&Path::new(".").join(folder)).unwrap_or_else(|| folder.to_owned());
            let above = format!("{}/", own_path_of(&real));
            let mut paths =
                above.rmatch_indices('/').filter_map(|(at, _)| Some(format!("{}{rest}", above.get(at + 1..)?)));
            let missed = paths.find_map(|path| Some((self.terms.scope_of(&path)?.name.as_ref()?, path)));
            judged.findings.extend(missed.map(|(scope, path)| advice::missed_scope(&judged.row.path, scope, &path)));
        }
        seen
    }
}

/// The path that decides a scope. `acme/../curl/x` is no file of `acme`.
fn own_path_of(typed: &Path) -> String {
    let mut path = PathBuf::new();
    for part in typed.components() {
        if part == Component::ParentDir && path.file_name().is_some() {
            path.pop();
        } else {
            path.push(part);
        }
    }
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
