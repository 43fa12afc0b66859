//! Compares two exports of one target. The record is append-only: a link may be corrected, but never leaves.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::json::Node;
use crate::kinds::code_evidence::export::{Export, MAX_LIST_LENGTH};
use crate::model::{Code, Finding, quote};
use crate::util::digest::Digest;

/// What we keep of an export in order to compare a later one with it.
#[derive(Debug, serde::Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    /// For each link and gap, by its id: whether it is still open, and a digest of what never changes.
    items: BTreeMap<String, (bool, String)>,
    corrected_count: i64,
    has_history: bool,
    capped: bool,
}

/// Whether a link or gap is active, and a digest of the values that must never change.
fn state_of(item: Node<'_>, fixed_keys: [&str; 3]) -> (bool, String) {
    let fixed = Value::from_iter(fixed_keys.map(|key| item.get(key).to_value()));
    (item.get("status").is("active"), Digest::sha256(fixed.to_string().as_bytes()).hex())
}

impl Record {
    pub fn of(export: Export<'_>) -> Self {
        let mut items = BTreeMap::new();
        for link in export.links() {
            let id = link.get("linkId").str().unwrap_or_default();
            items.insert(format!("link {id}"), state_of(link, ["evidenceType", "evidenceId", "linkedAt"]));
        }
        for gap in export.gaps() {
            let id = gap.get("id").str().unwrap_or_default();
            items.insert(format!("gap {id}"), state_of(gap, ["reasonCode", "reportedBy", "reportedAt"]));
        }
        let lengths = [
            export.active_links().count(),
            export.corrected_links().len(),
            export.active_gaps().len(),
            export.resolved_gaps().len(),
        ];
        Self {
            items,
            corrected_count: export.0.at("summary.historyCount").int().unwrap_or_default(),
            has_history: export.0.get("history").exists(),
            capped: lengths.contains(&MAX_LIST_LENGTH),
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

    pub fn regressions_in(&self, later: &Self) -> Vec<Finding> {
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
