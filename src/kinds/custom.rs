//! `x-NAME`: JSON for which the caller's policy gives the schema and the place of the status.

use super::inspect_json;
use crate::json::Validator;
use crate::model::{Code, Inspection, Status, quote};
use crate::read::Input;
use crate::source::ReadError;
use crate::util::digest::Digest;

#[derive(Debug)]
pub struct CustomKind {
    pub name: String,
    pub schema: Validator,
    pub schema_sha256: Digest,
    pub status_pointer: String,
}

impl CustomKind {
    pub fn inspect(&self, input: &mut Input<'_>) -> Result<Inspection, ReadError> {
        let mut inspection = inspect_json(input, |root| {
            let mut findings = self.schema.check(root, Code::Schema);
            let node = root.follow(&self.status_pointer);
            let status = node.str().and_then(|name| Status::parse(&name.to_ascii_lowercase()));
            if status.is_none() {
                let expected = format!("pass, warn, blocked or fail at {}", quote(&self.status_pointer));
                findings.push(node.expected(Code::EntryContentInvalid, expected));
            }
            Ok(Inspection { status, findings, ..Inspection::default() })
        })?;
        // The caller has said how this kind is judged, whatever else its files look like.
        inspection.facts.shown_kinds.clear();
        Ok(inspection)
    }
}
