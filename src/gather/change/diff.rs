//! Parses a unified diff. Every line must have a known place in one, so that nothing else is taken for "no change". No
//! error quotes a line.

use std::borrow::Cow;

use super::{lines, names};
use crate::util::limits;
use crate::util::text::{self, from, upto};

const CURE: &str = "give the whole output of `git diff` or `diff -ruN`";
const CUT_SHORT: &str = "the diff is cut short, or damaged";

/// How git's ids of an empty file begin, by SHA-1 and by SHA-256.
const EMPTY_FILE: [&[u8]; 2] = [b"e69d", b"473a"];

/// What a diff says of one file.
#[derive(Debug, Default)]
pub struct Section<'a> {
    /// With their prefixes, unless the file is renamed or copied.
    pub old_name: String,
    pub new_name: String,
    pub action: Action,
    /// The lines are left out, as for a binary file.
    pub omits_lines: bool,
    /// It is a link or a submodule.
    pub is_special: bool,
    /// The starts of git's ids for the content before and after.
    pub ids: Option<(&'a [u8], &'a [u8])>,
    pub hunks: Vec<Hunk<'a>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Action {
    #[default]
    Edit,
    Add,
    Delete,
    Rename,
    Copy,
    /// `diff` says no more of a binary file than that it differs, even if it is gone.
    EditOrDelete,
}

#[derive(Debug)]
pub struct Hunk<'a> {
    /// How many lines of the new file stand before it.
    pub start: usize,
    /// With their ends.
    pub old: Vec<&'a [u8]>,
    pub new: Vec<&'a [u8]>,
}

/// Undoes what a shell or a terminal does to a diff: a byte-order mark, UTF-16, colour and CRLF.
pub fn plain(bytes: &[u8]) -> Cow<'_, [u8]> {
    let mut text = text::utf8_or_raw(bytes.strip_prefix(text::UTF8_BOM).unwrap_or(bytes));
    if lines::split(&text).any(|line| line.starts_with(b"\x1b[")) {
        let mut pieces = text.split(|byte| *byte == 0x1b);
        let mut plain = pieces.next().unwrap_or_default().to_vec();
        for piece in pieces {
            let end = 1 + piece.iter().skip(1).take_while(|byte| byte.is_ascii_digit() || **byte == b';').count();
            match (piece.first(), from(piece, end)) {
                (Some(b'['), [b'm', rest @ ..]) => plain.extend(rest),
                _ => plain.extend([0x1b].iter().chain(piece)),
            }
        }
        text = plain.into();
    }
    if lines::split(&text).next().is_some_and(|first| first.ends_with(b"\r\n")) {
        let with_lf = |line| <[u8]>::strip_suffix(line, b"\r\n").map_or([line, b""], |line| [line, b"\n"]);
        text = lines::split(&text).flat_map(with_lf).flatten().copied().collect::<Vec<_>>().into();
    }
    text
}

pub fn parse(text: &[u8]) -> Result<Vec<Section<'_>>, String> {
    limits::REPORT_LINES.check(text::line_count(text)).map_err(|limit| format!("the diff {limit}"))?;
    let mut parser = Parser { rest: text, line: 0 };
    parser.sections().map_err(|why| format!("line {}: {why}; {CURE}", parser.line.max(1)))
}

struct Parser<'a> {
    rest: &'a [u8],
    /// The number of the last line that was taken.
    line: usize,
}

fn starts_with_any(line: &[u8], starts: &[&str]) -> bool {
    starts.iter().any(|start| line.starts_with(start.as_bytes()))
}

/// The first line of a commit, from `git format-patch` or `git show`.
fn begins_commit(line: &[u8]) -> bool {
    let id = line.strip_prefix(b"From ").or(line.strip_prefix(b"commit ")).unwrap_or_default();
    id.iter().take_while(|byte| byte.is_ascii_hexdigit()).count() >= 7
}

