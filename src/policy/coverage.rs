//! The keys of `[coverage]` that are no gates, but say which source files count.

use std::collections::BTreeSet;

use super::file::Reader;
use crate::json::Node;
use crate::model::{Code, quote};
use crate::util::pattern::Pattern;

/// Those of all files.
#[derive(Clone, Debug, Default)]
pub struct CoverageSettings {
    pub exclude: Vec<Pattern>,
    /// In lower case, and without a dot.
    pub extensions: BTreeSet<String>,
}

impl Reader<'_> {
    pub(super) fn add_coverage_settings(&mut self, table: Node<'_>, settings: &mut CoverageSettings) {
        settings.exclude.extend(table.get("exclude").items().filter_map(Node::str).map(Pattern::of_path));
        for extension in table.get("extensions").items() {
            settings.extensions.extend(self.read(extension, parse_extension));
        }
        let allowed = table.get("allow-uncovered");
        if allowed.exists() && !table.get("min-changed").exists() {
            self.errors.push(allowed.finding(Code::Schema, "`allow-uncovered` needs `min-changed` in the same table"));
        }
    }
}

/// One that no file can have would quietly measure nothing.
fn parse_extension(written: &str) -> Result<String, String> {
    let extension = written.strip_prefix('.').unwrap_or(written);
    if extension.is_empty() || extension.contains(['.', '*', '/', '\\', ',', ' ']) {
        return Err(format!("expected an extension such as `py`, found {}", quote(written)));
    }
    Ok(extension.to_lowercase())
}
