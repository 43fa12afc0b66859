//! How a policy names packages.

use super::components::{Package, Purl};
use crate::util::pattern::Pattern;

/// A name or a purl, with or without a version.
#[derive(Clone, Debug)]
pub struct PackagePattern {
    pub written: Pattern,
    /// A purl may be spelled in several ways.
    canonical: Option<Pattern>,
}

impl PackagePattern {
    pub fn new(text: &str) -> Self {
        let canonical = text.starts_with("pkg:").then(|| match Purl::parse(text) {
            Purl { base, version: Some(version), .. } => Pattern::new(&format!("{base}@{version}")),
            Purl { base, .. } => Pattern::new(&base),
        });
        Self { written: Pattern::new(text), canonical }
    }

    pub fn matches(&self, package: &Package<'_>) -> bool {
        let patterns = || std::iter::once(&self.written).chain(&self.canonical);
        package.names().iter().any(|name| patterns().any(|pattern| pattern.matches_in_any_case(name)))
    }
}
