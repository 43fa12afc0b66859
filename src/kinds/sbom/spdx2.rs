//! What the two forms of SPDX 2 write alike.

use std::collections::HashSet;

use super::links::{Link, Links};
use super::package::{self, stated};
use crate::model::items::{BomInfo, Component};

/// CISA's types of SBOM. SPDX 2 has no field for them, so they stand in the creator's comment.
const PHASES: [&str; 6] = ["Design", "Source", "Build", "Analyzed", "Deployed", "Runtime"];

pub fn info(version: Option<&str>, namespace: Option<&str>) -> BomInfo {
    BomInfo {
        format: "SPDX",
        spec_version: package::owned(version.map(|version| version.trim_start_matches("SPDX-"))),
        id: package::owned(namespace),
        ..BomInfo::default()
    }
}

/// A creator without a label may be a tool, so it is no author.
pub fn add_creator(info: &mut BomInfo, creator: &str) {
    info.tools.extend(package::owned(package::spdx_tool(creator)));
    if ["Person:", "Organization:"].iter().any(|label| creator.trim_start().starts_with(label)) {
        info.authors.extend(party(creator).map(str::to_owned));
    }
}

/// In small letters a phase counts only after a colon or alone, since `source` and `build` are common in prose.
pub fn add_phases(info: &mut BomInfo, comment: &str) {
    for phase in PHASES {
        let is_word = comment.split(|c: char| !c.is_alphanumeric()).any(|word| word == phase);
        let is_value = comment.rsplit(':').next().is_some_and(|value| value.trim().eq_ignore_ascii_case(phase));
        let phase = phase.to_lowercase();
        if (is_word || is_value) && !info.lifecycles.contains(&phase) {
            info.lifecycles.push(phase);
        }
    }
}

/// The name in `Person: NAME (EMAIL)` or `Organization: NAME (EMAIL)`. A tool is no party.
pub fn party(text: &str) -> Option<&str> {
    let name = package::party(text)?;
    match name.strip_suffix(')').and_then(|rest| rest.rsplit_once('(')) {
        Some((name, email)) if email.is_empty() || email.contains('@') => stated(name).or(stated(email)),
        _ => stated(name),
    }
}

/// Takes the first purl and the first CPE among a package's external references.
pub fn add_reference(component: &mut Component, reference_type: &str, locator: Option<&str>) {
    // Older tools write the type as its whole URI.
    let field = match reference_type.rsplit('/').next() {
        Some("purl") => &mut component.purl,
        Some("cpe23Type" | "cpe22Type") => &mut component.cpe,
        _ => return,
    };
    if field.is_none() {
        *field = package::owned(locator);
    }
}

#[derive(Default)]
pub struct Relationships<'a> {
    pub document_id: Option<&'a str>,
    pub described: HashSet<&'a str>,
    /// Absent if nothing asks for items.
    pub links: Option<Links<'a>>,
}

impl<'a> Relationships<'a> {
    pub fn add(&mut self, left: &'a str, name: &str, right: &'a str) {
        let name = name.to_ascii_uppercase();
        let is_backward = ["_OF", "_BY", "_FOR"].iter().any(|ending| name.ends_with(ending));
        let (from, to) = if is_backward { (right, left) } else { (left, right) };
        let is_of_document = from == "SPDXRef-DOCUMENT" || Some(from) == self.document_id;
        if is_of_document && matches!(&*name, "DESCRIBES" | "DESCRIBED_BY") {
            self.described.insert(to);
        }
        let link = match &*name {
            "DEV_DEPENDENCY_OF" => Link::NeedsForDevelopment,
            "DEPENDS_ON" | "HAS_PREREQUISITE" | "PREREQUISITE_FOR" | "STATIC_LINK" | "DYNAMIC_LINK" => Link::Needs,
            "CONTAINS" | "CONTAINED_BY" | "OPTIONAL_COMPONENT_OF" => Link::Contains,
            name if name.ends_with("DEPENDENCY_OF") => Link::Needs,
            _ => Link::Other,
        };
        if let Some(links) = &mut self.links
            && stated(from).is_some()
        {
            let from = links.number(from);
            links.add(from, if is_of_document { Link::Other } else { link }, to);
        }
    }
}
