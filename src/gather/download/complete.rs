//! `--complete`: no file may be absent that a trusted list names, or whose signature is there.
//!
//! A file is asked for in the scope that it would have, so only a list that this scope trusts can ask for it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use super::folder::{self, Folder, root_at};
use super::index::last_part;
use super::judged::Notes;
use super::list::List;
use super::name::Name;
use super::named::Named;
use super::steps::Steps;
use super::tally::{Absent, Tally};
use super::terms::{Scope, Terms};
use crate::formats::checksums::indexes::Lists;
use crate::formats::checksums::names::subject_of;
use crate::gather::Gatherer;
use crate::gather::signatures::Found;
use crate::model::{Check, Clean, Code, Finding, Place, quote};
use crate::trust::{Statement, names};
use crate::util::text::{count, folders_above};

/// Past this many absent files of one list, the others are only counted.
const MOST_NAMED: usize = 1_000;

#[derive(Clone, Copy)]
pub struct Complete<'a> {
    terms: &'a Terms<'a>,
    named: &'a Named<'a>,
    gatherer: &'a Gatherer<'a>,
    tally: &'a Tally,
}

/// Where a listed file would lie.
struct Expected {
    /// The path that decides its scope.
    own_path: String,
    shown: String,
}

impl<'a> Complete<'a> {
    /// Nothing, unless the check is asked for and can be made.
    pub fn of(terms: &'a Terms<'a>, named: &'a Named<'a>, gatherer: &'a Gatherer<'a>) -> Option<Self> {
        Some(Self { terms, named, gatherer, tally: named.tally.as_ref()? })
    }

