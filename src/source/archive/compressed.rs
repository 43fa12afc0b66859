//! A compressed tar, which can only be read front to back. The first pass makes the index and keeps
//! small files in memory, up to a budget. After it, each batch of reads costs at most one more pass.

use std::io::{self, BufRead, BufReader, Read};
use std::sync::Mutex;
use std::sync::mpsc::sync_channel;

use flate2::CrcReader;

use super::detect::HEAD_BYTES;
use super::index::{Bodies, Index};
use super::tar::{Extent, Stream, is_header};
use super::window::Window;
use super::{Opened, invalid};
use crate::model::Finding;
use crate::source::{File, ReadError, Visit};
use crate::util::text::{from, upto};
use crate::util::{limits, parallel};

const MIB: u64 = 1024 * 1024;
/// Manifests have a budget of their own, so that where they stand in the archive does not matter.
const BUDGETS: [u64; 2] = [64 * MIB, 48 * MIB];
const MANIFEST_WORDS: [&str; 9] =
    ["manifest", "bundle", "index", "sum", "bag", "meta", "certification", "paths", ".sig"];
/// Files up to this size go to other threads, in parcels of about this size.
const PARCEL: u64 = MIB;
/// A zstd frame may ask for a window of up to 128 MiB, as the zstd tool allows by default.
const ZSTD_WINDOW_LOG: u32 = 27;

#[derive(Clone, Copy)]
pub enum Codec {
    Gzip,
    Zstd,
}

struct Body {
    extent: Extent,
    /// Where its bytes start in `kept`.
    kept_at: Option<usize>,
}

struct Compressed {
    whole: Window,
    codec: Codec,
    kept: Vec<u8>,
    /// Of the compressed bytes, as the first pass read them.
    crc: u32,
}

fn decode<'a>(compressed: impl Read + 'a, codec: Codec, size: u64) -> io::Result<Stream<impl BufRead + 'a>> {
    let decoder = decoder(compressed, codec)?;
    Ok(Stream::new(BufReader::with_capacity(256 * 1024, decoder), limits::expansion(size)))
}

fn decoder<'a>(compressed: impl Read + 'a, codec: Codec) -> io::Result<Box<dyn Read + 'a>> {
    let compressed = BufReader::with_capacity(128 * 1024, compressed);
    Ok(match codec {
        Codec::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(compressed)),
        Codec::Zstd => {
            let mut decoder = zstd::Decoder::with_buffer(compressed)?;
            decoder.window_log_max(ZSTD_WINDOW_LOG)?;
            Box::new(decoder)
        }
    })
}

/// Whether the content begins as a tar does, or is damaged before that can be told.
pub fn may_hold_tar(whole: Window, codec: Codec) -> bool {
    let mut head = Vec::new();
    let read = decoder(whole, codec).and_then(|content| content.take(HEAD_BYTES).read_to_end(&mut head));
    read.is_err() || is_header(&head)
}

pub fn open(whole: Window, codec: Codec) -> Result<Opened, Vec<Finding>> {
    let (mut index, mut kept, mut budgets) = (Index::new(), Vec::new(), BUDGETS);
    let mut compressed = CrcReader::new(whole.clone());
    let walked = decode(&mut compressed, codec, whole.end()).map_err(|error| vec![invalid(error)])?.walk(
        &mut index,
        |stream, name, extent| {
            let name = String::from_utf8_lossy(name.rsplit(|byte| *byte == b'/').next().unwrap_or_default())
                .to_ascii_lowercase();
            let [ordinary, reserved] = &mut budgets;
            let budget = if MANIFEST_WORDS.iter().any(|word| name.contains(word)) { reserved } else { ordinary };
            let Some(left) = budget.checked_sub(extent.size).filter(|_| !name.starts_with(".env")) else {
                return Ok(Body { extent, kept_at: None });
            };
            *budget = left;
            let kept_at = Some(kept.len());
            stream.copy(extent, &mut kept).map(|()| Body { extent, kept_at })
        },
    );
    match walked {
        Ok(()) => index.finish(Compressed { crc: compressed.crc().sum(), whole, codec, kept }),
        Err(fault) => Err(index.abandon(*fault)),
    }
}

