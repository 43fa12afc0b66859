//! Which entries stand for one person. A threshold counts people, and not keys or signatures.

use std::collections::HashMap;

use super::TrustEntry;
use super::key::RawKey;
use crate::util::text::nfc;

/// Two entries that have one of these in common are one person.
#[derive(PartialEq, Eq, Hash)]
enum Mark<'a> {
    Key(&'a RawKey),
    /// A name in the policy, or a principal in an allowed-signers file.
    Name(String),
}

fn marks(entry: &TrustEntry) -> Vec<Mark<'_>> {
    let name = |name: &String| Mark::Name(nfc(&name.trim().to_lowercase()));
    let mut marks = Vec::from_iter(entry.name.as_ref().map(name));
    if let Some(key) = entry.key() {
        marks.extend(key.principals.iter().map(name));
        marks.extend(key.raw_keys.iter().map(Mark::Key));
    }
    marks
}

/// For each entry, the number of the first entry to which a chain of common marks leads.
pub fn of(entries: &[TrustEntry]) -> Vec<usize> {
    let mut holders: HashMap<Mark<'_>, Vec<usize>> = HashMap::new();
    for (number, entry) in entries.iter().enumerate() {
        for mark in marks(entry) {
            holders.entry(mark).or_default().push(number);
        }
    }
    let mut people = vec![None; entries.len()];
    for first in 0..entries.len() {
        let mut pending = vec![first];
        while let Some(number) = pending.pop() {
            if let (Some(person @ None), Some(entry)) = (people.get_mut(number), entries.get(number)) {
                *person = Some(first);
                pending.extend(marks(entry).iter().filter_map(|mark| holders.remove(mark)).flatten());
            }
        }
    }
    people.into_iter().flatten().collect()
}