    /// Notes what the last of these folders speaks of. `below` goes before a name to give the path that decides its scope.
    pub fn folder(self, folders: &[&Folder<'_>], below: &str, is_in_named_folder: bool) {
        let Some(folder) = folders.last() else { return };
        if folders.len() == 1 {
            *self.tally.lock().roots.entry(folder.path.clone()).or_default() |= is_in_named_folder;
        }
        let expected = |path: &str| {
            (!folder.has_file(path)).then(|| Expected { own_path: format!("{below}{path}"), shown: folder.shown(path) })
        };
        let ask = |list: &List| {
            let steps = |scope| Steps { is_in_named_folder, folders, ..self.steps(scope) };
            self.list(list, expected, |scope| steps(scope).may_be_trusted(list, Some(folder)));
        };
        folder.lists.iter().for_each(ask);
        self.each_index(folder, ask);
        // In a large folder, the lists that are named for one file have not been read with the others.
        for subject in folder.names.all().filter_map(subject_of).collect::<BTreeSet<_>>() {
            match folder.lists_of(subject, self.gatherer) {
                Ok(lists) => lists.iter().for_each(ask),
                Err(finding) => self.tally.lock().findings.push(*finding),
            }
        }
        for name in folder.names.all().filter(|name| names::is_signature_name(name)) {
            // The name of a signature that the caller gives says nothing, and `InRelease` stands in for `Release`.
            let is_accounted_for = self.named.role_of(&folder.path.join(name)).is_some()
                || (name == "Release.gpg" && folder.names.has("InRelease"));
            if !is_accounted_for && !self.is_ignored(&format!("{below}{name}")) {
                for found in folder.read_signatures(&[name], self.gatherer) {
                    self.signature(&found, name, folder, below);
                }
            }
        }
    }

    /// One index may be there in several compressions, of which a trusted one is enough to ask.
    fn each_index(self, folder: &Folder<'_>, mut ask: impl FnMut(&List)) {
        let mut asked = HashSet::new();
        for list in &folder.shelf.lists {
            let index = list.index.as_ref().map(Arc::as_ptr);
            if !asked.contains(&index) {
                ask(list);
            }
            if self.tally.lock().sought.contains_key(&list.path) {
                asked.insert(index);
            }
        }
    }

    fn steps(self, scope: &'a Scope) -> Steps<'a> {
        Steps { scope, is_in_named_folder: false, folders: &[], named: self.named, gatherer: self.gatherer }
    }

    fn is_ignored(self, own_path: &str) -> bool {
        self.gatherer.ignore.names_path(own_path)
    }

    fn chosen_scope(self, own_path: &str) -> Option<&'a Scope> {
        self.terms.scope_of(own_path).filter(|scope| scope.is_chosen)
    }

    /// `expected` gives nothing for a path that is there.
    fn list(self, list: &List, expected: impl Fn(&str) -> Option<Expected>, is_trusted: impl Fn(&'a Scope) -> bool) {
        if list.lists() == Some(Lists::Indexes) {
            return;
        }
        let mut known = HashMap::new();
        let mut trusts = |scope: &'a Scope| *known.entry(scope.number).or_insert_with(|| is_trusted(scope));
        let chosen = || self.terms.scopes.iter().filter(|scope| scope.is_chosen);
        if let Some(fault) = list.index.as_ref().and_then(|index| index.fault.as_ref()) {
            // Nobody can say which files it names, or in which scopes those would be.
            if chosen().any(&mut trusts) {
                self.tally.lock().findings.push(fault.clone());
            }
            return;
        }
        let (mut absent, mut is_trusted_anywhere) = (Vec::new(), None);
        for (line, path) in list.paths() {
            let Some(Expected { own_path, shown }) = expected(&path.replace('\\', "/")) else { continue };
            let Some(scope) = self.terms.scope_of(&own_path) else { continue };
            let mut is_wanted = scope.is_chosen && trusts(scope);
            // The caller's lists need not have the folders that would put their files into a scope.
            if list.is_apart && scope.name.is_none() && !trusts(scope) {
                is_wanted = *is_trusted_anywhere.get_or_insert_with(|| chosen().any(&mut trusts));
            }
            if is_wanted {
                absent.push(Absent { name: Name::of(path), shown, line: Some(line) });
            }
        }
        if !absent.is_empty() {
            self.tally.lock().sought.entry(list.path.clone()).or_default().extend(absent);
        }
    }

    /// Without its file a detached signature cannot be checked, so it does not matter who made it.
    fn signature(self, found: &Found<'_>, name: &str, folder: &Folder<'_>, below: &str) {
        let mut absent = Vec::new();
        let mut ask = |file: &str, known_as: &str, is_trusted: &dyn Fn(&Scope) -> bool| {
            let own_path = format!("{below}{file}");
            let is_renamed = self.terms.published.map(last_part) == Some(file);
            if !is_renamed && !self.is_ignored(&own_path) && self.chosen_scope(&own_path).is_some_and(is_trusted) {
                absent.push(Absent { name: Name::of(known_as), shown: folder.shown(file), line: None });
            }
        };
        let mut stems = name.match_indices('.').filter_map(|(at, _)| name.get(..at));
        let is_of_manifest = folder.has_manifest && name.starts_with("evidence-bundle.");
        // Only an attestation can be about a folder, which is then an image.
        let is_there = |stem: &str| folder.names.has(stem) || (found.file.has_statement() && folder.root.has(stem));
        let has_its_file = stems.any(|stem| is_there(stem) && is_signature_of(stem, name));
        let signed = names::signed_by(name).filter(|_| !is_of_manifest && !has_its_file);
        if found.file.has_statement() {
            let context = folder::context(self.gatherer);
            let mut trusted: HashMap<usize, HashSet<String>> = HashMap::new();
            for subject in found.file.all_subject_names() {
                // A subject that is no file's name stands for the file that the attestation is named for.
                let file = if is_file_name(subject) {
                    Some(last_part(subject))
                } else {
                    signed.filter(|name| name.contains('.'))
                };
                let Some(file) = file.filter(|file| !folder.names.has(file) && !folder.has_file(subject)) else {
                    continue;
                };
                let Some(scope) = self.chosen_scope(&format!("{below}{file}")) else { continue };
                let subjects = trusted.entry(scope.number).or_insert_with(|| {
                    let attested = found.file.attested(|_| true, &context, &scope.trust);
                    attested
                        .iter()
                        .flat_map(|(statement, _)| Statement::subject_names(statement))
                        .map(str::to_owned)
                        .collect()
                });
                ask(file, subject, &|_| subjects.contains(subject));
            }
        } else if let Some(signed) = signed.filter(|_| found.file.check_shape().is_ok() && !found.file.is_certificate())
        {
            ask(signed, signed, &|_| true);
        }
        if !absent.is_empty() {
            self.tally.lock().sought.entry(found.path.clone()).or_default().extend(absent);
        }
    }

    /// Adds the lists that lie elsewhere, and reports what is absent. `beside_files` are the folders of the named files.
    pub fn close(self, mut beside_files: Vec<&Folder<'_>>, notes: &mut Notes) {
        beside_files.sort_by_key(|folder| &folder.path);
        for folder in beside_files {
            self.folder(&[folder], &with_slash(&folder.path), false);
            notes.ledger.skipped("the files beside those that you named: --complete only asks that they are there");
        }
        let roots = std::mem::take(&mut self.tally.lock().roots);
        let open =
            |(path, is_named): (&Path, bool)| Some((Folder::of(root_at(path).ok()?, path, Vec::new()), is_named));
        let roots: Vec<_> = roots.iter().map(|(path, is_named)| (path.as_path(), *is_named)).filter_map(open).collect();
        for (list, folder) in &self.named.lists {
            self.list_elsewhere(list, folder.as_ref(), &roots);
        }
        for repository in &self.named.repositories {
            self.each_index(repository, |list| self.list_elsewhere(list, Some(repository), &roots));
        }
        self.own_lists(&roots);
        self.report(notes);
    }

    /// Of a repository that only lies above what the caller named, no more is asked for than that part.
    fn list_elsewhere(self, list: &List, folder: Option<&Folder<'_>>, roots: &[(Folder<'_>, bool)]) {
        let start = |root: &Folder<'_>, is_named: bool| if is_named { String::new() } else { with_slash(&root.path) };
        // For each root, the path to it from the list's folder, and how the paths that decide a scope begin there.
        let mut starts = HashMap::new();
        for (folder, (root, is_named)) in folder.iter().flat_map(|folder| roots.iter().map(move |root| (folder, root)))
        {
            if let Some(down) = folder.path_from(root) {
                starts.insert(String::new(), start(root, *is_named) + &with_slash(Path::new(&down)));
            } else if let Some(down) = root.path_from(folder) {
                starts.insert(down.replace('\\', "/"), start(root, *is_named));
            }
        }
        let expected = |path: &str| {
            let Some(folder) = folder.filter(|_| !starts.is_empty()) else {
                return list.is_apart.then(|| Expected::anywhere(path));
            };
            let in_root =
                |down: &str| Some(format!("{}{}", starts.get(down)?, path.get(down.len()..)?.trim_start_matches('/')));
            let own_path =
                folders_above(path).chain([""]).find_map(in_root).or(list.is_apart.then(|| path.to_owned()))?;
            (!folder.has_file(path)).then(|| Expected { own_path, shown: folder.shown(path) })
        };
        self.list(list, expected, |scope| {
            self.steps(scope).may_be_trusted(list, folder) || list.has_led_to_trusted(scope.number, &scope.trust)
        });
    }