fn serve(visit: &Visit<'_>, number: usize, mut bytes: &[u8]) {
    visit(number, Ok(File { size: bytes.len() as u64, reader: &mut bytes, hard_linked: false }));
}

/// Small files that follow each other: their bytes, and each one's number and length.
#[derive(Default)]
struct Parcel(Vec<u8>, Vec<(usize, usize)>);

impl Parcel {
    fn serve(self, visit: &Visit<'_>) {
        self.1.iter().fold(self.0.as_slice(), |rest, (number, length)| {
            serve(visit, *number, upto(rest, *length));
            from(rest, *length)
        });
    }
}

impl Compressed {
    /// One pass over the members that are wanted, which are in the archive's order.
    fn stream(&self, wanted: &[(usize, &Body)], visit: &Visit<'_>, send: impl Fn(Parcel)) -> io::Result<()> {
        let (mut stream, mut parcel) = (decode(self.whole.clone(), self.codec, self.whole.end())?, Parcel::default());
        for (number, Body { extent, .. }) in wanted {
            if extent.size > PARCEL {
                stream.skip_to(extent.start)?;
                visit(
                    *number,
                    Ok(File { reader: &mut stream.by_ref().take(extent.size), size: extent.size, hard_linked: false }),
                );
                continue;
            }
            stream.copy(*extent, &mut parcel.0)?;
            parcel.1.push((*number, extent.size as usize));
            if parcel.0.len() as u64 >= PARCEL {
                send(std::mem::take(&mut parcel));
            }
        }
        send(parcel);
        Ok(())
    }
}

impl Bodies for Compressed {
    type Body = Body;

    fn read_each(&self, wanted: Vec<(usize, &Body)>, jobs: usize, visit: &Visit<'_>) {
        let (kept, mut streamed): (Vec<_>, Vec<_>) = wanted.into_iter().partition(|(_, body)| body.kept_at.is_some());
        parallel::for_each(
            kept.len(),
            jobs,
            || (),
            |(), at| {
                let Some((number, Body { extent, kept_at: Some(start) })) = kept.get(at) else { return };
                serve(visit, *number, upto(from(&self.kept, *start), extent.size as usize));
            },
        );
        if streamed.is_empty() {
            return;
        }
        streamed.sort_by_key(|(_, body)| body.extent.start);
        let (sender, receiver) = sync_channel::<Parcel>(1);
        let receiver = Mutex::new(receiver);
        let next = || receiver.lock().ok()?.recv().ok();
        let result = std::thread::scope(|scope| {
            let helper = || std::iter::from_fn(next).for_each(|parcel| parcel.serve(visit));
            (1..jobs.min(8)).for_each(|_| _ = std::thread::Builder::new().spawn_scoped(scope, helper));
            // When the helpers are busy, or there are none, this thread does the work itself.
            self.stream(&streamed, visit, move |parcel| match sender.try_send(parcel) {
                Err(
                    std::sync::mpsc::TrySendError::Full(parcel) | std::sync::mpsc::TrySendError::Disconnected(parcel),
                ) => parcel.serve(visit),
                Ok(()) => {}
            })
        });
        std::iter::from_fn(next).for_each(|parcel| parcel.serve(visit));
        if let Err(error) = result {
            // A file that was served keeps its result.
            streamed.iter().for_each(|(number, _)| visit(*number, Err(ReadError::Unreadable(error.to_string()))));
        }
    }

    /// A second pass reads kept files from memory, so the archive itself is read afresh here.
    fn has_changed(&self) -> bool {
        let mut compressed = CrcReader::new(BufReader::with_capacity(256 * 1024, self.whole.clone()));
        io::copy(&mut compressed, &mut io::sink()).is_err() || compressed.crc().sum() != self.crc
    }
}
