//! The entry contracts: for each kind, how its status is read from its content, and what that content must hold.

mod adapter_upgrade;
mod evidence_pack;

use super::secrets;
use crate::format::bundle::Version;
use crate::format::outline::Outline;
use crate::report::{Code, Counts, Finding, Status};
use crate::schema::{Document, Node, Quoting, Schema};
use crate::source::{Content, Fault};

pub const KINDS: &[Kind] = &[evidence_pack::KIND, adapter_upgrade::KIND];

pub struct Kind {
    pub name: &'static str,
    pub since: Version,
    /// Whether a file begins as this kind, even if it turns out to be broken.
    pub recognises: fn(&Outline) -> bool,
    pub read: fn(&mut Content<'_>, &Context<'_>) -> Result<Reading, Fault>,
}

/// What a kind may know of the bundle around its entry.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub path: &'a str,
    pub version: Option<&'a str>,
}

#[derive(Default)]
pub struct Reading {
    /// Absent if the content is too broken to show one.
    pub status: Option<Status>,
    pub counts: Counts,
    pub findings: Vec<Finding>,
}

impl Reading {
    fn broken(finding: Finding) -> Self {
        Self { findings: vec![finding], ..Self::default() }
    }
}

pub fn named(name: &str, version: Version) -> Option<&'static Kind> {
    KINDS.iter().find(|kind| kind.name == name && kind.since <= version)
}

/// Reads an entry that is one JSON document with a schema of ours and a status of its own.
fn read_contract(
    content: &mut Content<'_>,
    context: &Context<'_>,
    schema: &Schema,
    status_key: &str,
    rules: impl Fn(Node<'_>) -> Vec<Finding>,
) -> Result<Reading, Fault> {
    let document = match Document::parse(context.path, content.whole()?, Quoting::Never, Code::EntryJsonInvalid) {
        Ok(document) => document,
        Err(finding) => return Ok(Reading::broken(*finding)),
    };
    let root = document.root();
    let mut findings = schema.check(root, Code::Schema);
    findings.extend(secrets::in_document(&document, Code::SecretLikeContent));
    let changed = root.at("changedState.changed");
    if changed.bool() == Some(true) {
        findings.push(changed.expected(Code::ChangedStateDetected, false));
    }
    findings.extend(rules(root));
    Ok(Reading { status: root.get(status_key).str().and_then(Status::parse), findings, ..Reading::default() })
}
