//! SPDX 3 as JSON-LD: a graph of elements that refer to each other by their ids.

mod agents;
mod graph;
mod licenses;

use std::collections::HashSet;

use self::agents::Agents;
use self::graph::{Graph, id_of, type_of, values};
use self::licenses::LicenseReader;
use super::links::{Link, Links, Listed};
use super::package::{self, owned};
use super::roots::remove_roots;
use crate::json::Node;
use crate::kinds::dialect::{Dialect, Syntax};
use crate::kinds::{Context, Invalid, check_number_of_parts};
use crate::model::Code;
use crate::model::items::{Bom, BomInfo, Component, ParsedReport};
use crate::util::time::Stamp;

pub const DIALECT: Dialect = Dialect {
    name: "spdx3",
    title: "SPDX 3",
    syntax: Syntax::Json { markers: &[&["@context=spdx.org/rdf/3"]], read: super::read_json },
};

pub fn has_context(document: Node<'_>) -> bool {
    values(document.get("@context")).filter_map(Node::str).any(|context| context.contains("spdx.org/rdf/3"))
}

pub fn read(document: Node<'_>, context: &Context<'_>) -> Result<ParsedReport, Invalid> {
    let graph = Graph::of(document);
    check_number_of_parts(graph.packages.len())?;
    let (mut packages, described) = (graph.packages.clone(), described(&graph));
    let (has_root, mut roots) = remove_roots(&mut packages, &described, |package| id_of(*package));
    if roots.is_empty() {
        roots.extend(graph.files.iter().find(|file| id_of(**file).is_some_and(|id| described.contains(id))));
    }
    let mut bom = Bom { total: packages.len() as u64, has_root: has_root || !roots.is_empty(), ..Bom::default() };
    let (creation, mut are_licenses_complete) = (creation_info(&graph), true);
    if context.keeps_items {
        let (mut agents, mut licenses) = (Agents::of(&graph), LicenseReader::of(&graph));
        let packages = packages.into_iter().map(|node| component(node, &mut agents, &mut licenses)).collect();
        // No gate judges the licence of the root, so it has no say in the warning.
        are_licenses_complete = licenses.is_complete;
        let roots = roots.into_iter().map(|node| component(node, &mut agents, &mut licenses)).collect();
        bom.info = info(&graph, &described, creation, &agents);
        links(&graph).fill(&mut bom, packages, roots, &described);
        licenses.references(&graph).resolve(&mut bom);
    }
    let created = creation.and_then(|creation| creation.get("created").str()).and_then(Stamp::parse);
    let mut report = super::report(bom, created, || document.place());
    if !are_licenses_complete {
        let message = "licences refer to each other in a circle, or grow past the limit when they are written out";
        report.warnings.push(document.finding(Code::LimitExceeded, message));
    }
    Ok(report)
}

/// A document's root is often an SBOM, which has a root of its own. Any other SBOM in it is that of a dependency.
fn described<'a>(graph: &Graph<'a>) -> HashSet<&'a str> {
    let mut described = roots_of(graph, &graph.documents);
    let mut boms = graph.boms.clone();
    if !described.is_empty() {
        boms.retain(|bom| id_of(*bom).is_some_and(|id| described.contains(id)));
    }
    described.extend(roots_of(graph, &boms));
    described
}

