//! Walks jiter's tokens into a [`Tree`], refusing repeated keys and deep nesting.

use std::ops::Range;

use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType, Peek};

use super::position::without_ascii_escapes;
use super::tree::{Slot, Tree};
use crate::model::{MASK, quote};
use crate::secrets;
use crate::util::limits;
use crate::util::text::from;

/// In an object with up to this many members, comparing every key is faster than sorting the keys.
pub const SMALL_OBJECT: usize = 24;

/// How often the one key that may be repeated may stand in an object. CVSS has had four versions.
const MAX_REPEATS: usize = 4;

/// Past this size, the room that growing lists have to spare is worth giving back.
const LARGE_TEXT: usize = 1024 * 1024;

pub struct ParseError {
    pub at: usize,
    pub message: String,
    pub past_limit: bool,
}

struct Parser<'a> {
    text: &'a str,
    tokens: Jiter<'a>,
    tree: Tree,
    /// The children of the containers that are still open.
    open: Vec<Slot>,
    repeatable: Option<&'a str>,
}

pub fn parse(text: &str, repeatable: Option<&str>) -> Result<(Tree, Slot), ParseError> {
    limits::PARSED_BYTES.check(text.len()).map_err(|limit| past_limit(0, limit))?;
    let tree = Tree::with_room_for((text.len() / 12).min(4096));
    let mut parser =
        Parser { text, tokens: Jiter::new(text.as_bytes()), tree, open: Vec::with_capacity(64), repeatable };
    let first = parser.tokens.peek().map_err(|error| syntax_error(text, error))?;
    let root = parser.value(first, 1)?;
    parser.tokens.finish().map_err(|error| syntax_error(text, error))?;
    if text.len() > LARGE_TEXT {
        parser.tree.shrink_to_fit();
    }
    Ok((parser.tree, root))
}

fn past_limit(at: usize, limit: limits::Limit) -> ParseError {
    ParseError { at, message: format!("the JSON {limit}"), past_limit: true }
}

impl Parser<'_> {
    fn value(&mut self, peek: Peek, depth: usize) -> Result<Slot, ParseError> {
        let text = self.text;
        let syntax = |error| syntax_error(text, error);
        let start = self.tokens.current_index();
        limits::JSON_VALUES.check(self.tree.slots.len() + self.open.len()).map_err(|limit| past_limit(start, limit))?;
        let inside = match peek {
            Peek::Array | Peek::Object => {
                limits::NESTING.check(depth).map_err(|limit| past_limit(start, limit))?;
                let first_child = self.open.len();
                if peek == Peek::Array {
                    self.items(depth)?
                } else {
                    self.members(depth, first_child)?
                }
                let first = self.tree.slots.len();
                self.tree.slots.extend(self.open.drain(first_child..));
                first..self.tree.slots.len()
            }
            Peek::String => store_unescaped(text, self.tokens.known_str().map_err(syntax)?, &mut self.tree.unescaped),
            Peek::Null => self.tokens.known_null().map(|()| 0..0).map_err(syntax)?,
            Peek::True | Peek::False => self.tokens.known_bool(peek).map(|_| 0..0).map_err(syntax)?,
            _ => self.tokens.known_number_bytes(peek).map(|_| 0..0).map_err(syntax)?,
        };
        Ok(self.tree.slot(start..self.tokens.current_index(), inside))
    }

    fn items(&mut self, depth: usize) -> Result<(), ParseError> {
        let mut next = self.tokens.known_array();
        while let Some(peek) = next.map_err(|error| syntax_error(self.text, error))? {
            let item = self.value(peek, depth + 1)?;
            self.open.push(item);
            next = self.tokens.array_step();
        }
        Ok(())
    }

    fn members(&mut self, depth: usize, first_child: usize) -> Result<(), ParseError> {
        let (text, bytes) = (self.text, self.text.as_bytes());
        loop {
            let previous_end = self.tokens.current_index();
            let key = if self.open.len() == first_child { self.tokens.known_object() } else { self.tokens.next_key() };
            let Some(key) = key.map_err(|error| syntax_error(text, error))? else {
                return self.refuse_repeated_keys(first_child);
            };
            let inside = store_unescaped(text, key, &mut self.tree.unescaped);
            // jiter has now passed the colon, so the key's quotes are the first and the last in what it just read.
            let passed = bytes.get(previous_end..self.tokens.current_index()).unwrap_or_default();
            let opening = passed.iter().position(|byte| *byte == b'"').unwrap_or_default();
            let closing = passed.iter().rposition(|byte| *byte == b'"').unwrap_or_default();
            self.open.push(self.tree.slot(previous_end + opening..previous_end + closing + 1, inside));
            let peek = self.tokens.peek().map_err(|error| syntax_error(text, error))?;
            let value = self.value(peek, depth + 1)?;
            self.open.push(value);
        }
    }

    fn refuse_repeated_keys(&mut self, first_child: usize) -> Result<(), ParseError> {
        let members = self.open.get(first_child..).unwrap_or_default().as_chunks::<2>().0;
        let key = |number: usize| members.get(number).map(|[key, _]| self.tree.string(key, self.text));
        let allowed = |key: Option<&str>| if key == self.repeatable { MAX_REPEATS } else { 1 };
        let repeated = if members.len() <= SMALL_OBJECT {
            let mut keys = [None; SMALL_OBJECT];
            for (slot, number) in keys.iter_mut().zip(0..members.len()) {
                *slot = key(number);
            }
            (1..members.len()).find(|later| {
                let mut same = keys.iter().take(*later).filter(|earlier| Some(*earlier) == keys.get(*later));
                same.next().is_some_and(|key| 1 + same.count() >= allowed(*key))
            })
        } else {
            let mut order: Vec<u32> = (0..members.len() as u32).collect();
            order.sort_by_key(|number| key(*number as usize));
            let runs = order.chunk_by(|a, b| key(*a as usize) == key(*b as usize)).filter(|run| run.len() > 1);
            let too_many = runs.filter_map(|run| run.get(allowed(key(*run.first()? as usize))));
            let repeated = too_many.map(|number| *number as usize).min();
            self.tree.sorted.insert(self.tree.slots.len(), order);
            repeated
        };
        let Some([again, _]) = repeated.and_then(|number| members.get(number)) else { return Ok(()) };
        // The repeated key may be a line of a private key, whose header we may not have reached yet.
        let has_private_key = secrets::holds_key_header(&without_ascii_escapes(self.text));
        let name = quote(if has_private_key { MASK } else { self.tree.string(again, self.text) });
        let message = format!("the key {name} stands twice in one object, and readers disagree on which counts");
        Err(ParseError { at: again.start as usize, message, past_limit: false })
    }
}

