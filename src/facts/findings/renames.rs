//! Without a change, a file was renamed if it has no finding left, and all that it had reappear on the same lines of one
//! file that had none. The files of a renamed folder are found in the same way.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use super::hash_of;

/// Thousands of files may have one finding in common, and only so many of them are tried for each file that is gone.
const MAX_TRIES: usize = 16;

/// The files that only one side has, by their numbers. Each finding is a hash of what it says and of its line.
pub type Files = BTreeMap<usize, Vec<u64>>;

/// For each file in `gone` that was renamed, its number in `arrived`.
pub fn find<'a>(mut gone: Files, mut arrived: Files, name_of: impl Fn(usize) -> &'a str) -> HashMap<usize, usize> {
    gone.values_mut().chain(arrived.values_mut()).for_each(|findings| findings.sort_unstable());
    // A file with few findings fits in many places, and must not take the only place of one with more.
    let mut gone = Vec::from_iter(gone);
    gone.sort_by_key(|(_, findings)| Reverse(findings.len()));
    let mut renamed = HashMap::new();
    // The surest ways come first: the file has gained no finding, and it has kept its name in another folder.
    for (is_whole, keeps_name) in [(true, true), (true, false), (false, true), (false, false)] {
        let keys = |file: usize, findings: &[u64]| {
            let name = keeps_name.then(|| name_of(file));
            if is_whole {
                vec![hash_of((name, findings))]
            } else {
                findings.iter().map(|finding| hash_of((name, finding))).collect()
            }
        };
        let mut holders: HashMap<_, Vec<_>> = HashMap::new();
        for (file, findings) in arrived.iter().rev() {
            for key in keys(*file, findings) {
                holders.entry(key).or_default().push(*file);
            }
        }
        gone.retain(|(file, findings)| {
            let rarest = keys(*file, findings).into_iter().min_by_key(|key| holders.get(key).map_or(0, Vec::len));
            let Some(files) = rarest.and_then(|key| holders.get_mut(&key)) else { return true };
            while files.pop_if(|other| !arrived.contains_key(other)).is_some() {}
            let has_all = |other: &&usize| arrived.get(other).is_some_and(|theirs| holds(theirs, findings));
            let Some(other) = files.iter().rev().take(MAX_TRIES).find(has_all) else { return true };
            arrived.remove(other);
            renamed.insert(*file, *other);
            false
        });
    }
    renamed
}

/// Both are in order. What `part` has twice, `all` must have twice.
fn holds(mut all: &[u64], part: &[u64]) -> bool {
    part.iter().all(|finding| {
        let later = all.get(all.partition_point(|other| other < finding)..).unwrap_or_default();
        all = later.get(1..).unwrap_or_default();
        later.first() == Some(finding)
    })
}
