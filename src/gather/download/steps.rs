//! The steps from a list up to its signers. A list is a file like any other, so another list may pin it.

use std::collections::HashSet;
use std::sync::Arc;

use super::compare::Nearby;
use super::file::Download;
use super::folder::{self, Folder};
use super::index::last_part;
use super::list::{End, Ends, List, Route, Says};
use super::named::Named;
use super::terms::Scope;
use crate::formats::checksums::indexes::{self, Lists};
use crate::gather::Gatherer;
use crate::model::{Code, Finding, quote};
use crate::source::SafePath;
use crate::util::limits;

/// Many lists may pin one, and each of its files must not go through them all. Those of trusted signers come first.
const MOST_ENDS: usize = 32;

/// What the steps depend on. The scope is always that of the download, wherever the lists lie.
#[derive(Clone, Copy)]
pub struct Steps<'a> {
    pub scope: &'a Scope,
    pub is_in_named_folder: bool,
    pub folders: &'a [&'a Folder<'a>],
    pub named: &'a Named<'a>,
    pub gatherer: &'a Gatherer<'a>,
}

impl<'a> Steps<'a> {
    pub fn of(
        download: &Download<'a>,
        folders: &'a [&'a Folder<'a>],
        named: &'a Named<'a>,
        gatherer: &'a Gatherer<'a>,
    ) -> Self {
        Self { scope: download.scope, is_in_named_folder: download.is_in_named_folder, folders, named, gatherer }
    }

    /// The signatures at which the chains from a list end. `folder` is the one that it lies in.
    pub fn ends(self, list: &List, folder: Option<&Folder<'_>>) -> Arc<Ends> {
        self.ends_within(list, folder, limits::CHAIN_LISTS.max)
    }

    /// A chain that a limit has cut may have led to a trusted signer, so what its list names is still asked for.
    pub fn may_be_trusted(self, list: &List, folder: Option<&Folder<'_>>) -> bool {
        let ends = self.ends(list, folder);
        ends.has_trusted(&self.scope.trust) || ends.is_cut
    }

    /// `room` is how many lists the chain may still have, with this one.
    fn ends_within(mut self, list: &List, folder: Option<&Folder<'_>>, room: u64) -> Arc<Ends> {
        let is_its_folder = |known: &&Folder<'_>| folder.is_some_and(|folder| known.path == folder.path);
        if let Some(down_to_it) = self.folders.iter().position(is_its_folder).and_then(|at| self.folders.get(..=at)) {
            self.folders = down_to_it;
        }
        let route = Route {
            scope: self.scope.number,
            room,
            top: self.folders.first().filter(|_| self.is_in_named_folder).map(|folder| folder.path.clone()),
            lowest: self.folders.iter().rfind(|folder| folder.has_lists()).map(|folder| folder.path.clone()),
        };
        list.ends(route, || {
            let own = folder::attempts_of(list, folder, &self.named.signatures, self.gatherer);
            let end = |(number, attempt)| End { pinned_by: Vec::new(), number, attempt, expired: None };
            let mut ends = self.pinning(list, folder, room);
            ends.all.splice(..0, own.iter().cloned().enumerate().map(end));
            if let Some(expired) = list.expired(self.gatherer.now) {
                ends.all.iter_mut().for_each(|end| end.expired = Some(expired.clone()));
            }
            ends
        })
    }

