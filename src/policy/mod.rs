//! The caller's policy: its rules, whom it trusts, which kinds of entry it adds, and what it waives.

mod file;
mod rules;
mod trust;

use std::path::Path;
use std::sync::Arc;

pub use self::rules::{LicenseLists, Limit, Need, Rule};
use crate::facts::Reading;
use crate::kinds::CustomKind;
use crate::model::{Clean, Waiver};
use crate::source::host;
use crate::trust::TrustSettings;
use crate::util::digest::Digest;

#[derive(Clone, Debug, Default)]
pub struct Policy {
    sha256: Option<Digest>,
    pub rules: Vec<Rule>,
    pub reading: Reading,
    pub trust: TrustSettings,
    pub kinds: Vec<Arc<CustomKind>>,
    pub waivers: Vec<Waiver>,
}

impl Policy {
    /// The error has a line for each thing that is wrong.
    pub fn add_file(&mut self, path: &Path) -> Result<(), String> {
        let name = Clean::typed_path(path).reopen();
        let bytes = host::read(path).map_err(|error| format!("the policy {name} {error}"))?;
        file::add(self, &name, &bytes, path.parent().unwrap_or(path))
    }

    /// The same for the text of a file, whose paths start from the working folder.
    pub fn add_text(&mut self, text: &str) -> Result<(), String> {
        file::add(self, "the policy", text.as_bytes(), Path::new(""))
    }

    pub fn digest(&self) -> Option<Digest> {
        self.sha256.clone()
    }

    pub fn has_gates(&self) -> bool {
        self.rules.iter().any(Rule::is_gate)
    }

    /// Whether it says anything about single items, so that those must be kept when reports are read.
    pub fn needs_items(&self) -> bool {
        self.has_gates() || self.reading.retries || self.reading.vex || self.waivers.iter().any(Waiver::is_for_items)
    }
}
