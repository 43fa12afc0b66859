//! Masks secrets and escapes control characters. Only this file can make a [`Clean`] value,
//! and output takes nothing else.

use std::borrow::Cow;
use std::fmt::Write;

use serde_json::{Map, Value};

use super::{
    Entry, FileDigest, Finding, Outcome, Place, ReleaseInfo, SignatureCheck, SignerInfo, Snippet, Table, Verdict,
};
use crate::secrets;

pub const MASK: &str = "[masked]";
const QUOTED_CHARS: usize = 160;
const IDENTIFIER_CHARS: usize = 400;
const VALUE_CHARS: usize = 4096;
const MESSAGE_CHARS: usize = 200;
/// How far past its first line a text is searched for the end of a secret that begins in that line.
const RUN_ON_BYTES: usize = 4096;

/// A value that went through the sanitizer, and can only be read since.
#[derive(Debug)]
pub struct Clean<T>(T);

impl<T: Sanitize> Clean<T> {
    pub fn new(mut value: T) -> Self {
        value.sanitize();
        Self(value)
    }

    /// Gives the value back, to be changed and sanitized again.
    pub fn reopen(self) -> T {
        self.0
    }
}

impl Clean<Verdict> {
    /// For one of several reports: lists what is left of the run's budget of findings, and takes that from it.
    pub fn draw_findings_from(&mut self, budget: &mut usize) {
        self.0.list_at_most(*budget);
        *budget = budget.saturating_sub(self.0.findings().len());
    }
}

impl Clean<String> {
    /// A sentence of ours: only the secrets in it are masked, not all of it.
    pub fn sentence(text: impl Into<String>) -> Self {
        let mut text = text.into();
        sanitize_sentence(&mut text);
        Self(text)
    }

    /// The last part of a path that the caller typed.
    pub fn typed_name(path: &std::path::Path) -> Self {
        Self::typed_path(path.file_name().map_or(path, std::path::Path::new))
    }

    /// A path that the caller typed, which may well lie in their home folder.
    pub fn typed_path(path: &std::path::Path) -> Self {
        let path = path.to_string_lossy();
        let home = secrets::find(path.as_bytes()).find(|hit| hit.rule.name == "home-path");
        let below_home = home.and_then(|hit| {
            let rest = path.get(hit.range.start..)?.trim_start_matches(['/', '\\']);
            rest.splitn(3, ['/', '\\']).nth(2)
        });
        Self::new(below_home.map_or_else(|| path.to_string(), |rest| format!("~/{rest}")))
    }
}

impl<T> std::ops::Deref for Clean<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// A value from a file, made safe for a message. We mask it before we cut it, since the scanner cannot find half a secret.
pub fn quote(value: &str) -> String {
    format!("`{}`", shorten(&mask_value(value), QUOTED_CHARS))
}

/// The name of a test, a rule, a package or a licence, as it may be shown.
pub fn identifier(name: &str) -> String {
    shorten(&mask_value(name), IDENTIFIER_CHARS).into_owned()
}

/// The same for a path that a report names. Tools write the paths of their machine, so a home folder is cut off.
pub fn shown_path(path: &str) -> String {
    identifier(&Clean::typed_path(std::path::Path::new(path)))
}

/// Free text from a report, on one line. It is absent if the text is blank.
pub fn shown_message(text: &str) -> Option<String> {
    let text = without_colour(text);
    if mask_value(&text) == MASK {
        return Some(MASK.into());
    }
    // Spaces are joined only after the cut, so that the end of a text which a reader has cut cannot move into view.
    let line = text.replace(['\n', '\r', '\t'], " ");
    let words = shorten(&mask_value(&line), MESSAGE_CHARS).split_whitespace().collect::<Vec<_>>().join(" ");
    Some(words).filter(|words| !words.is_empty())
}

