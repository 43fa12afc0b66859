//! What surrounds the reports of one run.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Case, Clean, Outcome, Report, Verdict};

/// One report, with what an output needs to place it.
#[derive(Debug)]
pub struct Item {
    pub target: Clean<String>,
    pub site: Site,
    pub report: Report,
    pub json: JsonForm,
}

/// Where a report's paths lie, seen from the working folder.
#[derive(Debug)]
pub enum Site {
    Folder(Clean<String>),
    /// An archive, whose members no annotation can point to.
    File(Clean<String>),
}

#[derive(Debug)]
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
    /// The verdict is on the run as a whole, apart from its targets.
    pub fn new(run: Verdict) -> Self {
        let headline = if run.ok() { "searched" } else { "rejected" };
        Self { verified: 0, rejected: 0, run: Item::result(".", Report::new(run.titled(headline))) }
    }

    /// For a run that is nothing more than its one target.
    pub fn single() -> Self {
        Self::new(Case::of(Outcome::default(), Vec::new()).without_excuses())
    }

    pub fn count(&mut self, item: &Item) {
        if item.report.ok() { self.verified += 1 } else { self.rejected += 1 }
    }

    pub fn ok(&self) -> bool {
        self.rejected == 0 && self.run.report.ok()
    }
}
