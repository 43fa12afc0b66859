//! SPDX 2 as JSON.

use super::links::{Links, Listed};
use super::nested_objects;
use super::package::{self, Licenses, Source, owned};
use super::references::References;
use super::roots::remove_roots;
use super::spdx2::{self, Relationships};
use crate::json::Node;
use crate::kinds::dialect::{Dialect, Syntax};
use crate::kinds::{Context, Invalid};
use crate::model::items::{Bom, BomInfo, Component, ParsedReport};
use crate::util::time::Stamp;

pub const DIALECT: Dialect = Dialect {
    name: "spdx2-json",
    title: "SPDX 2 JSON",
    syntax: Syntax::Json { markers: &[&["spdxVersion"]], read: super::read_json },
};

pub fn read(document: Node<'_>, context: &Context<'_>) -> Result<ParsedReport, Invalid> {
    let mut packages = nested_objects(document, "packages")?;
    let files = if packages.is_empty() { nested_objects(document, "files")? } else { Vec::new() };
    let Relationships { described, links, .. } = relationships(document, context);
    let (has_root, mut roots) = remove_roots(&mut packages, &described, |package| package.get("SPDXID").str());
    let is_described = |file: &Node<'_>| file.get("SPDXID").str().is_some_and(|id| described.contains(id));
    if roots.is_empty() {
        roots.extend(files.into_iter().find(is_described));
    }
    let mut bom = Bom { total: packages.len() as u64, has_root: has_root || !roots.is_empty(), ..Bom::default() };
    if let Some(links) = links {
        bom.info = info(document);
        let [packages, roots] = [packages, roots].map(|all| all.into_iter().map(component).collect());
        links.fill(&mut bom, packages, roots, &described);
        references(document).resolve(&mut bom);
    }
    let created = document.at("creationInfo.created").str().and_then(Stamp::parse);
    Ok(super::report(bom, created, || document.place()))
}

fn relationships<'a>(document: Node<'a>, context: &Context<'_>) -> Relationships<'a> {
    let mut all = Relationships {
        document_id: document.get("SPDXID").str(),
        described: document.get("documentDescribes").items().filter_map(Node::str).collect(),
        links: context.keeps_items.then(Links::default),
    };
    for relationship in document.get("relationships").items() {
        let text = |key| relationship.get(key).str();
        if let Some(name) = text("relationshipType")
            && let (Some(left), Some(right)) = (text("spdxElementId"), text("relatedSpdxElement"))
        {
            all.add(left, name, right);
        }
    }
    all
}

fn info(document: Node<'_>) -> BomInfo {
    let mut info = spdx2::info(document.get("spdxVersion").str(), document.get("documentNamespace").str());
    for creator in document.at("creationInfo.creators").items().filter_map(Node::str) {
        spdx2::add_creator(&mut info, creator);
    }
    for line in document.at("creationInfo.comment").str().into_iter().flat_map(str::lines) {
        spdx2::add_phases(&mut info, line);
    }
    info
}

fn references(document: Node<'_>) -> References {
    let mut references = References::default();
    for license in document.get("hasExtractedLicensingInfos").items() {
        if let Some(id) = license.get("licenseId").str() {
            references.add(id, license.get("name").str(), license.get("extractedText").str());
        }
    }
    references
}

/// A root may also be a file.
fn component(node: Node<'_>) -> Listed<'_> {
    let (text, mut licenses) = (|key| node.get(key).str(), Licenses::default());
    licenses.add(Source::Concluded, text("licenseConcluded").and_then(package::expression));
    licenses.add(Source::Declared, text("licenseDeclared").and_then(package::expression));
    let hash = |sum: Node<'_>| package::hash(sum.get("algorithm").str(), sum.get("checksumValue").str());
    let mut component = Component {
        name: text("name").or(text("fileName")).unwrap_or_default().to_owned(),
        version: owned(text("versionInfo")),
        licenses: licenses.that_apply(),
        supplier: ["supplier", "originator"].into_iter().find_map(|key| spdx2::party(text(key)?)).map(Into::into),
        hashes: node.get("checksums").items().filter_map(hash).collect(),
        ..Component::default()
    };
    for reference in node.get("externalRefs").items() {
        let reference_type = reference.get("referenceType").str().unwrap_or_default();
        spdx2::add_reference(&mut component, reference_type, reference.get("referenceLocator").str());
    }
    (text("SPDXID").map(Into::into), component)
}
