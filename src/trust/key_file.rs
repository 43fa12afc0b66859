//! Reads a file of public keys. No message ever shows the file's content.

use std::path::{Path, PathBuf};

use super::key::Key;
use super::schemes::SCHEMES;
use super::{allowed_signers, key_folder};
use crate::model::{Clean, Code, Finding};
use crate::source::PolicyFiles;
use crate::util::text::count;
use crate::util::{limits, text};

pub(super) const PRIVATE: &str =
    "this is a private key. Keep it secret, and give the public key (often a .pub file) instead";

pub(super) const UNREADABLE_REVOCATION: &str = "an OpenPGP revocation cannot be read, so any key here may be revoked";

/// A line of a key file, and what is wrong there.
pub type KeyFileError = (usize, String);

#[derive(Default)]
pub struct KeyFile {
    pub keys: Vec<Key>,
    /// The keys that are too weak to trust, each with its line.
    pub(super) weak: Vec<(usize, Key)>,
    /// A copy of each revocation that stands within the OpenPGP key that it revokes.
    pub(super) own_revocations: Vec<Key>,
    /// The keys that cannot be read.
    pub skipped: Vec<KeyFileError>,
    /// Whether there is text that belongs to no key, as in a `KEYS` file.
    pub has_prose: bool,
    /// Whether it names an SSH certificate authority, which is not among `keys`.
    pub has_authority: bool,
}

impl KeyFile {
    pub(super) fn add(&mut self, line: usize, key: Result<Key, String>) {
        match key {
            Ok(key) if key.weakness.is_some() => self.weak.push((line, key)),
            Ok(key) => self.keys.push(key),
            Err(why) => self.skipped.push((line, why)),
        }
    }

    pub(super) fn into_keys(self) -> Vec<Key> {
        self.keys.into_iter().chain(self.weak.into_iter().map(|(_, key)| key)).collect()
    }

    /// Only what takes trust away.
    pub(super) fn into_revocations(self) -> impl Iterator<Item = Key> {
        self.keys.into_iter().filter(|key| key.revoked == key.raw_keys).chain(self.own_revocations)
    }

    pub(super) fn warning(&self, name: &str) -> Option<Finding> {
        let (line, why) = self.skipped.first()?;
        let message =
            format!("skipped {} of {name}, the first on line {line}: {why}", count(self.skipped.len(), "key"));
        Some(Finding::new(Code::TrustKeySkipped, message))
    }

    fn first_unusable(&self) -> Option<KeyFileError> {
        let weak = self.weak.iter().filter_map(|(line, key)| Some((*line, key.weakness.clone()?)));
        self.skipped.iter().cloned().chain(weak).min_by_key(|(line, _)| *line)
    }
}

/// The keys in a file or a folder, and the warnings for those that were skipped.
pub fn load(path: &Path, files: &PolicyFiles) -> Result<(Vec<Key>, Vec<Finding>), String> {
    if let Some(members) = members(path, files)? {
        return key_folder::load(path, &members, files);
    }
    let (name, bytes) = read(path, files)?;
    load_bytes(&name, &bytes)
}

pub fn load_bytes(name: &str, bytes: &[u8]) -> Result<(Vec<Key>, Vec<Finding>), String> {
    let file = parse_named(name, bytes)?;
    let warnings = Vec::from_iter(file.warning(name));
    Ok((file.into_keys(), warnings))
}

/// The keys in a file or a folder, all of which are to be revoked. To skip one of those could be to trust it.
pub fn load_whole(path: &Path, files: &PolicyFiles) -> Result<Vec<Key>, String> {
    if let Some(members) = members(path, files)? {
        return key_folder::load_whole(path, &members, files);
    }
    let (name, bytes) = read(path, files)?;
    whole(&name, &bytes)
}

pub(super) fn whole(name: &str, bytes: &[u8]) -> Result<Vec<Key>, String> {
    let file = parse_named(name, bytes)?;
    if let Some((line, why)) = file.first_unusable() {
        return Err(format!("{name}:{line}: this key cannot be revoked: {why}"));
    }
    if file.has_authority || file.keys.iter().any(|key| key.raw_keys.is_empty()) {
        return Err(format!("{name}: expected only keys, found a certificate authority or a revocation certificate"));
    }
    Ok(file.keys)
}

fn members(path: &Path, files: &PolicyFiles) -> Result<Option<Vec<PathBuf>>, String> {
    files
        .files_in(path, limits::KEYS)
        .map_err(|error| format!("the folder of keys {} {error}", *Clean::typed_path(path)))
}

pub(super) fn read(path: &Path, files: &PolicyFiles) -> Result<(String, Vec<u8>), String> {
    let name = Clean::typed_path(path).reopen();
    let bytes = files.read_within(path, limits::KEY_FILE_BYTES);
    let bytes = bytes.map_err(|error| format!("the key file {name} {error}"))?;
    Ok((name, bytes))
}

fn parse_named(name: &str, bytes: &[u8]) -> Result<KeyFile, String> {
    parse(bytes).map_err(|(line, why)| format!("{name}:{line}: {why}"))
}

/// The keys in a file's bytes. There is at least one.
pub fn parse(bytes: &[u8]) -> Result<KeyFile, KeyFileError> {
    let file = parse_any(bytes)?;
    if !file.keys.is_empty() {
        return Ok(file);
    }
    Err(file.first_unusable().unwrap_or((1, "expected a public key, found none that can be used".into())))
}

/// The same, but there may be none.
pub(super) fn parse_any(bytes: &[u8]) -> Result<KeyFile, KeyFileError> {
    // A malformed byte may stand in a comment. Within a key, it makes that key fail to parse.
    let text = text::decode(bytes).text;
    refuse_private(text.as_bytes()).map_err(|why| (1, why))?;
    if text::is_web_page(&text) && !text.contains("-----BEGIN ") {
        return Err((1, "this is a web page, and no key. Its download has failed".into()));
    }
    let mut file = SCHEMES.iter().find_map(|scheme| scheme.parse_keys(bytes, &text)).transpose()?.unwrap_or_default();
    if file.has_prose {
        allowed_signers::read_prose(&text, &mut file)?;
    }
    let keys = file.keys.len() + file.weak.len() + file.skipped.len();
    limits::KEYS.check(keys).map_err(|limit| (1, format!("the file {limit}")))?;
    Ok(file)
}

/// Fails if the text holds a private key, so that no later error can quote it.
pub fn refuse_private(text: &[u8]) -> Result<(), String> {
    // The last three begin the secret keys of minisign, with and without a password, and of signify.
    let markers =
        ["PRIVATE KEY-----", "PRIVATE KEY BLOCK-----", "PuTTY-User-Key-File", "\nRWRTY0Iy", "\nRWQAAEIy", "\nRWRCSwAA"];
    if markers.iter().any(|marker| memchr::memmem::find(text, marker.as_bytes()).is_some()) {
        return Err(PRIVATE.into());
    }
    Ok(())
}
