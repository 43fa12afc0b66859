//! Reading the files that describe others: a manifest, an index, a list. Each is pinned in the outcome.

use crate::base::digest::Digest;
use crate::options::Options;
use crate::report::{Code, Finding, Outcome, Pinned};
use crate::rules::paths::Role;
use crate::schema::{Document, Quoting};
use crate::source::{Root, SafePath};
use crate::verify::replay;

impl Outcome {
    pub(super) fn read_control(&mut self, root: &Root, path: &SafePath, role: &Role) -> Option<Vec<u8>> {
        let bytes = root.read(path).map_err(|fault| self.findings.push(role.refuse(path.as_str(), &fault))).ok()?;
        self.pin(path, &bytes);
        Some(bytes)
    }

    pub(super) fn read_named(&mut self, root: &Root, name: &str, role: &Role) -> Option<Vec<u8>> {
        let path = self.accept(role.admit(name))?;
        self.read_control(root, &path, role)
    }

    /// Ends a pass over a format of others by giving it a replay hash.
    pub(super) fn seal(mut self, options: &Options) -> Self {
        self.replay_hash = replay::hash_of_pins(&self);
        if !options.scan_secrets {
            self.not_checked.push("secrets (--scan-secrets)".into());
        }
        self
    }

    pub(super) fn pin(&mut self, path: &SafePath, bytes: &[u8]) {
        self.control_files.push(Pinned {
            path: path.to_string(),
            sha256: Digest::sha256(bytes),
            bytes: bytes.len() as u64,
        });
    }

    pub(super) fn read_json(&mut self, root: &Root, path: &SafePath, role: &Role, invalid: Code) -> Option<Document> {
        let bytes = self.read_control(root, path, role)?;
        self.accept(Document::parse(path.as_str(), bytes, Quoting::Masked, invalid))
    }

    /// The value, or nothing and the finding recorded.
    pub(super) fn accept<T>(&mut self, result: Result<T, Box<Finding>>) -> Option<T> {
        result.map_err(|finding| self.findings.push(*finding)).ok()
    }
}
