//! Debian's control files: paragraphs of fields. What two programs could read differently is refused.

use deb822_fast::borrowed::{BorrowedParagraph, iter_paragraphs_borrowed};

use super::{BadLine, Entry};
use crate::util::digest::{Algorithm, Digest};

/// The fields that may hold digests, the preferred one first. The weak ones only serve to say why a file is not covered.
pub type DigestFields = [(&'static str, Algorithm)];

pub struct Paragraph<'a> {
    fields: BorrowedParagraph<'a>,
    pub line: usize,
}

impl<'a> Paragraph<'a> {
    pub fn value(&self, name: &str) -> Result<Option<&'a str>, BadLine> {
        match self.fields.get(name) {
            None => Ok(None),
            Some([value]) => Ok(Some(value.trim())),
            Some(_) => Err((self.line, "a field of one line goes on in the next")),
        }
    }

    /// The lines `DIGEST SIZE NAME` of the first of these fields that is there. `folder` goes before each name.
    pub fn table(&self, fields: &DigestFields, folder: &str) -> Result<Vec<Entry>, BadLine> {
        let found = fields.iter().find_map(|(name, algorithm)| Some((*name, self.fields.get(name)?, *algorithm)));
        let Some((name, rows, algorithm)) = found else { return Ok(Vec::new()) };
        let before = self.fields.iter().take_while(|field| !field.name().eq_ignore_ascii_case(name));
        let first_line = self.line + before.map(|field| field.lines().len()).sum::<usize>();
        let mut entries = Vec::new();
        for (line, row) in (first_line..).zip(rows) {
            let words: Vec<_> = row.split_ascii_whitespace().take(6).collect();
            let (hex, size, name) = match words.as_slice() {
                [] => continue,
                [hex, size, name] => (hex, size, name),
                // In a `.changes` file, `Files` also has a section and a priority.
                [hex, size, _, _, name] if algorithm == Algorithm::Md5 => (hex, size, name),
                _ => return Err((line, "expected `DIGEST SIZE NAME`")),
            };
            entries.push(entry(line, &format!("{folder}{name}"), algorithm, hex, size)?);
        }
        Ok(entries)
    }
}

pub fn entry(line: usize, path: &str, algorithm: Algorithm, hex: &str, size: &str) -> Result<Entry, BadLine> {
    let digest = Digest::parse(algorithm, hex).ok_or((line, "its digest does not match its algorithm"))?;
    let size = size.parse().ok().filter(|_| is_number(size)).ok_or((line, "its size is not a number"))?;
    Entry::new(line, path, digest, Some(size))
}

fn is_number(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit())
}

pub fn for_each<'a>(text: &'a str, mut read: impl FnMut(Paragraph<'a>) -> Result<(), BadLine>) -> Result<(), BadLine> {
    let mut starts = starts_of_paragraphs(text)?.into_iter();
    for fields in iter_paragraphs_borrowed(text) {
        let line = starts.next().unwrap_or(1);
        let fields = fields.map_err(|_| (line, "its paragraph has a line that is no field"))?;
        let mut names: Vec<_> = fields.iter().map(|field| field.name().trim().to_ascii_lowercase()).collect();
        names.sort_unstable();
        if !names.is_sorted_by(|one, next| one < next) {
            return Err((line, "its paragraph has a field twice"));
        }
        read(Paragraph { fields, line })?;
    }
    Ok(())
}

pub fn only_paragraph(text: &str) -> Result<Paragraph<'_>, BadLine> {
    let mut only = None;
    for_each(text, |paragraph| {
        let line = paragraph.line;
        if only.replace(paragraph).is_some() { Err((line, "it begins a second paragraph")) } else { Ok(()) }
    })?;
    only.ok_or((1, "expected a field"))
}

/// The numbers of their lines. To some programs a line of spaces ends a paragraph, and to others it does not.
fn starts_of_paragraphs(text: &str) -> Result<Vec<usize>, BadLine> {
    let (mut starts, mut is_inside) = (Vec::new(), false);
    for (number, line) in (1..).zip(text.split('\n')) {
        if line.is_empty() {
            is_inside = false;
        } else if line.trim_ascii().is_empty() {
            return Err((number, "it holds only spaces, so it may or may not end a paragraph"));
        } else if !is_inside && !line.starts_with('#') {
            starts.push(number);
            is_inside = true;
        }
    }
    Ok(starts)
}

fn is_field(line: &str, name: &str) -> bool {
    line.split_at_checked(name.len())
        .is_some_and(|(start, rest)| rest.starts_with(':') && start.eq_ignore_ascii_case(name))
}

pub fn has_field(head: &str, name: &str) -> bool {
    head.lines().any(|line| is_field(line, name))
}

/// Whether one of these fields is there, and goes on with a digest, a size and a name.
pub fn has_table(head: &str, fields: &DigestFields) -> bool {
    head.lines().zip(head.lines().skip(1)).any(|(line, row)| {
        let mut words = row.split_ascii_whitespace().skip(1);
        row.starts_with([' ', '\t'])
            && fields.iter().any(|(name, _)| is_field(line, name))
            && words.next().is_some_and(is_number)
            && words.next().is_some()
    })
}
