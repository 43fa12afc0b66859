//! Hashes a file, and compares it with the lists near it.

use std::collections::BTreeSet;

use super::download::{Download, Hashed};
use super::folder::Folder;
use super::list::{List, Says};
use super::named::Named;
use crate::gather::Gatherer;
use crate::gather::signatures::Found;
use crate::model::Finding;
use crate::read::paths;
use crate::source::ReadError;
use crate::util::digest::Algorithm;

/// A list, and how it relates to the file.
pub struct Nearby<'a> {
    pub list: &'a List,
    pub folder: Option<&'a Folder<'a>>,
    /// The file's path from the list's folder.
    path: Option<String>,
    /// A list in a folder above may well mean another file of the same name.
    may_mean_another: bool,
}

impl<'a> Nearby<'a> {
    /// The lists that the caller named, and then those from the file's own folder upwards.
    pub fn all(
        download: &Download<'a>,
        own: &'a [List],
        folders: &[&'a Folder<'a>],
        named: &'a Named<'a>,
    ) -> Vec<Self> {
        let mut all = Vec::new();
        let mut add = |list: &'a List, folder: Option<&'a Folder<'a>>, is_above: bool| {
            let path = download.path_from(folder);
            let may_mean_another = is_above && !path.as_ref().is_some_and(|path| list.names_exactly(path));
            // A list that was made with `sha256sum *` may name itself.
            if list.path != download.path {
                all.push(Self { list, folder, path, may_mean_another });
            }
        };
        for (list, folder) in &named.lists {
            add(list, folder.as_ref(), false);
        }
        for list in own {
            add(list, folders.last().copied(), false);
        }
        for (height, folder) in folders.iter().rev().enumerate() {
            for list in &folder.lists {
                add(list, Some(folder), height > 0);
            }
        }
        all
    }

    fn names_file(&self) -> bool {
        self.path.as_ref().is_some_and(|path| self.list.names(path))
    }
}

/// A list that has a strong digest of the file.
pub struct Covering<'a> {
    pub nearby: &'a Nearby<'a>,
    pub other_name: Option<String>,
}

pub struct Compared<'a> {
    pub hashed: Hashed,
    /// Those that know the file by its name come first.
    pub covering: Vec<Covering<'a>>,
    /// The findings of the lists that name the file with another digest.
    pub changed: Vec<Finding>,
    /// The same, of lists that may mean another file. They only count if nothing covers this one.
    pub changed_above: Vec<Finding>,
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
            others.extend(nearby.list.other_algorithms());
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

/// Those of the lines that name the file. If there are none, it may be listed under another name, by any algorithm.
fn algorithms(lists: &[Nearby<'_>]) -> Vec<Algorithm> {
    let mut algorithms = Vec::new();
    for nearby in lists {
        algorithms.extend(nearby.path.iter().flat_map(|path| nearby.list.algorithms_for(path)));
    }
    if algorithms.iter().all(|algorithm| algorithm.is_weak()) {
        algorithms.extend(lists.iter().flat_map(|nearby| nearby.list.strong_algorithms()));
    }
    algorithms
}

fn with_digests<'a>(download: &Download<'_>, lists: &'a [Nearby<'a>], hashed: Hashed) -> Compared<'a> {
    let mut compared =
        Compared { hashed, covering: Vec::new(), changed: Vec::new(), changed_above: Vec::new(), weak: None };
    for nearby in lists {
        match nearby.list.says(nearby.path.as_deref(), &download.path, &compared.hashed.digests) {
            Says::Nothing => {}
            Says::Covers { other_name } => compared.covering.push(Covering { nearby, other_name }),
            Says::Weak => compared.weak = Some(&nearby.list.path),
            Says::Changed(finding) if nearby.may_mean_another => compared.changed_above.push(*finding),
            Says::Changed(finding) => compared.changed.push(*finding),
        }
    }
    compared.covering.sort_by_key(|covering| covering.other_name.is_some());
    compared
}