    fn own_lists(self, roots: &[(Folder<'_>, bool)]) {
        let mut bases: Vec<_> = roots.iter().filter(|(_, is_named)| *is_named).map(|(root, _)| root).collect();
        bases.extend(self.named.working_folder.iter().filter(|_| roots.iter().any(|(_, is_named)| !is_named)));
        let expected = |path: &str| (!bases.iter().any(|base| base.has_file(path))).then(|| Expected::anywhere(path));
        let mut asked = HashSet::new();
        for list in self.named.own_lists.iter().flatten().filter(|list| asked.insert(&list.path)) {
            let is_of = |scope: &Scope| {
                self.named.own_lists.get(scope.number).into_iter().flatten().any(|own| own.path == list.path)
            };
            self.list(list, expected, is_of);
        }
    }

    fn report(self, notes: &mut Notes) {
        let mut counted = self.tally.lock();
        let mut reported = HashSet::new();
        // A report shows only the first few, and an index with thousands must not hide a list with one.
        let mut sought = Vec::from_iter(std::mem::take(&mut counted.sought));
        sought.sort_by_key(|(_, absent)| absent.len() > MOST_NAMED);
        for (by, mut absent) in sought {
            absent.retain(|file| {
                !counted.met.contains(&(by.clone(), file.name.clone())) && reported.insert(file.shown.clone())
            });
            for Absent { shown, line, .. } in absent.iter().take(MOST_NAMED) {
                let (verb, place) = match line {
                    Some(line) => ("lists", Place::line(&by, *line)),
                    None => ("signs", Place::file(&by)),
                };
                let message = format!("{} is not there, and {} {verb} it", quote(shown), quote(&by));
                notes.findings.push(missing(message).in_file(shown).against(place));
            }
            if absent.len() > MOST_NAMED {
                let more = count(absent.len() - MOST_NAMED, "more file");
                notes.findings.push(missing(format!("{} names {more} that did not come", quote(&by))).in_file(&by));
            }
        }
        notes.findings.extend(counted.findings.drain(..).map(Finding::unwaivable));
        notes.ledger.done(Check::Complete, "whether every file is there that a trusted list or a signature speaks of");
    }
}

impl Expected {
    fn anywhere(path: &str) -> Self {
        Self { own_path: path.trim_start_matches("./").to_owned(), shown: Clean::typed_path(Path::new(path)).reopen() }
    }
}

fn missing(message: String) -> Finding {
    Finding::new(Code::EntryMissing, message).help("Download it too, or leave --complete out.")
}

fn is_signature_of(stem: &str, name: &str) -> bool {
    name.get(stem.len() + 1..).is_some_and(|it| names::is_signature_ending(it) || names::is_labelled_ending(it))
}

/// A subject may also be a placeholder, a package, or an image in a registry.
fn is_file_name(subject: &str) -> bool {
    let is_host = |first: &str| {
        first.rsplit_once('.').is_some_and(|(_, end)| end.len() > 1 && end.chars().all(char::is_alphabetic))
    };
    last_part(subject).len() > 1
        && !subject.contains(':')
        && !subject.split_once('/').is_some_and(|(first, _)| is_host(first))
}

fn with_slash(folder: &Path) -> String {
    let path = folder.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    if path.is_empty() || path.ends_with('/') { path } else { path + "/" }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_some_subjects_are_files() {
        for file in ["go", "app.zip", "dist/app", "v1.0/app", "lib.a/app", "python3.12/app"] {
            assert!(is_file_name(file), "{file}");
        }
        for other in ["", "_", "pkg:npm/a@1", "app:1.0", "example.org/app", "example.io/app"] {
            assert!(!is_file_name(other), "{other}");
        }
    }

    #[test]
    fn a_folder_ends_with_one_slash() {
        assert_eq!(["", "/", "a", "a/b"].map(|folder| with_slash(Path::new(folder))), ["", "/", "a/", "a/b/"]);
    }
}
