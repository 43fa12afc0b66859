//! Two exports of one target. The record is append-only: a link may be corrected, but never leaves.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::json::Node;
use crate::kinds::code_evidence::export::{CAP, Export};
use crate::model::{Code, Finding, quote};
use crate::util::digest::Digest;

/// What a later export is held against.
#[derive(Debug, serde::Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    /// For each link and gap, by its id: whether it is still open, and a digest of what never changes.
    items: BTreeMap<String, (bool, String)>,
    corrected_count: i64,
    has_history: bool,
    capped: bool,
}

impl Record {
    pub fn of(export: Export<'_>) -> Self {
        let item = |noun: &str, id: &str, fixed: [&str; 3], node: Node<'_>| {
            let digest =
                Digest::sha256(Value::from_iter(fixed.map(|key| node.get(key).to_value())).to_string().as_bytes());
            (
                format!("{noun} {}", node.get(id).str().unwrap_or_default()),
                (node.get("status").is("active"), digest.hex()),
            )
        };
        let links = export.links().map(|link| item("link", "linkId", ["evidenceType", "evidenceId", "linkedAt"], link));
        let gaps = export.gaps().map(|gap| item("gap", "id", ["reasonCode", "reportedBy", "reportedAt"], gap));
        let lengths = [
            export.active_links().count(),
            export.corrected_links().len(),
            export.active_gaps().len(),
            export.resolved_gaps().len(),
        ];
        Self {
            items: links.chain(gaps).collect(),
            corrected_count: export.0.at("summary.historyCount").int().unwrap_or_default(),
            has_history: export.0.get("history").exists(),
            capped: lengths.contains(&CAP),
        }
    }

    /// Stored replay hashes depend on this form.
    pub fn to_json(&self) -> Value {
        let Self { items, corrected_count, has_history, capped } = self;
        json!({"items": items, "correctedCount": corrected_count, "hasHistory": has_history, "capped": capped})
    }

    pub fn from_json(record: &Value) -> Option<Self> {
        serde::Deserialize::deserialize(record).ok()
    }

    pub fn against(&self, later: &Self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (name, (was_open, fixed)) in &self.items {
            let why = match later.items.get(name) {
                Some((true, _)) if !was_open => "is active again",
                Some((_, now)) if now != fixed => "was altered in place",
                Some(_) => continue,
                None if !later.has_history && !was_open => continue,
                None if !later.has_history => "is gone, and the later export has no history to show a correction",
                None if later.capped => "is gone, or lies beyond the 100 items that an export lists",
                None => "vanished instead of being corrected",
            };
            let (noun, id) = name.split_once(' ').unwrap_or(("item", name));
            let message = format!("the {noun} {} {why}", quote(id));
            findings.push(Finding::new(Code::OrcyHistoryRewritten, message).for_entry(id));
        }
        if later.corrected_count < self.corrected_count {
            findings.push(Finding::new(Code::OrcyHistoryRewritten, "the later export counts fewer corrected links"));
        }
        findings
    }
}