    /// The ends of the lists that pin this one. Its digests are those of the very bytes that were parsed.
    fn pinning(self, list: &List, folder: Option<&Folder<'_>>, room: u64) -> Ends {
        let mut ends = Ends::default();
        let (Some(sha256), Ok(file)) = (list.sha256(), SafePath::found(&list.name)) else { return ends };
        if !list.may_be_pinned() {
            return ends;
        }
        let download = match folder {
            Some(folder) => Download::of_file(folder, &list.name, &folder.root, file.clone(), self.scope),
            None => Download::of_digest(&sha256, self.scope),
        };
        let download = Download { path: list.path.clone(), is_in_named_folder: self.is_in_named_folder, ..download };
        let companions = folder.map_or(Ok(Vec::new()), |folder| folder.lists_of(&list.name, self.gatherer));
        let companions = companions.unwrap_or_else(|finding| {
            ends.broken = Some(*finding);
            Vec::new()
        });
        let mut nearby = Nearby::all(&download, &companions, self.folders, self.named);
        // An index of a pool is kept at the root of its repository, and its `Release` file lies on the way down to it.
        for (root, suite) in folder.iter().flat_map(|root| root.suites.iter().map(move |suite| (root, suite))) {
            let down = suite.path_from(root).map(|down| down.replace('\\', "/") + "/");
            let Some(name) = down.and_then(|down| list.name.strip_prefix(&down)) else { continue };
            let in_suite = Download::of_file(suite, name, &root.root, file.clone(), self.scope);
            nearby.extend(suite.shelf.lists.iter().map(|release| Nearby::new(&in_suite, release, Some(suite))));
        }
        let mut followed = 0;
        for above in &nearby {
            match pins(above, list) {
                Ok(false) => {}
                Err(finding) => _ = ends.broken.get_or_insert(*finding),
                Ok(true) if room <= 1 => {
                    let what =
                        format!("the chain that goes on from {} to {}", quote(&list.path), quote(&above.list.path));
                    ends.broken.get_or_insert(Finding::past(limits::CHAIN_LISTS, &what).in_file(&list.path));
                }
                Ok(true) if followed == limits::PINNING_LISTS.max => {
                    let finding =
                        Finding::past(limits::PINNING_LISTS, &format!("what speaks of {}", quote(&list.path)));
                    ends.broken.get_or_insert(finding.in_file(&list.path));
                    ends.is_cut = true;
                    break;
                }
                Ok(true) => {
                    followed += 1;
                    let further = self.ends_within(above.list, above.folder, room - 1);
                    ends.is_cut |= further.is_cut;
                    ends.broken = ends.broken.or(further.broken.clone());
                    ends.unsigned.get_or_insert_with(|| further.unsigned.as_ref().unwrap_or(&above.list.path).clone());
                    for mut end in further.all.iter().cloned() {
                        end.pinned_by.insert(0, above.list.path.clone());
                        ends.all.push(end);
                    }
                }
            }
        }
        ends.all.sort_by_cached_key(|end| {
            (!end.attempt.is_trusted(&self.scope.trust), end.expired.is_some(), end.pinned_by.len())
        });
        let mut seen = HashSet::new();
        ends.all.retain(|end| seen.insert((end.pinned_by.last().cloned(), end.number)));
        ends.all.truncate(MOST_ENDS);
        ends
    }
}

/// Fails, with the reason, if the one list speaks of the other and does not vouch for it.
fn pins(above: &Nearby<'_>, list: &List) -> Result<bool, Box<Finding>> {
    let mut algorithms = above.list.algorithms.clone();
    if above.names_file() {
        algorithms.extend(&above.list.other_algorithms);
    }
    match above.says(&list.path, &list.digests(&algorithms), Some(list.size)) {
        Says::Nothing => Ok(false),
        Says::Covers { other_name: None } => Ok(true),
        // An index of a pool has whole paths, so its own name does not change what it says. apt stores it under another.
        Says::Covers { other_name: Some(name) }
            if list.lists() == Some(Lists::Pool)
                && indexes::named(last_part(&name)).is_some_and(|sort| sort.lists == Lists::Pool) =>
        {
            Ok(true)
        }
        Says::Covers { other_name: Some(name) } => {
            let (above, path, name) = (quote(&above.list.path), quote(&list.path), quote(&name));
            let message = format!("{above} has the digest of {path} under the name {name}");
            Err(Finding::new(Code::ArtifactNameDiffers, message).in_file(&list.path).into())
        }
        Says::Weak => {
            let (above, path) = (quote(&above.list.path), quote(&list.path));
            let message = format!("nothing covers {path}: {above} has only its MD5 or SHA-1, which can be forged");
            Err(Finding::new(Code::ArtifactNotCovered, message).in_file(&list.path).into())
        }
        Says::Changed(finding) => Err(finding),
    }
}
