//! The indexes of one folder. It may have thousands, so a file meets only those that have its name.

use std::collections::{HashMap, HashSet};

use super::index::{self, Parser};
use super::list::List;
use crate::formats::checksums::indexes::{self, Lists};
use crate::gather::Gatherer;
use crate::model::{Finding, quote};
use crate::read::paths;
use crate::source::{ReadError, Root, SafePath};
use crate::util::digest::Hasher;
use crate::util::limits;

#[derive(Default)]
pub struct Shelf {
    pub lists: Vec<List>,
    names: HashSet<String>,
    /// The numbers of the lists that may be about any file, and of those that are about a file of some name.
    general: Vec<usize>,
    by_name: HashMap<String, Vec<usize>>,
    /// Why the first index that cannot be read cannot.
    pub fault: Option<Finding>,
}

impl Shelf {
    /// Reads those of these paths that are indexes. `shown` gives a path as a report shows it.
    pub fn read(
        root: &Root,
        names: &[&str],
        shown: impl Fn(&str) -> String,
        gatherer: &Gatherer<'_>,
    ) -> Result<Self, Box<Finding>> {
        let (mut shelf, mut parser, mut small_bytes) = (Self::default(), Parser::default(), 0);
        let past = |limit| Finding::past(limit, &format!("the folder {}", quote(&shown("."))));
        for name in names {
            let bytes = match read_if_index(root, name, gatherer) {
                Ok(Some(bytes)) => bytes,
                Ok(None) | Err(ReadError::Symlink | ReadError::NotFile(_)) => continue,
                Err(error) => return Err(paths::ENTRY.refuse(&shown(name), &error).into()),
            };
            let path = shown(name);
            let Some(index) = parser.parse(&path, &bytes) else { continue };
            if index.lists != Lists::Pool {
                small_bytes += bytes.len();
                limits::SIGNED_BYTES.check(small_bytes).map_err(past)?;
            }
            let mut list = List::of_index(name, path, bytes, index);
            // A mirror has too many of these to keep, and nothing but a `Release` file vouches for them.
            if name.contains('/') {
                list.keep_only_digests();
            }
            shelf.add(list);
            limits::LISTS.check(shelf.general.len()).map_err(past)?;
        }
        Ok(shelf)
    }

    fn add(&mut self, list: List) {
        let (number, Some(index)) = (self.lists.len(), &list.index) else { return };
        self.fault = self.fault.take().or(index.fault.clone());
        if index.lists == Lists::Files {
            // `NAME.prov` is about `NAME`, also where it gives that file another name.
            let stem = list.name.rsplit_once('.').map(|(stem, _)| stem);
            for name in index.entries.iter().map(|entry| index::last_part(&entry.path)).chain(stem) {
                let numbers = self.by_name.entry(name.to_owned()).or_default();
                if numbers.last() != Some(&number) {
                    numbers.push(number);
                }
            }
        } else {
            self.general.push(number);
        }
        self.names.insert(list.name.clone());
        self.lists.push(list);
    }

    pub fn has(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    /// Those that may speak of a file with these names.
    pub fn about(&self, names: &[&str]) -> impl Iterator<Item = &List> + use<'_> {
        let named = names.iter().filter_map(|name| self.by_name.get(*name)).flatten();
        let mut numbers: Vec<_> = named.chain(&self.general).copied().collect();
        numbers.sort_unstable();
        numbers.dedup();
        numbers.into_iter().filter_map(|number| self.lists.get(number))
    }
}

/// Any download may be called `Release` or `x.dsc`, so only the start is read of what is no index.
fn read_if_index(root: &Root, name: &str, gatherer: &Gatherer<'_>) -> Result<Option<Vec<u8>>, ReadError> {
    let Ok(path) = SafePath::found(name) else { return Ok(None) };
    gatherer.reader.one(root, &path, Hasher::default, |mut content| {
        let mut bytes = Vec::new();
        while bytes.len() < indexes::HEAD_BYTES
            && let Some(chunk) = content.next_chunk()
        {
            bytes.extend(chunk);
        }
        let Some(sort) = index::sort_of(&bytes) else { return Ok(None) };
        let limit = if sort.lists == Lists::Pool { limits::INDEX_BYTES } else { limits::SIGNED_BYTES };
        limit.check(content.size())?;
        bytes.extend(content.whole(|_| {})?);
        Ok(Some(bytes))
    })
}
