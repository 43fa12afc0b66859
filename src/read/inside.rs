//! The secret scan inside a package or a compressed file, one level deep.

use std::io::{self, BufRead, Read};

use crate::model::quote;
use crate::secrets::{self, LineHit, Scanner};
use crate::source::archive::contents;
use crate::util::decoder::{Chunk, Decoder};
use crate::util::text::count;

/// Past this many hits, a rule is reported once more for the whole file, and without a member.
const MOST_LOCATED: usize = 2000;
const CHUNK: u64 = 64 * 1024;

#[derive(Default)]
pub struct Inside {
    pub hits: Vec<MemberHit>,
    /// Why a part of the file was not scanned.
    pub skipped: Option<String>,
    /// Whether every member was reached.
    pub is_complete: bool,
    /// Whether a member was left to the scan of the archive's own bytes.
    pub has_unread_text: bool,
}

pub struct MemberHit {
    /// It is empty for the content of one compressed file.
    pub member: String,
    pub is_text: bool,
    pub hit: LineHit,
}

pub fn scan(head: &[u8], input: impl BufRead, size: u64) -> Inside {
    let (mut inside, mut chunk) = (Inside::default(), Vec::new());
    let (mut nested, mut first_nested) = (0, None);
    let result = contents::each_member(head, input, size, &mut |name, content| {
        if secrets::may_hold_secret(name) {
            let mut in_name = Scanner::for_binary();
            in_name.feed(name.as_bytes());
            inside.add(name, in_name);
        }
        let Some(content) = content else {
            inside.has_unread_text = true;
            return Ok(());
        };
        let (mut decoder, mut scanner) = (Decoder::default(), None::<Scanner>);
        let result = loop {
            chunk.clear();
            // What was read before an error is scanned too.
            let result = content.take(CHUNK).read_to_end(&mut chunk);
            if scanner.is_none() && contents::is_packed(&chunk) {
                nested += 1;
                first_nested.get_or_insert_with(|| quote(name));
            }
            match decoder.decode(&chunk) {
                Chunk::Plain(text) | Chunk::Decoded(text) => scanner.get_or_insert_default().feed(text),
                Chunk::Binary => scanner.get_or_insert_with(Scanner::for_binary).feed(&chunk),
            }
            if result.is_err() || (chunk.len() as u64) < CHUNK {
                break result.map(drop);
            }
        };
        inside.add(name, scanner.unwrap_or_default());
        result
    });
    inside.is_complete = result.is_ok();
    inside.skipped = match (result, first_nested) {
        (Err(error), _) => Some(reason(&error)),
        (Ok(()), Some(first)) => Some(format!("it holds {}, such as {first}", count(nested, "further archive"))),
        (Ok(()), None) => None,
    };
    inside
}

fn reason(error: &io::Error) -> String {
    if error.kind() == io::ErrorKind::Other { error.to_string() } else { "it is cut short or corrupt".into() }
}

impl Inside {
    /// Packages are full of the paths that they were built in, so only credentials count.
    fn add(&mut self, member: &str, scanner: Scanner) {
        let (is_text, first) = (!scanner.is_for_binary(), self.hits.len());
        for hit in scanner.finish() {
            if !hit.rule.is_credential() {
                continue;
            }
            let is_located = first < MOST_LOCATED;
            let mut earlier = self.hits.iter_mut().skip(if is_located { first } else { MOST_LOCATED });
            let is_same = |known: &&mut MemberHit| known.hit.is_like(&hit) && (is_located || known.member.is_empty());
            match earlier.find(is_same) {
                Some(known) => known.hit.more += 1 + hit.more,
                None if is_located => self.hits.push(MemberHit { member: member.to_owned(), is_text, hit }),
                None => self.hits.push(MemberHit { member: String::new(), is_text: false, hit }),
            }
        }
    }
}
