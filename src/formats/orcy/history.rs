//! Two exports of one target. The record is append-only: a link may be corrected, but never leaves.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::json::Node;
use crate::kinds::code_evidence::export::{CAP, Export};
use crate::model::{Code, Finding, quote};
use crate::util::digest::Digest;

/// What a later export is held against.
#[derive(Debug, serde::Serialize, serde::Deserialize, Default)]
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

    pub fn against(&self, later: &Self) -> Vec<Finding> {
        let faults = self.items.iter().filter_map(|(name, (was_open, fixed))| {
            let why = match later.items.get(name) {
                Some((true, _)) if !was_open => "is active again",
                Some((_, now)) if now != fixed => "was altered in place",
                Some(_) => return None,
                None if !later.has_history && !was_open => return None,
                None if !later.has_history => "is gone, and the later export has no history to show a correction",
                None if later.capped => "is gone, or lies beyond the 100 items that an export lists",
                None => "vanished instead of being corrected",
            };
            let (noun, id) = name.split_once(' ')?;
            Some(Finding::new(Code::OrcyHistoryRewritten, format!("the {noun} {} {why}", quote(id))).for_entry(id))
        });
        let shrank = (later.corrected_count < self.corrected_count)
            .then(|| Finding::new(Code::OrcyHistoryRewritten, "the later export counts fewer corrected links"));
        faults.chain(shrank).collect()
    }
}
