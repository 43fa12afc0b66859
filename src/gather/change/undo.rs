//! Takes a diff back, in memory and from its end, to get the files as they were. That proves that it fits the checkout, and
//! makes one change of a series of patches.

use std::collections::BTreeMap;

use sha1::{Digest, Sha1};

use super::diff::{Action, Hunk, Section};
use super::names::shared_end;
use super::{Edit, MOST_BYTES, lines};
use crate::model::shown_path;
use crate::source::checkout::Checkout;
use crate::util::limits::Limit;

/// A short diff can name large files, and one file many times.
const ALL_BYTES: Limit = Limit { max: 1 << 30, name: "1 GiB for the files that a diff changes; use --since" };

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Version {
    Known(Vec<u8>),
    /// The number tells it from others.
    Unknown(usize),
}

impl Version {
    pub fn bytes(&self) -> Option<&[u8]> {
        match self {
            Self::Known(bytes) => Some(bytes),
            Self::Unknown(_) => None,
        }
    }
}

struct Files<'a> {
    checkout: &'a Checkout,
    /// Each file as far as the diff is taken back, and as it is on disk.
    touched: BTreeMap<String, (Option<Version>, Option<Version>)>,
    unknown: usize,
    bytes: usize,
}

pub fn all(sections: &[Section<'_>], checkout: &Checkout) -> Result<Vec<Edit<Version>>, String> {
    let mut files = Files { checkout, touched: BTreeMap::new(), unknown: 0, bytes: 0 };
    for (number, section) in sections.iter().rev().enumerate().filter(|(_, section)| !section.is_special) {
        files.undo(section, number == 0)?;
    }
    Ok(files.touched.into_iter().map(|(path, (old, new))| (path, old, new)).collect())
}

fn misfit(path: &str, why: &str) -> String {
    format!(
        "the diff does not fit the files: {} {why}. --repo must be the folder in which its paths begin, with the change applied",
        shown_path(path)
    )
}

impl Files<'_> {
    fn has(&self, path: &str) -> bool {
        self.touched.get(path).map_or_else(|| self.checkout.has(path), |(version, _)| version.is_some())
    }

    fn unknown(&mut self) -> Version {
        self.unknown += 1;
        Version::Unknown(self.unknown)
    }

    /// The prefix of a name is what the two sides do not share. If no file lies there, it is the shortest that leads to one.
    fn path_of<'s>(&self, section: &'s Section<'_>) -> &'s str {
        let (old, new) = (section.old_name.as_str(), section.new_name.as_str());
        let likely = match (section.action, shared_end(old, new)) {
            (Action::Rename | Action::Copy, _) => new,
            _ if new.is_empty() => old.strip_prefix("a/").unwrap_or(old),
            _ if old.is_empty() => new.strip_prefix("b/").unwrap_or(new),
            (_, "") => new,
            (_, shared) => shared,
        };
        if matches!(section.action, Action::Delete | Action::EditOrDelete) {
            return likely;
        }
        let ends = std::iter::successors(Some(new), |name| Some(name.split_once('/')?.1));
        let is_there = |path: &&str| self.has(path) || self.checkout.is_linked(path);
        [likely].into_iter().chain(ends).find(is_there).unwrap_or(likely)
    }

    /// Takes the file out, and notes what the disk has if this is the first time.
    fn take(&mut self, path: &str, is_needed: bool) -> Result<Option<Version>, String> {
        if let Some((version, _)) = self.touched.get_mut(path) {
            return Ok(version.take());
        }
        let mut version = None;
        if self.checkout.has(path) {
            let bytes = if is_needed { self.checkout.read(path, MOST_BYTES) } else { Ok(None) };
            let bytes = bytes.map_err(|error| format!("the changed file {} {error}", shown_path(path)))?;
            version =
                Some(bytes.filter(|bytes| lines::are_few_enough(bytes)).map_or_else(|| self.unknown(), Version::Known));
        }
        self.touched.insert(path.to_owned(), (None, version.clone()));
        Ok(version)
    }

    fn put(&mut self, path: &str, version: Version) -> Result<(), String> {
        if self.take(path, false)?.is_some() {
            return Err(misfit(path, "is still there"));
        }
        self.touched.entry(path.to_owned()).or_default().0 = Some(version);
        Ok(())
    }

    fn undo(&mut self, section: &Section<'_>, is_last: bool) -> Result<(), String> {
        let path = self.path_of(section);
        // `diff` follows links, and git gives no mode for a link or a submodule that is only renamed.
        let is_submodule = section.action == Action::Rename && section.ids.is_none() && self.checkout.has_folder(path);
        if section.action != Action::Delete && !self.has(path) && (is_submodule || self.checkout.is_linked(path)) {
            return Ok(());
        }
        let after = match section.action {
            Action::Delete => Version::Known(Vec::new()),
            Action::EditOrDelete if !self.has(path) => Version::Known(Vec::new()),
            _ => self.take(path, !section.omits_lines)?.ok_or_else(|| misfit(path, "is not there"))?,
        };
        self.bytes += after.bytes().map_or(0, <[u8]>::len);
        ALL_BYTES.check(self.bytes).map_err(|limit| format!("the change {limit}"))?;
        let before = match &after {
            Version::Known(bytes) if !section.omits_lines => Version::Known(
                reverse(&section.hunks, bytes)
                    .map_err(|line| misfit(path, &format!("has other content on line {line}")))?,
            ),
            _ if section.hunks.is_empty() && !section.omits_lines => after.clone(),
            _ => self.unknown(),
        };
        if section.action == Action::Add && before.bytes().is_some_and(|rest| !rest.is_empty()) {
            return Err(misfit(path, "has more lines than the diff adds"));
        }
        if is_last && section.action != Action::Add && lacks_hunks(section, &before, &after) {
            return Err(format!(
                "the diff lacks some changes of {}: it is cut short, or ignores white space; give the whole output of a plain `git diff`",
                shown_path(path)
            ));
        }
        match section.action {
            Action::Add | Action::Copy => Ok(()),
            Action::Rename => self.put(&section.old_name, before),
            Action::Edit | Action::Delete | Action::EditOrDelete => self.put(path, before),
        }
    }
}

