//! SPDX 3 as JSON-LD: a graph of elements that refer to each other by their ids.

mod graph;
mod licenses;

use std::collections::HashSet;

use self::graph::{Graph, id_of, type_of, values};
use self::licenses::LicenseReader;
use super::roots::remove_roots;
use super::{package, parse_time};
use crate::json::Node;
use crate::kinds::dialect::{Dialect, Syntax};
use crate::kinds::{Context, Invalid, check_number_of_parts};
use crate::model::Code;
use crate::model::items::{Bom, ParsedReport};
use crate::util::time::Time;

pub const DIALECT: Dialect = Dialect {
    name: "spdx3",
    title: "SPDX 3",
    syntax: Syntax::Json {
        // The second group is for a context that is a list, which a marker cannot look into.
        markers: &[&["@context=spdx.org/rdf/3"], &["@context", "@graph.spdxId", "@graph.creationInfo"]],
        read: super::read_json,
    },
};

pub fn has_context(document: Node<'_>) -> bool {
    values(document.get("@context")).filter_map(Node::str).any(|context| context.contains("spdx.org/rdf/3"))
}

pub fn read(document: Node<'_>, context: &Context<'_>) -> Result<ParsedReport, Invalid> {
    let graph = Graph::of(document);
    check_number_of_parts(graph.packages.len())?;
    let (mut packages, described) = (graph.packages.clone(), described(&graph));
    let has_root = remove_roots(&mut packages, &described, |package| id_of(*package))
        || graph.files.iter().filter_map(|file| id_of(*file)).any(|id| described.contains(id));
    let mut bom = Bom { total: packages.len() as u64, has_root, ..Bom::default() };
    let mut are_licenses_complete = true;
    if context.keeps_items {
        let mut reader = LicenseReader::of(&graph);
        for node in packages {
            let (name, version) =
                (node.get("name").str().unwrap_or_default(), node.get("software_packageVersion").str());
            bom.components.push(package::component(name, version, purl(node), reader.licenses_of(node)));
        }
        are_licenses_complete = reader.is_complete;
    }
    let mut report = super::report(bom, created(&graph), || document.place());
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

fn purl(package: Node<'_>) -> Option<&str> {
    let is_purl = |identifier: &Node<'_>| identifier.get("externalIdentifierType").is("packageUrl");
    let external = || values(package.get("externalIdentifier")).find(is_purl)?.get("identifier").str();
    package.get("software_packageUrl").str().or_else(external)
}

/// Elements that were taken over from other documents keep their own dates, so that of the document is asked for.
fn created(graph: &Graph<'_>) -> Option<Time> {
    let holder = graph.documents.iter().chain(&graph.boms).chain(&graph.packages).next()?;
    let mut info = holder.get("creationInfo");
    if let Some(id) = info.str() {
        let is_named = |other: &&Node<'_>| type_of(**other) == "CreationInfo" && id_of(**other) == Some(id);
        info = *graph.others.iter().find(is_named)?;
    }
    info.get("created").str().and_then(parse_time)
}