fn roots_of<'a>(graph: &Graph<'a>, collections: &[Node<'a>]) -> HashSet<&'a str> {
    let (mut ids, mut roots) = (HashSet::new(), HashSet::new());
    for collection in collections {
        ids.extend(id_of(*collection));
        roots.extend(values(collection.get("rootElement")).filter_map(id_of));
    }
    for relationship in &graph.relationships {
        if relationship.get("relationshipType").is("describes")
            && id_of(relationship.get("from")).is_some_and(|id| ids.contains(id))
        {
            roots.extend(values(relationship.get("to")).filter_map(id_of));
        }
    }
    roots
}

fn component<'a>(node: Node<'a>, agents: &mut Agents<'a>, licenses: &mut LicenseReader<'a>) -> Listed<'a> {
    let external = |name: &str| {
        let found = values(node.get("externalIdentifier")).filter(|one| one.get("externalIdentifierType").is(name));
        found.map(|one| one.get("identifier").str()).find_map(owned)
    };
    // A package's verification code has the same keys, but is no hash of the package.
    let hashes = values(node.get("verifiedUsing")).filter(|method| type_of(*method) == "Hash");
    let mut suppliers = values(node.get("suppliedBy")).chain(values(node.get("originatedBy")));
    let component = Component {
        name: node.get("name").str().unwrap_or_default().to_owned(),
        version: owned(node.get("software_packageVersion").str()),
        purl: owned(node.get("software_packageUrl").str()).or_else(|| external("packageUrl")),
        licenses: licenses.licenses_of(node).that_apply(),
        supplier: suppliers.find_map(|agent| agents.supplier(agent)),
        hashes: hashes
            .filter_map(|hash| package::hash(hash.get("algorithm").str(), hash.get("hashValue").str()))
            .collect(),
        cpe: external("cpe23").or_else(|| external("cpe22")),
        ..Component::default()
    };
    (id_of(node).map(Into::into), component)
}

fn links<'a>(graph: &Graph<'a>) -> Links<'a> {
    let mut links = Links::default();
    for relationship in &graph.relationships {
        let link = match relationship.get("relationshipType").str().unwrap_or_default() {
            // This is how SPDX 3 writes `DEV_DEPENDENCY_OF`.
            "dependsOn" if relationship.get("scope").is("development") => Link::NeedsForDevelopment,
            "dependsOn" | "hasOptionalDependency" | "hasProvidedDependency" | "hasPrerequisite" => Link::Needs,
            "hasStaticLink" | "hasDynamicLink" => Link::Needs,
            "contains" | "hasOptionalComponent" => Link::Contains,
            // These lead to no package, or say of one what is wrong with it.
            "hasConcludedLicense" | "hasDeclaredLicense" | "affects" | "doesNotAffect" | "fixedIn" => continue,
            _ => Link::Other,
        };
        let Some(from) = id_of(relationship.get("from")).map(|id| links.number(id)) else { continue };
        for to in values(relationship.get("to")).filter_map(id_of) {
            if !to.ends_with("NoneElement") && !to.ends_with("NoAssertionElement") {
                links.add(from, link, to);
            }
        }
    }
    links
}

fn info<'a>(graph: &Graph<'a>, described: &HashSet<&str>, creation: Option<Node<'a>>, agents: &Agents<'a>) -> BomInfo {
    // The id of a blank node means nothing outside the file.
    let id =
        graph.documents.iter().chain(&graph.boms).filter_map(|holder| id_of(*holder)).find(|id| !id.starts_with("_:"));
    // The first SBOM in the file may be that of a dependency.
    let is_own = |bom: &&Node<'a>| {
        let mut ids = id_of(**bom).into_iter().chain(values(bom.get("rootElement")).filter_map(id_of));
        graph.boms.len() == 1 || ids.any(|id| described.contains(id))
    };
    let phases = graph.boms.iter().find(is_own).into_iter().flat_map(|bom| values(bom.get("software_sbomType")));
    let mut info = BomInfo {
        format: "SPDX",
        id: owned(id),
        lifecycles: phases.filter_map(|phase| owned(phase.str())).collect(),
        ..BomInfo::default()
    };
    if let Some(creation) = creation {
        info.spec_version = owned(creation.get("specVersion").str());
        agents.add_creators(&mut info, creation);
    }
    info
}

/// Elements that were taken over from other documents keep their own, so that of the document is asked for.
fn creation_info<'a>(graph: &Graph<'a>) -> Option<Node<'a>> {
    let info = graph.documents.iter().chain(&graph.boms).chain(&graph.packages).next()?.get("creationInfo");
    let Some(id) = info.str() else { return Some(info) };
    graph.others.iter().copied().find(|other| type_of(*other) == "CreationInfo" && id_of(*other) == Some(id))
}