/// The same for the first line that is not blank. A traceback often names a home folder, which must not mask that line.
pub fn shown_first_line(text: &str) -> Option<String> {
    let text = without_colour(text);
    let text = text.trim_start();
    let line = text.split(['\n', '\r']).next()?;
    let start = text.get(..text.floor_char_boundary(line.len() + RUN_ON_BYTES))?;
    let begins_secret = |text: &str| secrets::find(text.as_bytes()).any(|hit| hit.range.start < line.len());
    if begins_secret(start) || begins_secret(&start.replace(['\n', '\r'], "")) {
        return Some(MASK.into());
    }
    shown_message(line)
}

fn without_colour(text: &str) -> Cow<'_, str> {
    secrets::without_colour(text).map_or(text.into(), |plain| String::from_utf8_lossy(&plain).into_owned().into())
}

/// A value that holds a secret is masked whole, because we can only guess where a secret ends.
pub fn mask_value(value: &str) -> Cow<'_, str> {
    let escaped = escape_controls(value);
    let secret = secrets::holds_secret(value) || (escaped != value && hides_secret(value, &escaped));
    if secret || names_home(value) || encodes_secret(value) { Cow::Borrowed(MASK) } else { escaped }
}

/// A package URL holds other URLs with percent escapes.
fn encodes_secret(value: &str) -> bool {
    value.contains('%') && secrets::holds_secret(&percent_encoding::percent_decode_str(value).decode_utf8_lossy())
}

/// A control character in the middle of a token hides it from the scanner, but not from a reader.
fn hides_secret(value: &str, escaped: &str) -> bool {
    secrets::holds_secret(&value.replace(is_control, "")) || secrets::holds_secret(escaped)
}

/// `/home/kim` is not a path *into* a home folder, so the scanner does not report it. It still names a user.
fn names_home(value: &str) -> bool {
    let is_home = |word: &str| secrets::find(format!("{word}/").as_bytes()).any(|hit| hit.rule.name == "home-path");
    secrets::may_hold_secret(value) && value.split(' ').any(is_home)
}

fn shorten(text: &str, chars: usize) -> Cow<'_, str> {
    match text.char_indices().nth(chars).and_then(|(cut, _)| text.get(..cut)) {
        Some(head) => Cow::Owned(format!("{head}…")),
        None => Cow::Borrowed(text),
    }
}

/// The C0 and C1 controls, the characters that reorder, break or hide text, and those that XML cannot hold.
pub fn is_control(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}')
        || matches!(c, '\u{feff}' | '\u{fffe}' | '\u{ffff}' | '\u{e0000}'..='\u{e007f}')
}

fn escape_controls(text: &str) -> Cow<'_, str> {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) || !text.contains(is_control) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if is_control(c) {
            let _ = write!(escaped, "<U+{:04X}>", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    Cow::Owned(escaped)
}

/// Masks only the secrets in a sentence of ours, and escapes its control characters.
pub(super) fn sanitize_sentence(text: &mut String) {
    let mut masked = String::new();
    // Hits may overlap, and everything before this offset is already copied or masked.
    let mut done = 0;
    for hit in secrets::find(text.as_bytes()) {
        if hit.range.start >= done {
            masked.push_str(text.get(done..hit.range.start).unwrap_or_default());
            masked.push_str(MASK);
        }
        done = done.max(text.ceil_char_boundary(hit.range.end));
    }
    masked.push_str(text.get(done..).unwrap_or_default());
    *text = escape_controls(&masked).into_owned();
}

/// Each implementation names every field, so a new one does not compile until it is handled.
pub trait Sanitize {
    fn sanitize(&mut self);
}

impl Sanitize for String {
    fn sanitize(&mut self) {
        let masked = mask_value(self);
        let shown = shorten(&masked, VALUE_CHARS);
        if shown != self.as_str() {
            *self = shown.into_owned();
        }
    }
}

impl<T: Sanitize> Sanitize for Option<T> {
    fn sanitize(&mut self) {
        if let Some(value) = self {
            value.sanitize();
        }
    }
}

