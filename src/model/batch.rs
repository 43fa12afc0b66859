//! What surrounds the reports of one run.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Clean, Report};

/// One report, with what an output needs to place it.
pub struct Item {
    pub target: Clean<String>,
    pub site: Site,
    pub report: Report,
    pub json: JsonForm,
}

/// Where a report's paths lie, seen from the working folder.
pub enum Site {
    Folder(Clean<String>),
    /// An archive, whose members no annotation can point to.
    File(Clean<String>),
}

pub enum JsonForm {
    Verification,
    ArchiveReport(Clean<Value>),
    /// Of a command that verifies no single target, such as `diff`.
    Result,
}

/// What is known before the first bundle is verified. It is the opening line of `jsonl`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plan {
    pub shard: usize,
    pub shards: usize,
    pub bundles: usize,
    pub total: usize,
    /// Digests, in hex.
    pub set: String,
    pub terms: String,
}

pub struct Totals {
    pub verified: usize,
    pub rejected: usize,
    /// What is wrong with the run as a whole.
    pub run: Item,
}

impl Plan {
    pub fn single() -> Self {
        Self { shard: 1, shards: 1, bundles: 1, total: 1, ..Self::default() }
    }
}

impl Item {
    pub fn result(name: &str, report: Report) -> Self {
        Self {
            target: Clean::new(name.to_owned()),
            site: Site::Folder(Clean::new(String::new())),
            report,
            json: JsonForm::Result,
        }
    }
}

impl Totals {
    pub fn ok(&self) -> bool {
        self.rejected == 0 && self.run.report.ok()
    }
}
