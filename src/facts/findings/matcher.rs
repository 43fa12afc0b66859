//! Pairs the findings of a run with those of its baseline, one to one.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::Hash;

use super::lines::{self, Line};
use super::spots::{Spot, Spots, Within};
use super::{JoinedResult, hash_of, renames};
use crate::facts::change::Change;
use crate::model::items::{Rating, ScanResult};

/// Each kind of fingerprint costs a pass over the findings. Those of further kinds are matched by their messages.
const MAX_FINGERPRINT_NAMES: usize = 16;

pub struct Item<'a> {
    result: &'a ScanResult,
    /// A hash of its tool, its rule and the names of its packages.
    subject: u64,
    spot: Spot,
    /// Its number on the other side.
    pub partner: Option<usize>,
}

/// The items of each side are in the order of its findings.
pub struct Matcher<'a> {
    pub old: Vec<Item<'a>>,
    pub now: Vec<Item<'a>>,
}

/// An item that has no partner yet. In order, equal items stand together: first the old ones, and each side by its lines.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    key: u64,
    standing: (Option<bool>, Option<Rating>),
    is_now: bool,
    line: u32,
    number: usize,
}

impl<'a> Matcher<'a> {
    /// The surest ways come first, so that a vaguer one cannot take a finding's real partner.
    pub fn pair(old: &[JoinedResult<'a>], now: &[JoinedResult<'a>], change: Option<&Change>) -> Self {
        let spots = Spots::of(old, now, change);
        let items = |side: &[JoinedResult<'a>], spots: Vec<Spot>| {
            let item = |(&JoinedResult { result, .. }, spot): (&JoinedResult<'a>, Spot)| {
                let subject = hash_of((&result.tool, &result.rule, package_names(result)));
                Item { result, subject, spot, partner: None }
            };
            side.iter().zip(spots).map(item).collect()
        };
        let mut matcher = Self { old: items(old, spots.old), now: items(now, spots.now) };
        matcher.pair_packages();

        let mut names = BTreeSet::new();
        for fingerprint in old.iter().flat_map(|found| &found.result.fingerprints) {
            if names.len() < MAX_FINGERPRINT_NAMES {
                names.insert(fingerprint.split('\0').next());
            }
        }
        let fingerprint = |item: &Item<'a>, name: Option<&str>| {
            item.result.fingerprints.iter().find(|fingerprint| fingerprint.split('\0').next() == name)
        };
        for name in &names {
            matcher.pair_by(|item| Some((item.subject, item.spot, fingerprint(item, *name)?)));
        }
        matcher.pair_by_messages();
        let name_of =
            |file| spots.files.get_index(file).and_then(|(_, path)| path.rsplit('/').next()).unwrap_or_default();
        if matcher.follow_renames(name_of) {
            matcher.pair_by_messages();
        }
        // Some fingerprints are only a hash of the line, which another file may have too.
        for name in &names {
            matcher.pair_by(|item| Some((item.subject, fingerprint(item, *name).filter(|_| item.may_have_moved())?)));
        }
        // If we cannot tell a vulnerability's package, its message stands for that.
        matcher.pair_by(|item| item.result.is_about_a_package().then_some((item.subject, item.result.wording_hash)));
        matcher
    }

    fn pair_by_messages(&mut self) {
        self.pair_by(|item| Some((item.subject, item.spot, item.result.message_hash)));
        self.pair_by(|item| Some((item.subject, item.spot, item.result.wording_hash)));
    }

    /// The same vulnerability in the same package is the same, whatever its line, its version or the target's name.
    fn pair_packages(&mut self) {
        for (with_file, with_version) in [(true, true), (true, false), (false, true), (false, false)] {
            self.pair_by(|item| {
                let version = &item.result.packages().next()?.version;
                Some((item.subject, with_file.then_some(item.spot.file), with_version.then_some(version)))
            });
        }
        // A scanner may rename an advisory once it has a CVE.
        for prefix in ["CVE-", "GHSA-"] {
            self.pair_by(|&Item { result, .. }| {
                result.packages().next()?;
                Some((&result.tool, result.ids().filter(|id| id.starts_with(prefix)).min()?, package_names(result)))
            });
        }
        // A finding about several packages is still the same when some of them are fixed.
        let mut wider = HashMap::new();
        for (number, Item { result, .. }) in self.old.iter().enumerate().filter(|(_, old)| old.partner.is_none()) {
            for package in &result.several_packages {
                wider.insert((&result.tool, &result.rule, &package.name), number);
            }
        }
        let mut pairs = Vec::new();
        for (number, Item { result, .. }) in self.now.iter().enumerate().filter(|(_, new)| new.partner.is_none()) {
            let mut olds = result.packages().map(|package| wider.get(&(&result.tool, &result.rule, &package.name)));
            if let Some(old) = olds.next().flatten().filter(|first| olds.all(|old| old == Some(first))) {
                pairs.push((*old, number));
            }
        }
        for (old, now) in pairs {
            self.link(old, now);
        }
    }

    /// Moves the baseline's findings to the new names of their files, and says whether there was any.
    fn follow_renames<'n>(&mut self, name_of: impl Fn(usize) -> &'n str) -> bool {
        if self.is_done() {
            return false;
        }
        let only_in = |own: &[Item<'_>], other: &[Item<'_>]| {
            let open = own.iter().filter(|item| item.partner.is_none() && item.may_have_moved());
            let mut numbers: HashSet<_> = open.map(|item| item.spot.file).collect();
            for item in other {
                numbers.remove(&item.spot.file);
            }
            let mut files = renames::Files::new();
            for Item { result, subject, spot, .. } in own.iter().filter(|item| numbers.contains(&item.spot.file)) {
                files.entry(spot.file).or_default().push(hash_of((subject, result.wording_hash, result.line)));
            }
            files
        };
        let renamed = renames::find(only_in(&self.old, &self.now), only_in(&self.now, &self.old), name_of);
        for old in &mut self.old {
            old.spot.file = renamed.get(&old.spot.file).copied().unwrap_or(old.spot.file);
        }
        !renamed.is_empty()
    }

    fn is_done(&self) -> bool {
        [&self.old, &self.now].iter().any(|side| side.iter().all(|item| item.partner.is_some()))
    }

    /// Pairs the findings that have equal keys. Where there is a choice, those that are alike suppressed or open, and alike
    /// severe, come first.
    fn pair_by<K: Hash>(&mut self, key: impl Fn(&Item<'a>) -> Option<K>) {
        if self.is_done() {
            return;
        }
        let mut entries = Vec::new();
        for (side, is_now) in [(&self.old, false), (&self.now, true)] {
            for (number, item) in side.iter().enumerate().filter(|(_, item)| item.partner.is_none()) {
                let entry = |key| Entry { key, standing: (None, None), is_now, line: item.line(), number };
                entries.extend(key(item).map(hash_of).map(entry));
            }
        }
        let mut contested = Vec::new();
        for sides in groups(&mut entries) {
            match sides {
                ([old], [now]) => self.link(old.number, now.number),
                (old, now) => contested.extend(old.iter().chain(now)),
            }
        }
        for (with_state, with_rating) in [(true, true), (true, false), (false, false)] {
            contested.retain_mut(|entry: &mut Entry| {
                let Some(Item { result, partner: None, .. }) = self.item(entry) else { return false };
                entry.standing = (with_state.then_some(result.is_suppressed), with_rating.then_some(result.rating));
                true
            });
            let (even, uneven): (Vec<_>, _) = groups(&mut contested).partition(|(old, now)| old.len() == now.len());
            for (old, now) in even.into_iter().flat_map(|(old, now)| old.iter().zip(now)) {
                self.link(old.number, now.number);
            }
            if !uneven.is_empty() {
                self.pair_by_lines(&uneven);
            }
        }
    }

    /// In each of these groups, one side has more findings than the other.
    fn pair_by_lines(&mut self, groups: &[(&[Entry], &[Entry])]) {
        let groups = groups.iter().map(|&(old, now)| if old.len() < now.len() { (old, now) } else { (now, old) });
        let file_of = |matcher: &Self, few: &[Entry]| {
            few.first().and_then(|first| Some((first.is_now, matcher.item(first)?.spot.file)))
        };
        // How far the findings of these files that have a partner are from it, by their own lines.
        let mut shifts: HashMap<_, Vec<(u32, i64)>> =
            groups.clone().filter_map(|(few, _)| Some((file_of(self, few)?, Vec::new()))).collect();
        for (own, other, is_now) in [(&self.old, &self.now, false), (&self.now, &self.old, true)] {
            for item in own.iter().filter(|item| item.result.line.is_some()) {
                let partner = item.partner.and_then(|partner| other.get(partner));
                if let Some((partner, shifts)) = partner.zip(shifts.get_mut(&(is_now, item.spot.file))) {
                    shifts.push((item.line(), i64::from(partner.line()) - i64::from(item.line())));
                }
            }
        }
        shifts.values_mut().for_each(|shifts| shifts.sort_unstable());

        for (few, many) in groups {
            let shifts = file_of(self, few).and_then(|file| shifts.get(&file)).map(Vec::as_slice).unwrap_or_default();
            let (mut few_lines, mut previous) = (Vec::new(), 0);
            for entry in few {
                let above = shifts.partition_point(|(line, _)| *line <= entry.line).checked_sub(1);
                let above = above.and_then(|above| shifts.get(above)).filter(|(line, _)| *line > previous);
                few_lines.push(Line { number: entry.line.into(), shift_above: above.map(|(_, shift)| *shift) });
                previous = entry.line;
            }
            let chosen = lines::choose(&few_lines, &Vec::from_iter(many.iter().map(|entry| i64::from(entry.line))));
            for (one, other) in few.iter().zip(chosen.into_iter().filter_map(|position| many.get(position))) {
                let (old, now) = if one.is_now { (other, one) } else { (one, other) };
                self.link(old.number, now.number);
            }
        }
    }

    fn item(&self, entry: &Entry) -> Option<&Item<'a>> {
        if entry.is_now { self.now.get(entry.number) } else { self.old.get(entry.number) }
    }

    fn link(&mut self, old: usize, now: usize) {
        if let (Some(Item { partner: one @ None, .. }), Some(Item { partner: other @ None, .. })) =
            (self.old.get_mut(old), self.now.get_mut(now))
        {
            (*one, *other) = (Some(now), Some(old));
        }
    }
}

impl Item<'_> {
    fn line(&self) -> u32 {
        self.result.line.unwrap_or(0)
    }

    /// Where there is a change to follow, nothing is guessed.
    fn may_have_moved(&self) -> bool {
        self.spot.within == Within::Anywhere
    }
}

fn package_names(result: &ScanResult) -> BTreeSet<&str> {
    result.packages().map(|package| package.name.as_str()).collect()
}

/// The old and the present entries of each key and standing that both sides have.
fn groups(entries: &mut [Entry]) -> impl Iterator<Item = (&[Entry], &[Entry])> {
    entries.sort_unstable();
    let groups = entries.chunk_by(|one, other| (one.key, one.standing) == (other.key, other.standing));
    let sides = groups.filter_map(|group| group.split_at_checked(group.partition_point(|entry| !entry.is_now)));
    sides.filter(|(old, now)| !old.is_empty() && !now.is_empty())
}
