//! The secret scan inside a package or a compressed file, and inside those that it holds.

use std::io::{self, Read};

use super::streamed::Streamed;
use crate::secrets::{Class, LineHit, Scanner};
use crate::source::archive::contents::{self, Budget, Unread, Visitor, Windows};
use crate::util::limits;
use crate::util::memory::Turns;
use crate::util::text::{from, upto};

/// Past this many hits, a rule is reported once more for the whole file, and without a member. So are unread parts.
const MOST_LOCATED: usize = 2000;
/// As long as a file's own chunks, so that a file is taken for the same thing wherever it lies.
const CHUNK: u64 = super::CHUNK as u64;

#[derive(Default)]
pub struct Inside {
    pub hits: Vec<MemberHit>,
    /// The parts that a limit left unscanned.
    pub past_limits: Vec<Unscanned>,
    /// The first part that is damaged, or in a format that we do not read.
    pub unreadable: Option<Unscanned>,
}

pub struct MemberHit {
    /// The path through all archives. It is empty for the file itself, and for what it holds if it is only compressed.
    pub member: String,
    pub is_text: bool,
    pub is_in_archive: bool,
    pub hit: LineHit,
}

pub struct Unscanned {
    pub member: String,
    pub why: Unread,
}

/// `input` begins with `head`. A decoder with a large window waits for one of the `turns`.
pub fn scan(head: &[u8], input: &mut dyn Read, size: u64, turns: Option<&Turns>) -> Inside {
    let windows = Windows::new(turns);
    // The file has a budget of its own, so that a bomb among its members does not keep the others from being read.
    let (own, nested) = (Budget::for_file_of(size, &windows), Budget::for_file_of(size, &windows));
    let mut inside = Inside::default();
    open(head, input, &Location::default(), &own, &nested, &mut inside);
    inside
}

/// Where in the file a stream of bytes lies.
#[derive(Clone, Default)]
struct Location {
    member: String,
    /// A path past the limit is not kept, and no part of it may stand for it in a waiver.
    is_too_long: bool,
    is_in_archive: bool,
    levels: u64,
    is_decompressed: bool,
}

impl Location {
    fn of_member(&self, name: Option<&str>) -> Self {
        let Some(name) = name else { return Self { is_decompressed: true, ..self.clone() } };
        let member = if self.member.is_empty() { name.to_owned() } else { format!("{}/{name}", self.member) };
        let is_too_long = self.is_too_long || limits::PATH_BYTES.check(member.len()).is_err();
        Self {
            member: if is_too_long { String::new() } else { member },
            is_too_long,
            is_in_archive: true,
            levels: self.levels,
            is_decompressed: false,
        }
    }

    /// A compression is no level of its own, unless it lies directly in another one.
    fn opened(&self, head: &[u8]) -> Self {
        let is_level = self.is_decompressed || !contents::is_compressed(head);
        Self { levels: self.levels + u64::from(is_level), ..self.clone() }
    }
}

/// Scans an archive or a compressed file. If `input` itself fails, that is left to the archive around it.
fn open(
    head: &[u8],
    input: &mut dyn Read,
    at: &Location,
    budget: &Budget<'_, '_>,
    nested: &Budget<'_, '_>,
    inside: &mut Inside,
) {
    let (first_hit, raw) = (inside.hits.len(), contents::is_compressed(head).then(Scanner::for_binary));
    let mut input = Watched { input, raw, failure: None };
    let mut archive = Archive { at: at.opened(head), own_bytes: Scanner::for_binary(), nested, inside };
    let result = contents::each_member(head, &mut input, budget, &mut archive);
    let own_hits = archive.own_bytes.finish();
    inside.add(at, false, own_hits);
    // A decoder passes over names and comments, so the compressed bytes are searched too. A part of the content may
    // stand plainly among them, and must not be reported twice.
    let mut raw_hits = input.raw.map(Scanner::finish).unwrap_or_default();
    let is_known = |hit: &LineHit| inside.hits.iter().skip(first_hit).any(|known| known.hit.is_like(hit));
    raw_hits.retain(|hit| hit.rule.class == Class::Token && !is_known(hit));
    inside.add(at, false, raw_hits);
    if let Err(why) = result
        && input.failure != Some(why)
    {
        inside.note(at, why);
    }
}

