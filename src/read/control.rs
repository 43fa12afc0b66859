//! Reading the files that describe others: a manifest, an index, a list. Each is pinned in the outcome.

use super::paths::Role;
use crate::json::{Document, Quoting};
use crate::model::{Code, Outcome};
use crate::source::{Root, SafePath};

pub trait Control {
    fn read_control(&mut self, root: &Root, path: &SafePath, role: &Role) -> Option<Vec<u8>>;
    fn read_named(&mut self, root: &Root, name: &str, role: &Role) -> Option<Vec<u8>>;
    fn read_json(&mut self, root: &Root, path: &SafePath, role: &Role, invalid: Code) -> Option<Document>;
}

impl Control for Outcome {
    fn read_control(&mut self, root: &Root, path: &SafePath, role: &Role) -> Option<Vec<u8>> {
        let bytes = root.read(path).map_err(|fault| self.findings.push(role.refuse(path.as_str(), &fault))).ok()?;
        self.pin(path.as_str(), &bytes);
        Some(bytes)
    }

    fn read_named(&mut self, root: &Root, name: &str, role: &Role) -> Option<Vec<u8>> {
        let path = self.accept(role.admit(name))?;
        self.read_control(root, &path, role)
    }

    fn read_json(&mut self, root: &Root, path: &SafePath, role: &Role, invalid: Code) -> Option<Document> {
        let bytes = self.read_control(root, path, role)?;
        self.accept(Document::parse(path.as_str(), bytes, Quoting::Masked, invalid))
    }
}
