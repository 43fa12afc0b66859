//! `x-NAME`: JSON whose schema, and the place of whose status, the caller's policy gives.

use super::{Context, Inspection, read_json};
use crate::model::{Code, Status, quote};
use crate::policy::file::CustomKind;
use crate::read::content::Content;
use crate::source::ReadError;

pub fn read(content: &mut Content<'_>, context: &Context<'_>, kind: &CustomKind) -> Result<Inspection, ReadError> {
    read_json(content, context, |root| {
        let mut findings = kind.schema.check(root, Code::Schema);
        let node = root.follow(&kind.status_pointer);
        let status = node.str().and_then(|name| Status::parse(&name.to_ascii_lowercase()));
        if status.is_none() {
            let expected = format!("pass, warn, blocked or fail at {}", quote(&kind.status_pointer));
            findings.push(node.expected(Code::EntryContentInvalid, expected));
        }
        Ok(Inspection { status, findings, ..Inspection::default() })
    })
}