/// Stores a string that jiter had to unescape, and returns its place in `unescaped`.
/// Any other string is a part of `text` already, and gets an empty place.
fn store_unescaped(text: &str, string: &str, unescaped: &mut String) -> Range<usize> {
    if string.is_empty() || text.as_bytes().as_ptr_range().contains(&string.as_ptr()) {
        return 0..0;
    }
    unescaped.push_str(string);
    unescaped.len() - string.len()..unescaped.len()
}

#[cold]
fn syntax_error(text: &str, error: JiterError) -> ParseError {
    use JsonErrorType::*;
    let rest = from(text.as_bytes(), error.index);
    let kind = match &error.error_type {
        JiterErrorType::JsonError(kind) => kind,
        JiterErrorType::WrongType { .. } => &ExpectedSomeValue,
    };
    let (expected, found) = match kind {
        _ if text.trim().is_empty() => ("a JSON document", Some("an empty file")),
        EofWhileParsingList | EofWhileParsingObject | EofWhileParsingString | EofWhileParsingValue => {
            ("more", Some("the end of the file: it may be cut short"))
        }
        TrailingComma => ("another item", Some("a comma after the last one")),
        InvalidEscape | UnexpectedEndOfHexEscape => {
            ("an escape", Some("a lone backslash: write two, or `/` in a path"))
        }
        ControlCharacterWhileParsingString => ("a closing quote", Some("a line break or another control character")),
        LoneLeadingSurrogateInHexEscape | InvalidUnicodeCodePoint => {
            ("a Unicode character", Some("half a surrogate pair"))
        }
        ExpectedColon => ("`:`", None),
        ExpectedListCommaOrEnd => ("`,` or `]`", None),
        ExpectedObjectCommaOrEnd => ("`,` or `}`", None),
        KeyMustBeAString => ("a key in double quotes", None),
        TrailingCharacters => ("the end of the file", None),
        InvalidNumber | NumberOutOfRange => ("a JSON number", None),
        _ => ("a value", None),
    };
    let found = found.unwrap_or(match rest {
        [b'/', b'/' | b'*', ..] | [b'#', ..] => "a comment, which JSON does not have",
        [b'\'', ..] => "a single quote",
        [0xE2, 0x80, 0x98..=0x9E, ..] => "a curly quote",
        [0xC2, 0xA0, ..] => "a no-break space",
        [0xEF, 0xBB, 0xBF, ..] => "a second byte-order mark",
        [b'<', b'<', b'<', ..] | [b'=', b'=', b'=', ..] => "a merge conflict marker",
        [0..=8 | 14..=31, ..] => "a control character",
        _ => "something else",
    });
    ParseError { at: error.index, message: format!("not JSON: expected {expected}, found {found}"), past_limit: false }
}