impl<'a> Parser<'a> {
    fn next(&mut self) -> Option<&'a [u8]> {
        let line = lines::split(self.rest).next()?;
        (self.rest, self.line) = (from(self.rest, line.len()), self.line + 1);
        Some(line)
    }

    /// What follows `start` on the next line, which is only taken if it begins so.
    fn after(&mut self, start: &str) -> Option<&'a [u8]> {
        if !self.rest.starts_with(start.as_bytes()) {
            return None;
        }
        let rest = from(self.next()?, start.len());
        Some(rest.strip_suffix(b"\n").unwrap_or(rest))
    }

    fn sections(&mut self) -> Result<Vec<Section<'a>>, &'static str> {
        // A commit's message and a mail's signature are prose, which only a header of git's ends.
        let (mut sections, mut is_in_prose, mut awaits_section) = (Vec::new(), false, false);
        while !self.rest.is_empty() {
            let section = if let Some(names) = self.after("diff --git ") {
                self.git_section(names)?
            } else if !is_in_prose && self.rest.starts_with(b"--- ") {
                self.body(Section::default())?
            } else if !is_in_prose && let Some(names) = self.after("Binary files ") {
                let names = names.strip_suffix(b" differ").and_then(|names| names::pair(names, b" and "));
                let (old_name, new_name) = names.ok_or(CUT_SHORT)?;
                Section { old_name, new_name, action: Action::EditOrDelete, omits_lines: true, ..Section::default() }
            } else {
                let line = self.next().unwrap_or_default();
                let is_statistic = sections.is_empty() && line.starts_with(b" ");
                if starts_with_any(line, &["diff --cc ", "diff --combined "]) {
                    return Err("this is the combined diff of a merge, which leaves lines out");
                } else if begins_commit(line) {
                    (is_in_prose, awaits_section) = (true, true);
                } else if line == b"-- \n" || line.starts_with(b"base-commit: ") {
                    is_in_prose = true;
                } else if is_in_prose || line.trim_ascii().is_empty() {
                } else if is_statistic || starts_with_any(line, &["diff ", "Index: ", "====="]) {
                    awaits_section = true;
                } else if line.starts_with(b"Only in ") {
                    return Err("the diff leaves out a file that only one side has");
                } else {
                    return Err("expected a unified diff");
                }
                continue;
            };
            sections.push(section);
            limits::ENTRIES.check(sections.len()).map_err(|_| "the diff has too many files")?;
            (is_in_prose, awaits_section) = (false, false);
        }
        if awaits_section || (is_in_prose && sections.is_empty()) {
            return Err("expected the changed lines of a file, found the end");
        }
        Ok(sections)
    }

    fn git_section(&mut self, both_names: &[u8]) -> Result<Section<'a>, &'static str> {
        let (old_name, new_name) = names::pair(both_names, b" ").ok_or(CUT_SHORT)?;
        let mut section = Section { old_name, new_name, ..Section::default() };
        let is_special = |mode: &[u8]| matches!(mode, b"120000" | b"160000");
        let (mut is_all_alike, mut has_new_mode) = (false, false);
        loop {
            if let Some(mode) = self.after("new file mode ") {
                (section.action, section.is_special) = (Action::Add, is_special(mode));
            } else if let Some(mode) = self.after("deleted file mode ") {
                (section.action, section.is_special) = (Action::Delete, is_special(mode));
            } else if let Some(name) = self.after("rename from ").or_else(|| self.after("copy from ")) {
                section.old_name = names::one(name).ok_or(CUT_SHORT)?;
            } else if let Some(name) = self.after("rename to ") {
                (section.action, section.new_name) = (Action::Rename, names::one(name).ok_or(CUT_SHORT)?);
            } else if let Some(name) = self.after("copy to ") {
                (section.action, section.new_name) = (Action::Copy, names::one(name).ok_or(CUT_SHORT)?);
            } else if let Some(index) = self.after("index ") {
                let mut words = index.split(|byte| b". ".contains(byte)).filter(|word| !word.is_empty());
                section.ids = Some(words.next().zip(words.next()).ok_or(CUT_SHORT)?);
                section.is_special |= words.next().is_some_and(is_special);
            } else if let Some(likeness) = self.after("similarity index ") {
                is_all_alike = likeness == b"100%";
            } else if self.after("new mode ").is_some() {
                has_new_mode = true;
            } else if self.after("old mode ").or_else(|| self.after("dissimilarity index ")).is_none() {
                break;
            }
        }
        if self.rest.starts_with(b"--- ") {
            return self.body(section);
        }
        if self.after("GIT binary patch").is_some() {
            // Each of its two blocks ends with an empty line.
            while self.after("literal ").or_else(|| self.after("delta ")).is_some() {
                while self.next().ok_or(CUT_SHORT)? != b"\n" {}
            }
            section.omits_lines = true;
        }
        section.omits_lines |= self.after("Binary files ").is_some();
        let is_empty = |id| EMPTY_FILE.contains(&upto(id, 4));
        let needs_no_lines = match (section.action, section.ids) {
            (Action::Add, Some((_, id))) | (Action::Delete, Some((id, _))) => is_empty(id),
            (Action::Rename | Action::Copy, None) => is_all_alike,
            (Action::Edit, None) => has_new_mode,
            _ => false,
        };
        if section.omits_lines || needs_no_lines { Ok(section) } else { Err(CUT_SHORT) }
    }

    /// The two lines of names, and the hunks.
    fn body(&mut self, mut section: Section<'a>) -> Result<Section<'a>, &'static str> {
        let (old, new) = self.after("--- ").zip(self.after("+++ ")).ok_or("expected a unified diff")?;
        while let Some(header) = self.after("@@ -") {
            section.hunks.push(self.hunk(header).ok_or(CUT_SHORT)?);
        }
        let first = section.hunks.first().ok_or(CUT_SHORT)?;
        let (old, new) = (name_if_there(old, &first.old)?, name_if_there(new, &first.new)?);
        if section.action == Action::Edit {
            section.action = match (old.1, new.1) {
                (false, _) => Action::Add,
                (_, false) => Action::Delete,
                _ => Action::Edit,
            };
            (section.old_name, section.new_name) = (old.0, new.0);
        }
        // For a file in Git LFS, these are the lines of its pointer.
        let is_pointer = |lines: &[&[u8]]| lines.iter().any(|line| line.starts_with(b"oid sha256:"));
        let is_short = first.start <= 1 && first.new.len() <= 3 && section.hunks.len() == 1;
        section.omits_lines = is_short && is_pointer(&first.new);
        Ok(section)
    }

    fn hunk(&mut self, header: &[u8]) -> Option<Hunk<'a>> {
        let mut words = header.split(|byte| *byte == b' ');
        let ((_, old_count), (start, new_count)) = (range(words.next()?)?, range(words.next()?.strip_prefix(b"+")?)?);
        if words.next()? != b"@@" || (old_count, new_count) == (0, 0) {
            return None;
        }
        let start = if new_count == 0 { start } else { start.checked_sub(1)? };
        let mut hunk = Hunk { start, old: Vec::new(), new: Vec::new() };
        while hunk.old.len() < old_count || hunk.new.len() < new_count {
            let (sign, mut line) = match self.next()? {
                // Editors and mailers strip the space from an empty line of context.
                line @ (b"\n" | b"\r\n") => (&b' ', line),
                line => line.split_first().filter(|(sign, _)| b" +-".contains(sign))?,
            };
            if self.after("\\").is_some() {
                line = line.strip_suffix(b"\n").unwrap_or(line);
            }
            hunk.old.extend((*sign != b'+').then_some(line));
            hunk.new.extend((*sign != b'-').then_some(line));
        }
        (hunk.old.len() == old_count && hunk.new.len() == new_count).then_some(hunk)
    }
}

/// The name in a header, and whether that side has the file. `diff -N` dates one that is not there at the start of 1970.
fn name_if_there(header: &[u8], first_lines: &[&[u8]]) -> Result<(String, bool), &'static str> {
    let (name, time) =
        memchr::memchr(b'\t', header).map_or((header, &b""[..]), |at| (upto(header, at), from(header, at + 1)));
    if name == b"/dev/null" {
        return Ok((String::new(), false));
    }
    let is_absent = first_lines.is_empty() && starts_with_any(time, &["1970-01-01", "1969-12-31", "(nonexistent)"]);
    Ok((names::one(name).ok_or(CUT_SHORT)?, !is_absent))
}

/// `START,COUNT`, or `START` for one line.
fn range(text: &[u8]) -> Option<(usize, usize)> {
    let text = str::from_utf8(text).ok()?;
    let (start, count) = text.split_once(',').unwrap_or((text, "1"));
    Some((start.parse().ok()?, count.parse().ok()?))
}
