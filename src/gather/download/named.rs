//! The signatures and lists that the caller named. They add to what is found beside each file.

use std::path::{Path, PathBuf};

use super::folder::Folder;
use super::judged::Notes;
use super::list::List;
use crate::gather::Gatherer;
use crate::gather::signatures::Found;
use crate::model::{Clean, Code, Finding, quote};
use crate::read::paths;
use crate::source::host::{self, LoadedFile};
use crate::trust::SignatureError;
use crate::util::limits;

pub struct Named<'p> {
    pub signatures: Vec<Found<'p>>,
    /// Each with its own folder, in which its signatures lie. A list that comes through a pipe has none.
    pub lists: Vec<(List, Option<Folder<'p>>)>,
}

impl<'p> Named<'p> {
    /// A file that cannot be used is an error, whatever else is found.
    pub fn load(signatures: &[PathBuf], checksums: &[PathBuf], gatherer: &'p Gatherer<'_>, notes: &mut Notes) -> Self {
        let mut named = Self { signatures: Vec::new(), lists: Vec::new() };
        for (path, loaded) in signatures.iter().zip(gatherer.signatures) {
            let file = LoadedFile { name: Clean::typed_path(path).reopen(), bytes: loaded.bytes.clone() };
            let found = Found::named(&file, &gatherer.trust);
            notes.ledger.also_done(format!("--signature: {}", quote(&found.path)));
            if let Some(error @ (SignatureError::Damaged(_) | SignatureError::Limit(_))) = found.file.only_error() {
                let finding = Finding::new(error.code(), format!("the signature is refused: {error}"));
                notes.findings.push(finding.in_file(&found.path));
            }
            // A clear-signed list is a signature too, and people name it as one.
            let is_list =
                found.file.has_message() && file.bytes.is_ok_and(|bytes| named.add_list(path, bytes, gatherer, notes));
            if !is_list {
                named.signatures.push(found);
            }
        }
        for path in checksums {
            let name = Clean::typed_path(path).reopen();
            match host::read_within(path, limits::SIGNED_BYTES)
                .map(|bytes| named.add_list(path, bytes, gatherer, notes))
            {
                Ok(true) => notes.ledger.also_done(format!("--checksums: {}", quote(&name))),
                Ok(false) => {
                    let finding = Finding::new(Code::ChecksumListEmpty, format!("{} holds no checksum", quote(&name)));
                    notes.findings.push(finding.in_file(name).unwaivable());
                }
                Err(error) => notes.findings.push(paths::ENTRY.refuse(&name, &error).unwaivable()),
            }
        }
        named
    }

    /// Whether the bytes are a list.
    fn add_list(&mut self, path: &Path, bytes: Vec<u8>, gatherer: &'p Gatherer<'_>, notes: &mut Notes) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let Some(list) = List::parse(&name, Clean::typed_path(path).reopen(), bytes) else { return false };
        let parent = path.parent().unwrap_or(Path::new(""));
        let folder = Folder::at(parent, gatherer, notes);
        if let Err(error) = &folder {
            notes.ledger.skipped(format!("the signatures beside {}, whose folder {error}", quote(&list.path)));
        }
        self.lists.push((list, folder.ok()));
        true
    }
}