/// The file before the hunks. The error is the first line that is not as they say.
fn reverse(hunks: &[Hunk<'_>], after: &[u8]) -> Result<Vec<u8>, usize> {
    let (mut before, mut lines, mut done) = (Vec::new(), lines::split(after), 0);
    for hunk in hunks {
        for _ in 0..hunk.start.checked_sub(done).ok_or(done)? {
            before.extend(lines.next().ok_or(hunk.start)?);
        }
        done = hunk.start;
        for expected in &hunk.new {
            done += 1;
            // A checkout may have other line ends than git has stored.
            lines.next().filter(|line| line.trim_ascii() == expected.trim_ascii()).ok_or(done)?;
        }
        before.extend(hunk.old.iter().copied().flatten());
    }
    before.extend(lines.flatten());
    Ok(before)
}

/// A diff that is cut between two hunks is well formed, and only git's ids show it. They say nothing if the file on disk is
/// not what git has stored, as under a filter.
fn lacks_hunks(section: &Section<'_>, before: &Version, after: &Version) -> bool {
    let (Some((old, new)), Some(before), Some(after)) = (section.ids, before.bytes(), after.bytes()) else {
        return false;
    };
    let has_id = |bytes: &[u8], id: &[u8]| {
        let digest = Sha1::new().chain_update(format!("blob {}\0", bytes.len())).chain_update(bytes).finalize();
        base16ct::lower::encode_string(&digest).as_bytes().starts_with(id)
    };
    has_id(after, new) && !after.contains(&b'\r') && !has_id(before, old) && !has_id(&with_crlf(before), old)
}

/// A shell that writes CRLF hides whether the removed lines had it.
fn with_crlf(bytes: &[u8]) -> Vec<u8> {
    bytes.split(|byte| *byte == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..])
}
