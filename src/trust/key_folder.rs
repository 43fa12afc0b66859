//! Reads a folder of key files, such as apt's. Its subfolders are not entered.

use std::path::{Path, PathBuf};

use super::key::Key;
use super::key_file::{self, KeyFile, PRIVATE, UNREADABLE_REVOCATION};
use super::names;
use crate::model::{Clean, Code, Finding};
use crate::source::{PolicyFiles, ReadError};
use crate::util::limits;

/// The keys in the files of a folder, and a warning for each key file that was not read whole.
pub fn load(folder: &Path, members: &[PathBuf], files: &PolicyFiles) -> Result<(Vec<Key>, Vec<Finding>), String> {
    let (mut keys, mut warnings, mut has_usable_key, mut total_bytes) = (Vec::new(), Vec::new(), false, 0);
    for path in members {
        let (shown, name) = (Clean::typed_path(path).reopen(), path.file_name().unwrap_or_default().to_string_lossy());
        let has_key_name = names::is_key_name(&name);
        let bytes = match files.read_within(path, limits::KEY_FILE_BYTES) {
            Ok(bytes) => bytes,
            Err(ReadError::Missing) if !has_key_name => continue,
            Err(error) => return Err(format!("the key file {shown} {error}")),
        };
        total_bytes += bytes.len();
        limits::KEY_FOLDER_BYTES.check(total_bytes).map_err(|limit| past(folder, limit))?;
        match key_file::parse_any(&bytes) {
            Ok(file) if is_trusted(&name, &file) => {
                has_usable_key |= file.keys.iter().any(|key| !key.raw_keys.is_empty());
                warnings.extend(file.warning(&shown));
                keys.extend(file.into_keys());
            }
            Ok(file) => keys.extend(file.into_revocations()),
            // To skip a revocation would be to trust its key.
            Err((line, why)) if why == PRIVATE || why == UNREADABLE_REVOCATION || has_revoked_line(&bytes) => {
                return Err(format!("{shown}:{line}: {why}"));
            }
            Err((_, why)) if has_key_name && !is_of_former_keys(&name) => {
                warnings.push(Finding::new(Code::TrustKeySkipped, format!("skipped {shown}: {why}")));
            }
            Err(_) => {}
        }
        limits::KEYS.check(keys.len()).map_err(|limit| past(folder, limit))?;
    }
    if !has_usable_key {
        return Err(without_keys(folder));
    }
    Ok((keys, warnings))
}

/// The keys of a folder that is to be revoked. Names play no part, since to skip a file could be to trust its keys.
pub fn load_whole(folder: &Path, members: &[PathBuf], files: &PolicyFiles) -> Result<Vec<Key>, String> {
    let (mut keys, mut total_bytes) = (Vec::new(), 0);
    for path in members {
        let (name, bytes) = key_file::read(path, files)?;
        keys.extend(key_file::whole(&name, &bytes)?);
        total_bytes += bytes.len();
        let within = limits::KEY_FOLDER_BYTES.check(total_bytes).and(limits::KEYS.check(keys.len()));
        within.map_err(|limit| past(folder, limit))?;
    }
    if keys.is_empty() { Err(without_keys(folder)) } else { Ok(keys) }
}

/// People and package managers take a key out of use by renaming it, as to `old.gpg~` or `old.asc.disabled`. A file
/// without an ending may be a key, as RPM's are, or a README that shows one.
fn is_trusted(name: &str, file: &KeyFile) -> bool {
    let has_no_ending = !name.contains(['.', '~']);
    !is_of_former_keys(name) && (names::is_key_name(name) || (has_no_ending && !file.has_prose))
}

/// Debian keeps `debian-archive-removed-keys.gpg` beside the keys that are in use.
fn is_of_former_keys(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["removed", "revoked"].iter().any(|word| name.contains(word))
}

fn has_revoked_line(bytes: &[u8]) -> bool {
    crate::util::text::decode(bytes).text.to_ascii_lowercase().contains("@revok")
}

fn past(folder: &Path, limit: limits::Limit) -> String {
    format!("the folder of keys {} {limit}", *Clean::typed_path(folder))
}

fn without_keys(folder: &Path) -> String {
    let folder = Clean::typed_path(folder);
    format!("the folder {} has no key that can be used, in a file such as NAME.asc, NAME.gpg or NAME.pub", *folder)
}
