//! The keys of `[findings]` that are no gates, but say how the scans' results are read.

use super::file::Reader;
use crate::facts::severities::Severity;
use crate::json::Node;
use crate::model::items::Rating;
use crate::model::{Code, quote};

#[derive(Clone, Debug, Default)]
pub struct ScanSettings {
    /// Whether VEX statements suppress findings.
    pub vex: bool,
    /// What those statements call this release.
    pub product: Option<String>,
    pub only_fixable: bool,
    /// Those of all files.
    pub severities: Vec<Severity>,
}

impl ScanSettings {
    pub fn change_results(&self) -> bool {
        self.vex || self.only_fixable || !self.severities.is_empty()
    }
}

impl Reader<'_> {
    pub(super) fn add_scan_settings(&mut self, table: Node<'_>, settings: &mut ScanSettings) {
        settings.vex |= table.get("vex").bool() == Some(true);
        settings.only_fixable |= table.get("only-fixable").bool() == Some(true);
        self.read(table.get("product"), |product| match settings.product.get_or_insert_with(|| product.to_owned()) {
            known if known == product => Ok(()),
            known => Err(format!("expected one `product`, but another policy has {}", quote(known))),
        });
        for (pattern, value) in table.get("severity").members() {
            let Some(rating) = Rating::WORST_FIRST.into_iter().find(|rating| value.is(rating.name())) else { continue };
            match Severity::parse(pattern, rating) {
                Ok(severity) => settings.severities.push(severity),
                Err(message) => self.errors.push(value.finding(Code::Schema, message)),
            }
        }
    }
}
