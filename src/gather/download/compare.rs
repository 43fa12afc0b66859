//! Hashes a file, and compares it with the lists near it.

use std::collections::BTreeSet;

use super::file::{Download, Hashed};
use super::folder::Folder;
use super::list::{List, Says};
use super::name::{Called, Name, Sought};
use super::named::Named;
use crate::gather::Gatherer;
use crate::gather::signatures::Found;
use crate::model::Finding;
use crate::read::paths;
use crate::source::ReadError;
use crate::util::digest::{Algorithm, Digest};

/// A list, and how it relates to the file.
pub struct Nearby<'a> {
    pub list: &'a List,
    pub folder: Option<&'a Folder<'a>>,
    /// Absent for a bare digest.
    sought: Option<Sought<'a>>,
}

impl<'a> Nearby<'a> {
    pub fn new(download: &Download<'a>, list: &'a List, folder: Option<&'a Folder<'a>>) -> Self {
        Self { list, folder, sought: download.sought_in(list, folder) }
    }

    /// The lists that the caller named, and then those from the file's own folder upwards.
    pub fn all(
        download: &Download<'a>,
        own: &'a [List],
        folders: &[&'a Folder<'a>],
        named: &'a Named<'a>,
    ) -> Vec<Self> {
        let mut all = Vec::new();
        let mut add = |list: &'a List, folder: Option<&'a Folder<'a>>| {
            // A list that was made with `sha256sum *` may name itself.
            if list.path != download.path {
                all.push(Self::new(download, list, folder));
            }
        };
        for (list, folder) in &named.lists {
            add(list, folder.as_ref());
        }
        // The caller's own list is matched as if it lay in the folder that was named.
        for list in named.own_lists.get(download.scope.number).into_iter().flatten() {
            add(
                list,
                folders.first().copied().filter(|_| download.is_in_named_folder).or(named.working_folder.as_ref()),
            );
        }
        for list in own {
            add(list, folders.last().copied());
        }
        let names = download.names_in_folder();
        let has_it = |root: &&Folder<'_>| download.place().is_some_and(|(own, _)| own.path_from(root).is_some());
        for folder in folders.iter().rev().copied().chain(named.repositories.iter().filter(has_it)) {
            for list in folder.lists.iter().chain(folder.shelf.about(&names)) {
                add(list, Some(folder));
            }
        }
        all
    }

    pub fn names_file(&self) -> bool {
        self.sought.as_ref().is_some_and(|sought| self.list.names(sought))
    }

    pub fn says(&self, shown: &str, digests: &[Digest], size: Option<u64>) -> Says {
        self.list.says(self.sought.as_ref(), shown, digests, size)
    }

    pub fn names_met(&self, digests: &[Digest]) -> Vec<Name> {
        self.list.names_met(self.sought.as_ref(), digests)
    }
}

/// A list that has a strong digest of the file.
pub struct Covering<'a> {
    pub nearby: &'a Nearby<'a>,
    pub other_name: Option<String>,
}

impl Covering<'_> {
    pub fn called(&self) -> Called {
        self.other_name.clone().map_or(Called::OwnName, Called::Listed)
    }

    /// Whether it has the file under another name. A line that would fit, were it not for another file on disk, gives
    /// no other name: `LICENSE` and `docs/LICENSE` may well be equal.
    pub fn misnames(&self) -> bool {
        let Some((listed, sought)) = self.other_name.as_ref().zip(self.nearby.sought.as_ref()) else { return false };
        let name = Name::of(listed);
        !name.ends_with(&sought.name) && !sought.name.ends_with(&name)
    }
}

pub struct Compared<'a> {
    pub hashed: Hashed,
    /// Those that know the file by its name come first.
    pub covering: Vec<Covering<'a>>,
    /// The findings of the lists that name the file with another digest.
    pub changed: Vec<Finding>,
    /// A list that has only its MD5 or SHA-1.
    pub weak: Option<&'a str>,
}

pub fn compare<'a>(
    download: &Download<'_>,
    lists: &'a [Nearby<'a>],
    signatures: &[&Found<'_>],
    gatherer: &Gatherer<'_>,
) -> Result<Compared<'a>, Box<Finding>> {
    let unreadable = |error| paths::ENTRY.refuse(&download.path, &error);
    let hashed = download.read(&algorithms(lists), signatures, gatherer).map_err(unreadable)?;
    let compared = with_digests(download, lists, hashed);

    // A list under a plain name may be of BLAKE or SHA-3. That is rare, so it is only tried when SHA-2 does not fit.
    let is_signed = compared.hashed.attempts.iter().any(|attempt| attempt.result.is_ok());
    let is_covered = is_signed || download.exempt_as.is_some() || !compared.covering.is_empty();
    let mut others = BTreeSet::new();
    for nearby in lists {
        if !is_covered
            || (nearby.names_file() && !compared.covering.iter().any(|found| std::ptr::eq(found.nearby, nearby)))
        {
            others.extend(&nearby.list.other_algorithms);
        }
    }
    if others.is_empty() || download.place().is_none() {
        return Ok(compared);
    }
    let mut hashed = compared.hashed;
    let again = download.read(&Vec::from_iter(others), &[], gatherer).map_err(unreadable)?;
    if again.digests.first() != hashed.digests.first() {
        return Err(unreadable(ReadError::Unreadable("it changed during the run".into())).into());
    }
    hashed.digests.extend(again.digests);
    Ok(with_digests(download, lists, hashed))
}

/// Those of the lists that name the file. If there are none, it may be listed under another name, by any algorithm.
fn algorithms(lists: &[Nearby<'_>]) -> Vec<Algorithm> {
    let naming = lists.iter().filter(|nearby| nearby.names_file());
    let mut algorithms: Vec<_> = naming.flat_map(|nearby| &nearby.list.algorithms).copied().collect();
    if algorithms.iter().all(|algorithm| algorithm.is_weak()) {
        let all = lists.iter().flat_map(|nearby| &nearby.list.algorithms);
        algorithms.extend(all.filter(|algorithm| !algorithm.is_weak()));
    }
    algorithms
}

fn with_digests<'a>(download: &Download<'_>, lists: &'a [Nearby<'a>], hashed: Hashed) -> Compared<'a> {
    let mut compared = Compared { hashed, covering: Vec::new(), changed: Vec::new(), weak: None };
    for nearby in lists {
        match nearby.says(&download.path, &compared.hashed.digests, compared.hashed.bytes) {
            Says::Nothing => {}
            Says::Covers { other_name } => compared.covering.push(Covering { nearby, other_name }),
            Says::Weak => compared.weak = Some(&nearby.list.path),
            Says::Changed(finding) => compared.changed.push(*finding),
        }
    }
    compared.covering.sort_by_key(|covering| covering.other_name.is_some());
    compared
}
