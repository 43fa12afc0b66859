//! Pairs deleted files with added ones. As in git, a file was renamed if half of the larger version is in both. The work for
//! each file is bounded, and one whose origin is not found within the bounds is new, so that all its lines count.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use super::names::shared_end;
use super::{Content, lines};

/// A longer line counts in pieces of this length.
const PIECE_BYTES: usize = 64;
/// For all deleted files together.
const MOST_PIECES: usize = 2_000_000;
/// A piece that more files have, such as a line of a licence, says little about any of them.
const FILES_FOR_A_PIECE: usize = 16;
/// The files that have most in common with an added one, which are then compared with it in full.
const CANDIDATES: usize = 8;
/// Of the deleted files with exactly an added file's content, these many are looked at for the closest path.
const EQUAL_FILES: usize = 64;

type File<'a, V> = (&'a str, V);

/// The origin of each added file that has one, by its new path. A deleted file is the origin of only one.
pub fn find<'a, 'c, V: Copy + Eq + Hash>(
    deleted: &[File<'a, V>],
    added: &[File<'a, V>],
    read: &dyn Fn(V) -> Content<'c>,
) -> Result<HashMap<&'a str, File<'a, V>>, String> {
    let mut origins = unedited(deleted, added);
    let mut taken: HashSet<_> = origins.values().map(|(path, _)| *path).collect();
    let deleted: Vec<_> = deleted.iter().filter(|(path, _)| !taken.contains(path)).collect();
    let added: Vec<_> = added.iter().filter(|(path, _)| !origins.contains_key(path)).collect();
    if deleted.is_empty() || added.is_empty() {
        return Ok(origins);
    }
    let (mut index, mut pairs) = (Index::default(), Vec::new());
    for &&(path, version) in &deleted {
        index.add(path, Pieces::of(read(version)?.as_deref()));
    }
    for &&(path, version) in &added {
        for (number, likeness) in index.similar(path, &Pieces::of(read(version)?.as_deref())) {
            pairs.extend(deleted.get(number).map(|origin| (likeness, path, **origin)));
        }
    }
    pairs.sort_by_key(|&(likeness, path, (old, _))| (Reverse((likeness, shared_end(old, path).len())), path, old));
    for (_, path, origin) in pairs {
        if !origins.contains_key(path) && taken.insert(origin.0) {
            origins.insert(path, origin);
        }
    }
    Ok(origins)
}

/// These need not be read. Files that keep their name choose first.
fn unedited<'a, V: Copy + Eq + Hash>(deleted: &[File<'a, V>], added: &[File<'a, V>]) -> HashMap<&'a str, File<'a, V>> {
    let (mut origins, mut taken) = (HashMap::new(), HashSet::new());
    for keeps_name in [true, false] {
        let key = |path: &'a str, version: V| (version, keeps_name.then(|| name_of(path)));
        let mut equal = HashMap::<_, Vec<_>>::new();
        for &(path, version) in deleted.iter().filter(|(path, _)| !taken.contains(path)) {
            equal.entry(key(path, version)).or_default().push(path);
        }
        for &(path, version) in added.iter().rev() {
            let Some(paths) = equal.get_mut(&key(path, version)).filter(|_| !origins.contains_key(path)) else {
                continue;
            };
            let nearest = paths.iter().enumerate().rev().take(EQUAL_FILES);
            if let Some((at, _)) = nearest.min_by_key(|(_, old)| Reverse(shared_end(old, path).len())) {
                let old = paths.remove(at);
                taken.insert(old);
                origins.insert(path, (old, version));
            }
        }
    }
    origins
}

fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// How many bytes of a file each piece makes up, by its hash. A collision can only pair two files, which are then compared.
#[derive(Default)]
struct Pieces {
    bytes_of: HashMap<u64, usize>,
    bytes: usize,
}

impl Pieces {
    fn of(bytes: Option<&[u8]>) -> Self {
        let (mut pieces, text) = (Self::default(), lines::comparable(bytes).unwrap_or_default());
        for piece in lines::split(&text).flat_map(|line| line.trim_ascii().chunks(PIECE_BYTES)) {
            let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(piece);
            *pieces.bytes_of.entry(hash).or_default() += piece.len();
            pieces.bytes += piece.len();
        }
        pieces
    }

    /// In thousandths.
    fn likeness(&self, other: &Self) -> u64 {
        let shared = self.bytes_of.iter().filter_map(|(hash, bytes)| Some(*bytes.min(other.bytes_of.get(hash)?)));
        shared.sum::<usize>() as u64 * 1000 / self.bytes.max(other.bytes).max(1) as u64
    }
}

/// The deleted files, each known by its number.
#[derive(Default)]
struct Index<'a> {
    files: Vec<Pieces>,
    pieces: usize,
    with_piece: HashMap<u64, Vec<usize>>,
    with_name: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Index<'a> {
    fn add(&mut self, path: &'a str, pieces: Pieces) {
        let pieces = if self.pieces + pieces.bytes_of.len() <= MOST_PIECES { pieces } else { Pieces::default() };
        for hash in pieces.bytes_of.keys() {
            self.with_piece.entry(*hash).or_default().push(self.files.len());
        }
        self.with_name.entry(name_of(path)).or_default().push(self.files.len());
        self.pieces += pieces.bytes_of.len();
        self.files.push(pieces);
    }

    /// The files that it could have been, with their likeness.
    fn similar(&self, path: &str, pieces: &Pieces) -> Vec<(usize, u64)> {
        let mut votes = HashMap::<usize, usize>::new();
        for (hash, bytes) in &pieces.bytes_of {
            for number in
                self.with_piece.get(hash).filter(|files| files.len() <= FILES_FOR_A_PIECE).into_iter().flatten()
            {
                *votes.entry(*number).or_default() += bytes;
            }
        }
        let mut votes: Vec<_> = votes.into_iter().collect();
        votes.sort_unstable_by_key(|&(number, bytes)| (Reverse(bytes), number));
        let namesakes = self.with_name.get(name_of(path)).into_iter().flatten().copied().take(CANDIDATES);
        let candidates = votes.into_iter().map(|(number, _)| number).take(CANDIDATES).chain(namesakes);
        let rated = candidates.filter_map(|number| Some((number, pieces.likeness(self.files.get(number)?))));
        rated.filter(|(_, likeness)| *likeness >= 500).collect()
    }
}
