//! Lists that have a syntax of their own, and that give exact paths. A new sort is one file and a line in [`SORTS`].

mod control;
mod helm;
mod packages;
mod release;
mod sources;
mod upload;

use crate::util::digest::Digest;
use crate::util::time::Time;

/// A `Sources` file has the fields of a `.dsc` too, so it comes first.
const SORTS: [&Sort; 5] = [&helm::SORT, &packages::SORT, &sources::SORT, &upload::SORT, &release::SORT];

/// How much of a text tells its sort.
pub const HEAD_BYTES: usize = 256 * 1024;

/// A line, and what is wrong there.
pub type BadLine = (usize, &'static str);

pub struct Sort {
    pub lists: Lists,
    /// A name only says where to look. The sort is always told from the content.
    is_named: fn(&str) -> bool,
    is_start: fn(&str) -> bool,
    /// It is given only what is signed, with `\n` as the end of a line. One bad line refuses all of it.
    pub read: fn(&str) -> Result<Index, BadLine>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lists {
    /// A few files that lie beside it.
    Files,
    /// The files of a repository, from its root. Such an index is large, and may be compressed.
    Pool,
    /// The other indexes of a repository, of which a mirror keeps only some.
    Indexes,
}

#[derive(Default)]
pub struct Index {
    pub entries: Vec<Entry>,
    pub valid_until: Option<Time>,
}

pub struct Entry {
    pub line: usize,
    pub path: Box<str>,
    pub digest: Digest,
    pub size: Option<u64>,
    /// The name that the file gets when it is downloaded by itself, if that is not the last part of its path.
    pub alias: Option<Box<str>>,
}

impl Entry {
    fn new(line: usize, path: &str, digest: Digest, size: Option<u64>) -> Result<Self, BadLine> {
        let path = path.trim_start_matches("./");
        if path.split('/').any(|part| matches!(part, "" | "..")) || path.contains(['\\', char::REPLACEMENT_CHARACTER]) {
            return Err((line, "its path does not lead to a file beneath the index"));
        }
        Ok(Self { line, path: path.into(), digest, size, alias: None })
    }
}

pub fn named(name: &str) -> Option<&'static Sort> {
    SORTS.into_iter().find(|sort| (sort.is_named)(name))
}

/// The sort of the index that begins with these bytes.
pub fn starting(bytes: &[u8]) -> Option<&'static Sort> {
    let head = String::from_utf8_lossy(bytes.get(..HEAD_BYTES).unwrap_or(bytes));
    SORTS.into_iter().find(|sort| (sort.is_start)(&head))
}

/// The name that an index has in its repository, without a compression. apt stores it under its whole address, with a
/// `_` for each `/`.
fn plain_name(name: &str) -> &str {
    let name = name.rsplit('_').next().unwrap_or(name);
    name.strip_suffix(".gz").or(name.strip_suffix(".xz")).unwrap_or(name)
}
