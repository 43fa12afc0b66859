//! A policy's list of licences.

use super::names::Name;
use crate::util::pattern_index::PatternIndex;

/// Letter case never matters, and a common name also means its id.
#[derive(Debug, Default)]
pub struct LicenseList {
    pub written: Vec<String>,
    index: PatternIndex,
}

impl LicenseList {
    pub fn new(written: Vec<String>) -> Self {
        // `MPL-1.1+` is not `MPL-1.1`, although both have that id.
        let loses_plus = |text: &str, name: &Name| text.ends_with('+') && !name.as_str().ends_with("-or-later");
        let plain = written.iter().filter(|text| !text.contains('*'));
        let ids = plain.filter_map(|text| Name::of(text).filter(|name| !loses_plus(text, name))).map(Name::as_str);
        let patterns = written.iter().map(String::as_str).chain(ids.map(|id| -> &str { id }));
        Self { index: PatternIndex::new(patterns.map(str::to_lowercase).enumerate()), written }
    }

    pub fn matches_any(&self, names: &[String]) -> bool {
        names.iter().any(|name| self.index.matching(&name.to_lowercase()).next().is_some())
    }

    /// Whether it has one of these very names, without a `*`.
    pub fn spells_out_any(&self, names: &[String]) -> bool {
        names.iter().any(|name| self.index.has_exactly(&name.to_lowercase()))
    }

    /// Whether it has a bare `*`.
    pub fn takes_anything(&self) -> bool {
        self.index.matching("").next().is_some()
    }
}
