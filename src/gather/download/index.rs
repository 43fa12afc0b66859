//! An index, such as Debian's `Packages`, as far as it speaks of one file. It may be large, so it is kept lean.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::name::{Name, Sought};
use crate::formats::checksums::indexes::{self, Entry, Lists, Sort};
use crate::model::{Code, Finding};
use crate::read::paths;
use crate::source::{ReadError, archive};
use crate::trust::inline;
use crate::util::digest::{Algorithm, Digest};
use crate::util::limits;
use crate::util::text;
use crate::util::time::Time;

pub struct Index {
    pub lists: Lists,
    pub valid_until: Option<Time>,
    /// Why it cannot be read. It then has no entries.
    pub fault: Option<Finding>,
    /// Sorted by the last parts of their paths.
    pub entries: Vec<Entry>,
    /// The numbers of the entries, in two more orders.
    by_alias: Vec<usize>,
    by_digest: Vec<usize>,
}

/// Reads indexes within the limits for all of them together. A text that comes in several compressions is parsed once.
#[derive(Default)]
pub struct Parser {
    known: HashMap<Digest, Arc<Index>>,
    bytes: usize,
    entries: usize,
}

impl Parser {
    /// Nothing, if the bytes are no index. `path` is as a report shows it.
    pub fn parse(&mut self, path: &str, bytes: &[u8]) -> Option<Arc<Index>> {
        let sort = sort_of(bytes)?;
        let refused = |fault: Box<Finding>| Arc::new(Index::new(sort, Default::default(), Some(*fault)));
        Some(self.read(sort, path, bytes).unwrap_or_else(refused))
    }

    fn read(&mut self, sort: &Sort, path: &str, bytes: &[u8]) -> Result<Arc<Index>, Box<Finding>> {
        let past = |limit| Box::new(paths::ENTRY.refuse(path, &ReadError::Limit(limit)));
        limits::ALL_INDEX_BYTES.check(self.bytes).map_err(past)?;
        let mut expanded = Vec::new();
        let result = archive::expand(bytes, limits::INDEX_BYTES.max + 1, &mut expanded);
        self.bytes += expanded.len().max(bytes.len());
        let is_compressed = result.map_err(|error| paths::ENTRY.refuse(path, &error))?;
        let bytes = if is_compressed { &expanded } else { bytes };
        limits::INDEX_BYTES.check(bytes.len()).map_err(past)?;
        limits::INDEX_LINES.check(text::line_count(bytes)).map_err(past)?;
        let sha256 = Digest::sha256(bytes);
        if let Some(known) = self.known.get(&sha256) {
            return Ok(known.clone());
        }
        let signed = inline::split(bytes).transpose();
        let signed = signed.map_err(|error| Finding::bad_line(Code::SignatureInvalid, path, error))?;
        // Blank lines stand for the header, so that each line keeps its number.
        let signed = signed.map(|signed| [vec![b'\n'; signed.lines_before], signed.message].concat());
        let mut text = String::from_utf8_lossy(signed.as_deref().unwrap_or(bytes));
        if text.contains('\r') {
            text = Cow::Owned(text.replace("\r\n", "\n"));
        }
        let read = (sort.read)(&text).map_err(|error| Finding::bad_line(Code::ChecksumLineInvalid, path, error))?;
        self.entries += read.entries.len();
        limits::INDEX_ENTRIES.check(self.entries).map_err(past)?;
        let index = Arc::new(Index::new(sort, read, None));
        self.known.insert(sha256, index.clone());
        Ok(index)
    }
}

/// The sort of the index that begins with these bytes. Only that of a pool may be compressed.
pub fn sort_of(bytes: &[u8]) -> Option<&'static Sort> {
    let mut head = Vec::new();
    match archive::expand(bytes, indexes::HEAD_BYTES as u64, &mut head) {
        Ok(false) => indexes::starting(bytes),
        // The start of a file ends in the middle of its stream, and what came out before that is enough here.
        Ok(true) | Err(_) => indexes::starting(&head).filter(|sort| sort.lists == Lists::Pool),
    }
}

pub fn last_part(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

impl Index {
    fn new(sort: &Sort, read: indexes::Index, fault: Option<Finding>) -> Self {
        let indexes::Index { mut entries, valid_until } = read;
        entries.sort_by_cached_key(|entry| last_part(&entry.path).to_owned());
        let mut by_digest = Vec::from_iter(0..entries.len());
        by_digest.sort_by_key(|at| entries.get(*at).map(|entry| entry.digest.as_bytes()));
        let alias = |at: &usize| entries.get(*at)?.alias.as_deref();
        let mut by_alias: Vec<_> = (0..entries.len()).filter(|at| alias(at).is_some()).collect();
        by_alias.sort_by_key(alias);
        Self { lists: sort.lists, valid_until, fault, entries, by_alias, by_digest }
    }

    pub fn algorithms(&self) -> BTreeSet<Algorithm> {
        self.entries.iter().map(|entry| entry.digest.algorithm()).collect()
    }

    pub fn with_digest<'a>(&'a self, digests: &'a [Digest]) -> impl Iterator<Item = &'a Entry> {
        digests.iter().flat_map(move |digest| {
            let is_before =
                |at: &usize| self.entries.get(*at).is_some_and(|entry| entry.digest.as_bytes() < digest.as_bytes());
            let following = self.by_digest.iter().skip(self.by_digest.partition_point(is_before));
            following.filter_map(|at| self.entries.get(*at)).take_while(move |entry| entry.digest == *digest)
        })
    }

    /// The entries that are about a file, and whether they have its exact path.
    pub fn about(&self, file: &Sought<'_>) -> (Vec<&Entry>, bool) {
        let name = file.name.last_part();
        let first = self.entries.partition_point(|entry| last_part(&entry.path) < name);
        let namesakes = self.entries.iter().skip(first).take_while(|entry| last_part(&entry.path) == name);
        let exact: Vec<_> =
            namesakes.clone().filter(|entry| file.is_whole && Name::of(&entry.path) == file.name).collect();
        let Some(known_as) = file.apart.as_ref().filter(|_| exact.is_empty()) else { return (exact, true) };
        // A file that lies in a repository is no lone one, so the folders in its path count too.
        let fits = |entry: &&Entry| {
            let top =
                if self.lists == Lists::Indexes { Some("dists") } else { text::folders_above(&entry.path).nth(1) };
            !top.is_some_and(|top| known_as.leads_through(top)) || known_as.ends_with(&Name::of(&entry.path))
        };
        let name = name.replace("%3A", "%3a");
        let first = self.by_alias.partition_point(|at| self.alias(*at) < Some(&name));
        let aliases = self.by_alias.iter().skip(first).take_while(|at| self.alias(**at) == Some(&name));
        (namesakes.chain(aliases.filter_map(|at| self.entries.get(*at))).filter(fits).collect(), false)
    }

    fn alias(&self, at: usize) -> Option<&str> {
        self.entries.get(at)?.alias.as_deref()
    }
}
