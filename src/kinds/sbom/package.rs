//! Reads the values that every dialect has for a package.

use std::collections::HashSet;

use crate::model::items::{BomInfo, License};

/// A value, unless it is one of the words with which SPDX says that there is none. Converters carry those words over
/// into CycloneDX.
pub fn stated(value: &str) -> Option<&str> {
    Some(value.trim()).filter(|value| !["", "NOASSERTION", "NONE"].contains(value))
}

pub fn owned(value: Option<&str>) -> Option<String> {
    value.and_then(stated).map(str::to_owned)
}

/// The name in SPDX's `Tool: NAME`.
pub fn spdx_tool(text: &str) -> Option<&str> {
    let (label, name) = text.split_once(':')?;
    label.trim().eq_ignore_ascii_case("Tool").then_some(name)
}

/// The name of a person or an organisation. Converters carry SPDX's labels over, as in `Organization: NOASSERTION`.
pub fn party(name: &str) -> Option<&str> {
    let unlabelled = name.trim().strip_prefix("Person:").or_else(|| name.trim().strip_prefix("Organization:"));
    stated(unlabelled.unwrap_or(name)).filter(|name| spdx_tool(name).is_none())
}

/// Some tools also name themselves as the author, with their version or without.
pub fn remove_tools_from_authors(info: &mut BomInfo) {
    let mut tools = HashSet::new();
    for tool in &info.tools {
        let is_version = |rest: &str| rest.strip_prefix('v').unwrap_or(rest).starts_with(|c: char| c.is_ascii_digit());
        let mut splits =
            tool.match_indices([' ', '-', '@']).filter_map(|(at, _)| tool.get(..at).zip(tool.get(at + 1..)));
        let bare = splits.find(|(_, rest)| is_version(rest)).map(|(name, _)| name);
        tools.extend(bare.into_iter().chain([tool.as_str()]).map(str::to_lowercase));
    }
    info.authors.retain(|author| !tools.contains(&author.to_lowercase()));
}

/// The dialects write `SHA-256`, `SHA256` and `sha256`, and a rule should need to know only one.
pub fn hash(algorithm: Option<&str>, hex: Option<&str>) -> Option<(String, String)> {
    let hex = stated(hex?).filter(|hex| hex.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
    let name = stated(algorithm?)?.to_lowercase().replace('_', "-");
    Some((if name.starts_with("sha3-") { name } else { name.replace('-', "") }, hex.to_ascii_lowercase()))
}

/// As in `syft 1.44.0`.
pub fn tool(name: Option<&str>, version: Option<&str>) -> Option<String> {
    let name = stated(name?)?;
    Some(version.and_then(stated).map_or_else(|| name.to_owned(), |version| format!("{name} {version}")))
}

/// Whether a property of CycloneDX marks a package that only development needs. Its `scope` is no such mark, since npm
/// also gives `optional` to packages that are shipped.
pub fn marks_development(name: Option<&str>, value: Option<&str>) -> bool {
    name == Some("cdx:npm:package:development") && value == Some("true")
}

/// CycloneDX keeps the scope of an npm package apart from its name, but `core` is not what anyone calls
/// `@angular/core`.
pub fn scoped_name(group: Option<&str>, name: &str) -> String {
    match group {
        Some(scope) if scope.starts_with('@') && !name.starts_with('@') && stated(name).is_some() => {
            format!("{scope}/{name}")
        }
        _ => name.to_owned(),
    }
}

pub fn expression(text: &str) -> Option<License> {
    stated(text).map(License::expression)
}

/// Many tools put an id or an expression where the name of a licence belongs.
pub fn named_license(name: &str) -> Option<License> {
    let name = stated(name).filter(|name| !names_no_license(name))?;
    let is_reference = name.starts_with("LicenseRef-") && !name.contains(' ');
    if is_reference || spdx::license_id(name).is_some() || is_expression(name) {
        expression(name)
    } else {
        Some(License::name(name))
    }
}

/// CycloneDX's own tools list each licence file of a package as a licence, under the name of the file. And two of
/// PyPI's classifiers are only headings.
fn names_no_license(name: &str) -> bool {
    let file = name.strip_prefix("file: ").or_else(|| name.strip_prefix("declared license file: "));
    file.is_some_and(|file| !file.contains(char::is_whitespace))
        || matches!(name, "License :: OSI Approved" | "License :: DFSG approved")
}

fn is_expression(name: &str) -> bool {
    let mode = spdx::ParseMode { allow_deprecated: true, allow_postfix_plus_on_gpl: true, ..spdx::ParseMode::STRICT };
    spdx::Expression::parse_mode(name, mode).is_ok()
}

/// Who says that a licence applies.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Source {
    /// The authors of the package.
    Declared,
    /// Whoever examined it for the bill of materials.
    Concluded,
    Unknown,
}

impl Source {
    /// By CycloneDX's `acknowledgement`.
    pub fn of(acknowledgement: Option<&str>) -> Self {
        match acknowledgement {
            Some("declared") => Self::Declared,
            Some("concluded") => Self::Concluded,
            _ => Self::Unknown,
        }
    }
}

#[derive(Default)]
pub struct Licenses(Vec<(Source, License)>);

impl Licenses {
    pub fn add(&mut self, source: Source, license: Option<License>) {
        if let Some(license) = license {
            self.0.push((source, license));
        }
    }

    /// A concluded licence takes the place of the declared ones.
    pub fn that_apply(mut self) -> Vec<License> {
        if self.0.iter().any(|(source, _)| *source == Source::Concluded) {
            self.0.retain(|(source, _)| *source != Source::Declared);
        }
        let mut licenses: Vec<_> = self.0.into_iter().map(|(_, license)| license).collect();
        licenses.sort_unstable();
        licenses.dedup();
        licenses
    }
}
