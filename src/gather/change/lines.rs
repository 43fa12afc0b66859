//! Which lines differ between two versions of a file. Every file is text, whatever its bytes.

use std::borrow::Cow;
use std::ops::Range;

use gix_imara_diff::{Algorithm, Diff, InternedInput};

use crate::facts::change::{ChangedFile, Hunk};
use crate::util::text;

/// A line of one byte takes dozens while it is compared, so the limit on size does not bound memory.
const MOST_LINES: usize = 1_000_000;

/// The time for each line of a shuffled file grows with the file, so the stretches in which two versions differ may not both
/// be longer than this.
const LONGEST_STRETCH: usize = 100_000;

/// It stands for a length that is not known, so that no report seems to list a line past the end.
const ANY_LENGTH: u32 = u32::MAX;

/// Each line keeps its end.
pub fn split(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split_inclusive(|byte| *byte == b'\n')
}

pub fn are_few_enough(bytes: &[u8]) -> bool {
    memchr::memchr_iter(b'\n', bytes).count() <= MOST_LINES
}

/// Without a byte-order mark, and with the lines of UTF-16 where an editor shows them.
pub fn comparable(bytes: Option<&[u8]>) -> Option<Cow<'_, [u8]>> {
    bytes.filter(|bytes| are_few_enough(bytes)).map(text::utf8_or_raw)
}

pub fn unchanged(bytes: Option<&[u8]>) -> ChangedFile {
    let line_count = comparable(bytes).map_or(ANY_LENGTH, |text| split(&text).count() as u32);
    ChangedFile { line_count, ..ChangedFile::default() }
}

pub fn compare(before: Option<&[u8]>, after: Option<&[u8]>) -> ChangedFile {
    let (Some(before), Some(after)) = (comparable(before), comparable(after)) else {
        return ChangedFile { lacks_lines: true, ..unchanged(after) };
    };
    let (old, new): (Vec<_>, Vec<_>) = (split(&before).collect(), split(&after).collect());
    if shorter_stretch(&old, &new) > LONGEST_STRETCH {
        return ChangedFile { lacks_lines: true, line_count: new.len() as u32, ..ChangedFile::default() };
    }
    // Where an added block could stand in several places, its indentation tells which, as it does in git. So the lines
    // only lose their indentation where that makes the change smaller.
    let (indented, trimmed) = (hunks(&old, &new, <[u8]>::trim_ascii_end), hunks(&old, &new, <[u8]>::trim_ascii));
    let added = |hunks: &[Hunk]| hunks.iter().map(|hunk| hunk.new.len()).sum::<usize>();
    let hunks = if added(&trimmed) < added(&indented) { trimmed } else { indented };
    let is_blank = |line: &u32| new.get(*line as usize - 1).is_some_and(|line| line.trim_ascii().is_empty());
    let blank_lines = hunks.iter().flat_map(|hunk| hunk.new.clone()).filter(is_blank).collect();
    ChangedFile { hunks, blank_lines, line_count: new.len() as u32, ..ChangedFile::default() }
}

/// How many lines the shorter version has from the first difference to the last.
fn shorter_stretch(old: &[&[u8]], new: &[&[u8]]) -> usize {
    let is_same = |(old, new): &(&&[u8], &&[u8])| old.trim_ascii_end() == new.trim_ascii_end();
    let start = old.iter().zip(new).take_while(is_same).count();
    let end = old.iter().rev().zip(new.iter().rev()).take_while(is_same).count();
    old.len().min(new.len()).saturating_sub(start + end)
}

fn hunks(old: &[&[u8]], new: &[&[u8]], trim: fn(&[u8]) -> &[u8]) -> Vec<Hunk> {
    let mut input = InternedInput::<&[u8]>::default();
    input.update_before(old.iter().map(|line| trim(line)));
    input.update_after(new.iter().map(|line| trim(line)));
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_lines(&input);
    let from_one = |lines: Range<u32>| lines.start + 1..lines.end + 1;
    diff.hunks().map(|hunk| Hunk { old: from_one(hunk.before), new: from_one(hunk.after) }).collect()
}