struct Watched<'a> {
    input: &'a mut dyn Read,
    raw: Option<Scanner>,
    failure: Option<Unread>,
}

impl Read for Watched<'_> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        let length = self.input.read(output).inspect_err(|error| self.failure = Some(Unread::of(error)))?;
        if let Some(raw) = &mut self.raw {
            raw.feed(upto(output, length));
        }
        Ok(length)
    }
}

struct Archive<'a, 'w> {
    at: Location,
    own_bytes: Scanner,
    nested: &'a Budget<'a, 'w>,
    inside: &'a mut Inside,
}

impl Visitor for Archive<'_, '_> {
    fn member(&mut self, name: Option<&str>, content: &mut dyn Read) -> io::Result<()> {
        let (at, mut chunk) = (self.at.of_member(name), Vec::new());
        // What was read before an error is scanned too.
        let mut result = content.take(CHUNK).read_to_end(&mut chunk);
        let (mut streamed, mut archive) = (Streamed::default(), contents::is_packed(&chunk).then_some(0));
        loop {
            if let Some(start) = archive.take().or_else(|| contents::find_zip(&chunk)) {
                let head = from(&chunk, start);
                match limits::SCANNED_LEVELS.check(at.opened(head).levels) {
                    Ok(()) => {
                        streamed.feed(upto(&chunk, start), true);
                        open(head, &mut head.chain(&mut *content), &at, self.nested, self.nested, self.inside);
                        // The content has been read to its end, or gives its error again.
                        result = content.read(&mut [0]);
                        break;
                    }
                    Err(limit) => self.inside.note(&at, Unread::Limit(limit)),
                }
            }
            streamed.feed(&chunk, true);
            if result.is_err() || (chunk.len() as u64) < CHUNK {
                break;
            }
            chunk.clear();
            result = content.take(CHUNK).read_to_end(&mut chunk);
        }
        for scanner in [streamed.text].into_iter().chain(streamed.raw) {
            self.inside.add(&at, !scanner.is_for_binary(), scanner.finish());
        }
        result.map(drop)
    }

    fn own_bytes(&mut self, bytes: &[u8]) {
        self.own_bytes.feed(bytes);
    }
}

impl Inside {
    fn add(&mut self, at: &Location, is_text: bool, hits: Vec<LineHit>) {
        let (first, is_in_archive) = (self.hits.len(), at.is_in_archive);
        // What lies outside every archive is a few streams at most, and is judged more strictly than the rest.
        let is_located = first < MOST_LOCATED || !is_in_archive;
        for hit in hits {
            // Packages are full of the paths that they were built in, so only credentials count there.
            if is_in_archive && !hit.rule.is_credential() {
                continue;
            }
            let mut earlier = self.hits.iter_mut().skip(if is_located { first } else { MOST_LOCATED });
            let is_same = |known: &&mut MemberHit| known.hit.is_like(&hit) && (is_located || known.member.is_empty());
            match earlier.find(is_same) {
                Some(known) => known.hit.more += 1 + hit.more,
                None if is_located => {
                    self.hits.push(MemberHit { member: at.member.clone(), is_text, is_in_archive, hit })
                }
                None => self.hits.push(MemberHit { member: String::new(), is_text: false, is_in_archive, hit }),
            }
        }
    }

    fn note(&mut self, at: &Location, why: Unread) {
        if !why.is_limit() {
            self.unreadable.get_or_insert_with(|| Unscanned { member: at.member.clone(), why });
        } else if self.past_limits.len() < MOST_LOCATED {
            self.past_limits.push(Unscanned { member: at.member.clone(), why });
        } else if self.past_limits.len() == MOST_LOCATED {
            self.past_limits.push(Unscanned { member: String::new(), why });
        }
    }
}
