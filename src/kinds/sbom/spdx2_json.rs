//! SPDX 2 as JSON.

use std::collections::HashSet;

use super::package::{self, Licenses, Source};
use super::roots::{described_by, remove_roots};
use super::{nested_objects, parse_time};
use crate::json::Node;
use crate::kinds::dialect::{Dialect, Syntax};
use crate::kinds::{Context, Invalid};
use crate::model::items::{Bom, Component, ParsedReport};

pub const DIALECT: Dialect = Dialect {
    name: "spdx2-json",
    title: "SPDX 2 JSON",
    syntax: Syntax::Json { markers: &[&["spdxVersion"]], read: super::read_json },
};

pub fn read(document: Node<'_>, context: &Context<'_>) -> Result<ParsedReport, Invalid> {
    let mut packages = nested_objects(document, "packages")?;
    let files = if packages.is_empty() { nested_objects(document, "files")? } else { Vec::new() };
    let described = described(document);
    let has_root = remove_roots(&mut packages, &described, |package| package.get("SPDXID").str())
        || files.iter().any(|file| file.get("SPDXID").str().is_some_and(|id| described.contains(id)));
    let mut bom = Bom { total: packages.len() as u64, has_root, ..Bom::default() };
    if context.keeps_items {
        bom.components = packages.into_iter().map(component).collect();
    }
    let created = document.at("creationInfo.created").str().and_then(parse_time);
    Ok(super::report(bom, created, || document.place()))
}

fn described(document: Node<'_>) -> HashSet<&str> {
    let document_id = document.get("SPDXID").str();
    let mut described: HashSet<_> = document.get("documentDescribes").items().filter_map(Node::str).collect();
    for relationship in document.get("relationships").items() {
        let text = |key| relationship.get(key).str();
        if let Some(name) = text("relationshipType")
            && let (Some(from), Some(to)) = (text("spdxElementId"), text("relatedSpdxElement"))
        {
            described.extend(described_by(document_id, from, name, to));
        }
    }
    described
}

fn component(node: Node<'_>) -> Component {
    let mut licenses = Licenses::default();
    licenses.add(Source::Concluded, node.get("licenseConcluded").str().and_then(package::expression));
    licenses.add(Source::Declared, node.get("licenseDeclared").str().and_then(package::expression));
    // Older tools write the type as its whole URI.
    let is_purl = |reference: &Node<'_>| {
        reference.get("referenceType").str().is_some_and(|name| name == "purl" || name.ends_with("/purl"))
    };
    let purl =
        node.get("externalRefs").items().find(is_purl).and_then(|reference| reference.get("referenceLocator").str());
    package::component(node.get("name").str().unwrap_or_default(), node.get("versionInfo").str(), purl, licenses)
}
