//! `x-NAME`: JSON whose schema, and the place of whose status, the caller's policy gives.

use super::{Context, Reading, read_json};
use crate::format::policy::OwnKind;
use crate::report::{Code, Status, quote};
use crate::source::{Content, Fault};

pub fn read(content: &mut Content<'_>, context: &Context<'_>, kind: &OwnKind) -> Result<Reading, Fault> {
    read_json(content, context, |root| {
        let mut findings = kind.schema.check(root, Code::Schema);
        let node = root.follow(&kind.status_pointer);
        let status = node.str().and_then(|name| Status::parse(&name.to_ascii_lowercase()));
        if status.is_none() {
            let expected = format!("pass, warn, blocked or fail at {}", quote(&kind.status_pointer));
            findings.push(node.expected(Code::EntryContentInvalid, expected));
        }
        Ok(Reading { status, findings, ..Reading::default() })
    })
}
