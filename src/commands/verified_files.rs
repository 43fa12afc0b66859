//! The files of a bundle that verified, read again as they are printed. Each is hashed again,
//! so a file that changed meanwhile is never printed whole.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::mpsc::sync_channel;

use super::{Rejection, refused};
use crate::model::{Code, FileDigest, Finding, Outcome, quote};
use crate::pipeline;
use crate::pipeline::request::Request;
use crate::read::content::Content;
use crate::read::paths;
use crate::source::{ReadError, Root, SafePath, Target};
use crate::util::digest::{Algorithm, Hasher};

/// Files are read in groups of this many bytes. A larger file is streamed.
const GROUP_BYTES: u64 = 64 << 20;

/// A file, and the name to print it under.
pub struct Item {
    pub name: String,
    pub root: Root,
    pub pin: FileDigest,
}

/// Files that were verified and scanned. Only this module can make one.
pub struct VerifiedFiles {
    pub(super) items: Vec<Item>,
    pub(super) jobs: usize,
}

pub enum Piece<'a> {
    Start(&'a Item),
    Bytes(&'a [u8]),
    End(&'a Item),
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
    /// The files that a target pins, sorted by path, and the report on it.
    pub fn of(target: &Target, request: &Request) -> Result<(Self, Outcome), Rejection> {
        let target = pipeline::detect::enter_nested(target, request);
        let mut outcome =
            pipeline::verify_root(&target, &Request { needs_sha256: true, scan_secrets: true, ..request.clone() });
        let mut pins: BTreeMap<_, _> =
            outcome.control_files.iter().map(|pin| (pin.path.clone(), pin.clone())).collect();
        let verified = outcome.ok();
        for entry in outcome.entries.iter().filter(|_| verified) {
            match entry.sha256.clone().zip(entry.bytes) {
                Some((sha256, bytes)) => {
                    _ = pins.entry(entry.path.clone()).or_insert(FileDigest { path: entry.path.clone(), sha256, bytes })
                }
                None if pins.contains_key(&entry.path) => {}
                None => outcome.findings.push(
                    Finding::new(Code::EntryMissing, format!("{} is not in the bundle's folder", quote(&entry.path)))
                        .help("Move it in, so that the copy is whole."),
                ),
            }
        }
        if !outcome.ok() {
            return Err(outcome.into());
        }
        let items =
            pins.into_values().map(|pin| Item { name: pin.path.clone(), root: target.root.clone(), pin }).collect();
        Ok((Self::checked(items, request.jobs)?, outcome))
    }

    /// Names are printed too, so they are scanned like content.
    pub(super) fn checked(items: Vec<Item>, jobs: usize) -> Result<Self, Rejection> {
        let holds_credential = |name: &str| {
            crate::secrets::find(name.as_bytes()).any(|hit| hit.rule.class == crate::secrets::Class::Credential)
        };
        match items.iter().any(|item| holds_credential(&item.name)) {
            true => Err(refused([Finding::new(Code::SecretLikeContent, "a file's name holds a credential")])),
            false => Ok(Self { items, jobs }),
        }
    }

    /// Gives every file in order. After a change, the last piece is a `Start` whose file never ends.
    pub fn each_piece(&self, mut take: impl FnMut(Piece<'_>) -> io::Result<()>) -> Result<(), StreamError> {
        let mut rest = self.items.as_slice();
        while let Some(first) = rest.first() {
            let mut room = Some(GROUP_BYTES);
            let fits = |item: &&Item| {
                room = room.and_then(|room| room.checked_sub(item.pin.bytes));
                room.is_some() && item.root.is(&first.root)
            };
            let (group, later) = rest.split_at(rest.iter().take_while(fits).count().max(1));
            if first.pin.bytes > GROUP_BYTES {
                stream(first, &mut take)?
            } else {
                self.read_group(group, &first.root, &mut take)?
            }
            rest = later;
        }
        Ok(())
    }

    fn read_group(
        &self,
        group: &[Item],
        root: &Root,
        take: &mut impl FnMut(Piece<'_>) -> io::Result<()>,
    ) -> Result<(), StreamError> {
        let paths: Vec<_> = group.iter().map(|item| SafePath::of_pin(&item.pin)).collect();
        let bodies = root.read_each(
            &paths.iter().collect::<Vec<_>>(),
            self.jobs,
            |_| Hasher::new([Algorithm::Sha256]),
            |index, mut content| {
                let item = group.get(index).filter(|item| item.pin.bytes == content.size()).ok_or_else(changed)?;
                let bytes = content.whole()?;
                item.confirm(content).map(|()| bytes)
            },
        );
        for (item, body) in group.iter().zip(bodies) {
            take(Piece::Start(item))?;
            take(Piece::Bytes(&body.map_err(|fault| item.broken(&fault))?))?;
            take(Piece::End(item))?;
        }
        Ok(())
    }
}

/// Holds each chunk back until the next is read, and the last until the digest is known.
fn stream(item: &Item, take: &mut impl FnMut(Piece<'_>) -> io::Result<()>) -> Result<(), StreamError> {
    take(Piece::Start(item))?;
    let (sender, receiver) = sync_channel(4);
    let read = move || {
        let mut results = item.root.read_each(
            &[&SafePath::of_pin(&item.pin)],
            1,
            |_| Hasher::new([Algorithm::Sha256]),
            |_, mut content| {
                (content.size() == item.pin.bytes).then_some(()).ok_or_else(changed)?;
                let mut held = Vec::new();
                while let Some(chunk) = content.next_chunk() {
                    sender.send(std::mem::replace(&mut held, chunk.to_vec())).map_err(|_| changed())?;
                }
                item.confirm(content).map(|()| held)
            },
        );
        results.pop()
    };
    let last = std::thread::scope(|scope| {
        let reader = std::thread::Builder::new().spawn_scoped(scope, read)?;
        receiver.into_iter().try_for_each(|chunk: Vec<u8>| take(Piece::Bytes(&chunk)))?;
        io::Result::Ok(reader.join().ok().flatten())
    })?;
    take(Piece::Bytes(&last.unwrap_or_else(|| Err(changed())).map_err(|fault| item.broken(&fault))?))?;
    Ok(take(Piece::End(item))?)
}

fn changed() -> ReadError {
    ReadError::Unreadable("it changed after it was verified".into())
}

impl Item {
    fn confirm(&self, content: Content<'_>) -> Result<(), ReadError> {
        content.finish()?.contains(&self.pin.sha256).then_some(()).ok_or_else(changed)
    }

    fn broken(&self, fault: &ReadError) -> StreamError {
        StreamError::Changed(refused([paths::ENTRY
            .refuse(&self.pin.path, fault)
            .help("The output was broken off on purpose. Throw it away.")]))
    }
}
