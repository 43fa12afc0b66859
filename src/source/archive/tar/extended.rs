//! The extended headers that may come before a member: GNU long names, and pax records.

use tar::{EntryType, PaxExtensions};

use crate::model::Finding;
use crate::source::archive::{Checked, ambiguous, invalid};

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
        for record in PaxExtensions::new(bytes) {
            let record = record.map_err(|_| invalid("an extended header is corrupt"))?;
            let (key, value) = (record.key_bytes(), record.value_bytes());
            match key {
                // Some tools apply a global name or size to every member, and others to none.
                b"path" | b"size" if is_global => return Err(said_twice()),
                b"path" => self.set_name(value)?,
                b"size" => self.set_size(value)?,
                _ if key.starts_with(b"GNU.sparse") => return Err(invalid("it has a sparse file").into()),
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

fn said_twice() -> Box<Finding> {
    ambiguous("a member has two extended headers, names or sizes").into()
}
