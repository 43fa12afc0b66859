//! The members of a tar. The crate reads only the headers here, since its own walk hides the padding, stops at the
//! first damage, and holds a long name of any size in memory.

use tar::{EntryType, Header, PaxExtensions};

use super::lookahead::Lookahead;
use super::{Unread, Visitor, plain_member};
use crate::source::archive::tar::is_header;

const BLOCK: usize = 512;
/// This much of an extended header is searched for a name and a size.
const KEPT_BYTES: u64 = 64 * 1024;
/// The byte in a block of a sparse file's map that says whether another block follows.
const MAP_GOES_ON: usize = 504;

/// What extended headers say of the next member.
#[derive(Default)]
struct Extended {
    name: Option<Vec<u8>>,
    size: Option<u64>,
}

impl Extended {
    fn add(&mut self, kind: EntryType, body: &[u8]) {
        if kind.is_gnu_longname() {
            self.name = body.split(|byte| *byte == 0).next().map(<[u8]>::to_vec);
        } else if kind.is_pax_local_extensions() {
            for field in PaxExtensions::new(body).flatten() {
                match field.key_bytes() {
                    b"path" => self.name = Some(field.value_bytes().to_vec()),
                    b"size" => self.size = field.value().ok().and_then(|size| size.parse().ok()),
                    _ => {}
                }
            }
        }
    }
}

pub fn each_member(input: &mut Lookahead<'_>, visitor: &mut dyn Visitor) -> Result<(), Unread> {
    let (mut extended, mut result) = (Extended::default(), Ok(()));
    while !input.peek(1)?.is_empty() {
        let block: [u8; BLOCK] = input.header(visitor)?;
        if block == [0; BLOCK] {
            continue;
        }
        let header = Header::from_byte_slice(&block);
        let Some(mut size) = header.entry_size().ok().filter(|_| is_header(&block)) else {
            // As GNU tar does, we go on with the next block that is a header.
            result = Err(Unread::Corrupt);
            continue;
        };
        let kind = header.entry_type();
        if kind.is_gnu_longname() || kind.is_pax_local_extensions() {
            extended.add(kind, &input.field(size.min(KEPT_BYTES) as usize, visitor)?);
            input.pass_over(size.saturating_sub(KEPT_BYTES), visitor)?;
        } else if kind.is_gnu_longlink() {
            input.pass_over(size, visitor)?;
        } else {
            let mut has_map = kind.is_gnu_sparse() && header.as_gnu().is_some_and(tar::GnuHeader::is_extended);
            while has_map {
                has_map = input.header::<BLOCK>(visitor)?.get(MAP_GOES_ON) == Some(&1);
            }
            size = extended.size.take().unwrap_or(size);
            let name = extended.name.take().unwrap_or_else(|| header.path_bytes().into_owned());
            plain_member(&name, size, input, visitor)?;
        }
        input.pass_over(size.wrapping_neg() % BLOCK as u64, visitor)?;
    }
    result
}
