//! What the two kinds of bundle version 1.0.0 share: each is JSON with a schema of ours and a status of its own.

use crate::json::{Node, Schema, gave_up};
use crate::model::{Code, Facts, Finding, Inspection, Status};
use crate::read::{Input, JsonRules, always_an_error};
use crate::source::ReadError;

const RULES: JsonRules = JsonRules { secrets: always_an_error, ..JsonRules::evidence(Code::EntryJsonInvalid) };

pub fn inspect(
    input: &mut Input<'_>,
    schema: &Schema,
    status_key: &str,
    rules: impl Fn(Node<'_>) -> Vec<Finding>,
) -> Result<Inspection, ReadError> {
    let document = match input.json(RULES)? {
        Ok(document) => document,
        Err(finding) => return Ok(Inspection::broken(*finding)),
    };
    let root = document.root();
    let mut findings = schema.check(root, Code::Schema);
    if gave_up(&findings) {
        return Ok(Inspection { findings, ..Inspection::default() });
    }
    // Both schemas refuse unknown keys, so a document that meets one cannot be of another kind too.
    let shown_kinds = if findings.is_empty() { Vec::new() } else { super::kinds_shown_by(root) };
    let changed = root.at("changedState.changed");
    if changed.bool() == Some(true) {
        findings.push(changed.expected(Code::ChangedStateDetected, false));
    }
    findings.extend(rules(root));
    let facts = Facts { shown_kinds, ..Facts::default() };
    Ok(Inspection { status: root.get(status_key).str().and_then(Status::parse), facts, findings })
}
