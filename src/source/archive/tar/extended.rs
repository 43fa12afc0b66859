//! The extended headers that may come before a member: GNU long names, and pax records.

use tar::EntryType;

use crate::model::Finding;
use crate::source::archive::{Checked, ambiguous, invalid};
use crate::util::text::{from, upto};

pub fn is_extended_header(kind: EntryType) -> bool {
    kind.is_gnu_longname()
        || kind.is_gnu_longlink()
        || kind.is_pax_local_extensions()
        || kind.is_pax_global_extensions()
}

/// What the extended headers before a member say of it.
#[derive(Default)]
pub struct ExtendedHeaders {
    /// The kinds that were read for this member. A global header belongs to no member, and is not among them.
    kinds: Vec<EntryType>,
    pub name: Option<Vec<u8>>,
    pub size: Option<u64>,
}

impl ExtendedHeaders {
    pub fn awaits_member(&self) -> bool {
        !self.kinds.is_empty()
    }

    pub fn read(&mut self, kind: EntryType, bytes: &[u8]) -> Checked<()> {
        if self.kinds.contains(&kind) {
            return Err(said_twice());
        }
        let is_global = kind.is_pax_global_extensions();
        if !is_global {
            self.kinds.push(kind);
        }
        if kind.is_gnu_longname() {
            return self.set_name(bytes.strip_suffix(b"\0").unwrap_or(bytes));
        }
        if kind.is_gnu_longlink() {
            // Links are refused, so where one points does not matter.
            return Ok(());
        }
        let mut rest = bytes;
        while !rest.is_empty() {
            let (key, value) = take_pax_record(&mut rest).ok_or_else(|| invalid("an extended header is corrupt"))?;
            if hides_name_or_size(value) {
                return Err(said_twice());
            }
            match key {
                // Some tools apply a global name or size to every member, and others to none.
                b"path" | b"size" if is_global => return Err(said_twice()),
                b"path" => self.set_name(value)?,
                b"size" => self.set_size(value)?,
                _ if key.starts_with(b"GNU.sparse") => return Err(sparse_file().into()),
                _ => {}
            }
        }
        Ok(())
    }

    fn set_name(&mut self, name: &[u8]) -> Checked<()> {
        if self.name.is_some() {
            return Err(said_twice());
        }
        self.name = Some(name.to_vec());
        Ok(())
    }

    fn set_size(&mut self, digits: &[u8]) -> Checked<()> {
        let size = str::from_utf8(digits).ok().and_then(|digits| digits.parse().ok());
        if self.size.is_some() || size.is_none() {
            return Err(said_twice());
        }
        self.size = size;
        Ok(())
    }
}

/// Takes one `LENGTH KEY=VALUE\n` off the front. Only its length says where a record ends, since a value such as an
/// extended attribute may hold any byte.
fn take_pax_record<'a>(rest: &mut &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
    let (digits, _) = split_once(rest, b' ')?;
    if !digits.iter().all(u8::is_ascii_digit) {
        return None;
    }
    let (record, after) = rest.split_at_checked(str::from_utf8(digits).ok()?.parse().ok()?)?;
    *rest = after;
    let (_, pair) = split_once(record.strip_suffix(b"\n")?, b' ')?;
    split_once(pair, b'=')
}

/// Whether a tool that splits records at line breaks would find a name or a size inside this value.
fn hides_name_or_size(value: &[u8]) -> bool {
    let mut pairs = value.split(|byte| *byte == b'\n').skip(1).filter_map(|line| split_once(line, b' '));
    pairs.any(|(_, pair)| pair.starts_with(b"path=") || pair.starts_with(b"size="))
}

fn split_once(bytes: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    let at = memchr::memchr(separator, bytes)?;
    Some((upto(bytes, at), from(bytes, at + 1)))
}

pub fn sparse_file() -> Finding {
    invalid("it has a sparse file").help("Make it again without `--sparse`, or for bsdtar with `--no-read-sparse`.")
}

fn said_twice() -> Box<Finding> {
    ambiguous("a member has two extended headers, names or sizes").into()
}
