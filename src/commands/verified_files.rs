//! The files of a bundle that verified, read again as they are printed. Each is hashed again, and a large one block by
//! block, so that no byte is printed that differs from what was scanned.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::mpsc::sync_channel;

use super::scanned::holds_credential;
use crate::gather::{Evidence, detect};
use crate::model::{Code, FileDigest, Finding, Outcome, Refusal, Rejection, Verdict, quote};
use crate::options::{Job, Options};
use crate::read::{Content, Reader, paths};
use crate::run::Run;
use crate::source::{ReadError, Root, SafePath, Target};
use crate::util::digest::{Algorithm, Digest, Digests, Hasher};

/// Files are read in groups of this many bytes. A larger file is streamed.
const GROUP_BYTES: u64 = 64 << 20;
const BLOCK_BYTES: usize = 1 << 20;

/// A file that was verified and scanned.
pub struct VerifiedFile {
    /// Its path in the bundle, under which it is printed.
    pub path: SafePath,
    pub size: u64,
    sha256: Digest,
}

/// The only way to make one is to verify a target with every byte scanned.
pub struct VerifiedFiles {
    root: Root,
    files: Vec<VerifiedFile>,
    reader: Reader,
}

pub enum Piece<'a> {
    Start(&'a VerifiedFile),
    Bytes(&'a [u8]),
    End(&'a VerifiedFile),
}

pub enum StreamError {
    Output(io::Error),
    Changed(Rejection),
}

impl From<io::Error> for StreamError {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}

/// Something that prints itself as it reads its files.
pub trait Streamed {
    fn write(&self, out: &mut dyn Write) -> Result<(), StreamError>;
}

impl VerifiedFiles {
    /// The files that a target pins, sorted by path, and the verdict on it. `rename` may give the files in the findings the
    /// names by which the caller, and so a waiver, knows them.
    pub fn of(
        target: &Target,
        options: Options<'_>,
        rename: impl FnOnce(&mut Evidence),
    ) -> Result<(Self, Verdict), Refusal> {
        let run = Run::new(Job::Export, options);
        let (target, reader) = (detect::enter_nested(target, &run.gatherer()), run.options.reader.clone());
        let mut evidence = run.gather(&target, &reader);
        rename(&mut evidence);
        let verdict = run.verdict(evidence);
        if !verdict.ok() {
            return Err(Box::new(verdict));
        }
        let (files, findings) = files_of(&verdict);
        if !findings.is_empty() {
            return Err(findings.into());
        }
        Ok((Self { root: target.root, files, reader }, verdict))
    }

    pub fn files(&self) -> &[VerifiedFile] {
        &self.files
    }

    pub(super) fn sort_by_key<K: Ord>(&mut self, key: impl FnMut(&VerifiedFile) -> K) {
        self.files.sort_by_cached_key(key);
    }

    /// Gives every file in order. After a change, the last piece is a `Start` whose file never ends.
    pub fn each_piece(&self, mut take: impl FnMut(Piece<'_>) -> io::Result<()>) -> Result<(), StreamError> {
        let mut rest = self.files.as_slice();
        while let Some((first, others)) = rest.split_first() {
            if first.size > GROUP_BYTES {
                self.stream(first, &mut take)?;
                rest = others;
                continue;
            }
            let (mut length, mut bytes) = (0, 0u64);
            for file in rest {
                bytes = bytes.saturating_add(file.size);
                if bytes > GROUP_BYTES {
                    break;
                }
                length += 1;
            }
            let (group, later) = rest.split_at(length);
            self.read_group(group, &mut take)?;
            rest = later;
        }
        Ok(())
    }

    fn read_group(
        &self,
        group: &[VerifiedFile],
        take: &mut impl FnMut(Piece<'_>) -> io::Result<()>,
    ) -> Result<(), StreamError> {
        let paths: Vec<_> = group.iter().map(|file| &file.path).collect();
        let read = |index: usize, mut content: Content<'_>| {
            let file = group.get(index).ok_or_else(changed)?;
            file.confirm_size(&content)?;
            let bytes = content.whole(|_| {})?;
            file.confirm_digest(content)?;
            Ok(bytes)
        };
        for (file, body) in group.iter().zip(self.reader.each(&self.root, &paths, |_| sha256(), read)) {
            take(Piece::Start(file))?;
            take(Piece::Bytes(&body.map_err(|error| file.broken_off(&error))?))?;
            take(Piece::End(file))?;
        }
        Ok(())
    }

    /// The digest of a whole file is known only at its end, when its start would have been printed. So a first reading, which
    /// must have that digest, gives those of the blocks.
    fn stream(
        &self,
        file: &VerifiedFile,
        take: &mut impl FnMut(Piece<'_>) -> io::Result<()>,
    ) -> Result<(), StreamError> {
        take(Piece::Start(file))?;
        let (sender, receiver) = sync_channel::<Vec<u8>>(4);
        let read = move || {
            let known = self.reader.one(&self.root, &file.path, sha256, |mut content| {
                let mut digests = Vec::new();
                each_block(&mut content, |block| {
                    digests.push(block_digest(&block));
                    Ok(())
                })?;
                file.confirm_digest(content).map(|()| digests)
            })?;
            self.reader.one(&self.root, &file.path, Hasher::default, |mut content| {
                file.confirm_size(&content)?;
                let mut known = known.iter();
                each_block(&mut content, |block| match known.next() {
                    Some(digest) if *digest == block_digest(&block) => sender.send(block).map_err(|_| changed()),
                    _ => Err(changed()),
                })?;
                content.finish()?;
                if known.next().is_none() { Ok(()) } else { Err(changed()) }
            })
        };
        let result = std::thread::scope(|scope| {
            let reader = std::thread::Builder::new().spawn_scoped(scope, read)?;
            for block in receiver {
                take(Piece::Bytes(&block))?;
            }
            io::Result::Ok(reader.join().unwrap_or_else(|_| Err(changed())))
        })?;
        result.map_err(|error| file.broken_off(&error))?;
        Ok(take(Piece::End(file))?)
    }
}

/// The blocks depend only on the bytes, and not on how a source cuts them into chunks.
fn each_block(
    content: &mut Content<'_>,
    mut take: impl FnMut(Vec<u8>) -> Result<(), ReadError>,
) -> Result<(), ReadError> {
    let mut block = Vec::new();
    while let Some(chunk) = content.next_chunk() {
        block.extend_from_slice(chunk);
        while block.len() >= BLOCK_BYTES {
            let rest = block.split_off(BLOCK_BYTES);
            take(std::mem::replace(&mut block, rest))?;
        }
    }
    if block.is_empty() { Ok(()) } else { take(block) }
}

fn block_digest(block: &[u8]) -> Digests {
    Digest::all_of(block, [Algorithm::Blake3])
}

/// The files of a target that verified, and the reasons why a copy of them cannot be printed.
fn files_of(outcome: &Outcome) -> (Vec<VerifiedFile>, Vec<Finding>) {
    let (mut pins, mut findings) = (BTreeMap::new(), Vec::new());
    for FileDigest { path, sha256, bytes } in &outcome.control_files {
        pins.insert(path, (sha256, *bytes));
    }
    for entry in &outcome.entries {
        if let (Some(sha256), Some(size)) = (&entry.sha256, entry.bytes) {
            pins.entry(&entry.path).or_insert((sha256, size));
        } else if !pins.contains_key(&entry.path) {
            let message = format!("{} is not in the bundle's folder", quote(&entry.path));
            findings.push(Finding::new(Code::EntryMissing, message).help("Move it in, so that the copy is whole."));
        }
    }
    let mut files = Vec::new();
    for (name, (sha256, size)) in pins {
        // Names are printed too, so they are scanned like content.
        if holds_credential(name) {
            findings.push(Finding::new(Code::SecretLikeContent, "a file's name holds a credential"));
            continue;
        }
        match SafePath::found(name) {
            Ok(path) => files.push(VerifiedFile { path, size, sha256: sha256.clone() }),
            Err(_) => findings.push(paths::ENTRY.refuse(name, &ReadError::Unreadable("its name is refused".into()))),
        }
    }
    (files, findings)
}

fn sha256() -> Hasher {
    Hasher::new([Algorithm::Sha256])
}

fn changed() -> ReadError {
    ReadError::Unreadable("it changed after it was verified".into())
}

impl VerifiedFile {
    fn confirm_size(&self, content: &Content<'_>) -> Result<(), ReadError> {
        if content.size() == self.size { Ok(()) } else { Err(changed()) }
    }

    fn confirm_digest(&self, content: Content<'_>) -> Result<(), ReadError> {
        if content.finish()?.contains(&self.sha256) { Ok(()) } else { Err(changed()) }
    }

    fn broken_off(&self, error: &ReadError) -> StreamError {
        let finding = paths::ENTRY.refuse(self.path.as_str(), error);
        StreamError::Changed(Rejection::from(vec![
            finding.help("The output was broken off on purpose. Throw it away."),
        ]))
    }
}