impl<T: Sanitize> Sanitize for Vec<T> {
    fn sanitize(&mut self) {
        for item in self {
            item.sanitize();
        }
    }
}

impl Sanitize for Value {
    fn sanitize(&mut self) {
        match self {
            Value::String(text) => text.sanitize(),
            Value::Array(items) => items.sanitize(),
            Value::Object(members) => members.sanitize(),
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }
}

impl Sanitize for Map<String, Value> {
    fn sanitize(&mut self) {
        for (mut key, mut value) in std::mem::take(self) {
            key.sanitize();
            value.sanitize();
            self.insert(key, value);
        }
    }
}

impl Sanitize for Finding {
    fn sanitize(&mut self) {
        let Self {
            code: _,
            own_rule: _,
            number: _,
            severity: _,
            message,
            detail,
            place,
            related,
            entry,
            help,
            waivability: _,
            secret,
            scope: _,
        } = self;
        if let Some(secret) = secret {
            secret.member = None;
        }
        sanitize_sentence(message);
        *detail = detail.take().map(|detail| Clean::new(detail.into_string()).0.into());
        place.sanitize();
        entry.sanitize();
        if let Some(related) = related {
            related.sanitize();
        }
        *help = help.take().map(|help| Clean::sentence(help).0.into());
    }
}

impl Sanitize for Place {
    fn sanitize(&mut self) {
        let Self { path, pointer, line: _, column: _, snippet } = self;
        path.sanitize();
        pointer.sanitize();
        if let Some(Snippet { before, marked, after }) = snippet.as_deref_mut() {
            for part in [before, marked, after] {
                sanitize_sentence(part);
            }
        }
    }
}

impl Sanitize for Entry {
    fn sanitize(&mut self) {
        let Self { id, path, kind, status: _, sha256: _, bytes: _, counts: _, codes, change: _, shown_as: _ } = self;
        let named_by_path = id == path;
        path.sanitize();
        if named_by_path {
            id.clone_from(path)
        } else {
            id.sanitize()
        }
        for code in codes {
            sanitize_sentence(code);
        }
        if let Cow::Owned(kind) = kind {
            kind.sanitize();
        }
    }
}

impl Sanitize for ReleaseInfo {
    fn sanitize(&mut self) {
        let Self {
            name,
            format_version,
            project,
            version,
            previous_version,
            commit,
            tag,
            created: _,
            retain_until: _,
            has_entry_statuses: _,
            status: _,
        } = self;
        for text in [name, format_version, project, version, previous_version, commit, tag] {
            text.sanitize();
        }
    }
}

impl Sanitize for SignerInfo {
    fn sanitize(&mut self) {
        let Self { scheme: _, id, is_key: _, name, signed_at: _, repository, git_ref, commit } = self;
        id.sanitize();
        for text in [name, repository, git_ref, commit] {
            text.sanitize();
        }
    }
}

impl Sanitize for Outcome {
    fn sanitize(&mut self) {
        let Self {
            format: _,
            entries,
            artifacts,
            passed_over,
            control_files,
            release,
            details,
            replay_hash: _,
            replay: _,
            signature,
            facts,
            tables,
            review,
            waived_items: _,
            headline,
            inputs,
            applied_policy: _,
        } = self;
        entries.sanitize();
        artifacts.sanitize();
        passed_over.sanitize();
        release.sanitize();
        details.sanitize();
        review.sanitize();
        headline.sanitize();
        inputs.sanitize();
        for FileDigest { path, sha256: _, bytes: _ } in control_files {
            path.sanitize();
        }
        if let SignatureCheck::Verified { signers } = signature {
            signers.sanitize();
        }
        for (_, text) in facts {
            text.sanitize();
        }
        for Table { title: _, header: _, rows } in tables {
            rows.sanitize();
        }
    }
}

#[cfg(test)]
mod tests;
