//! CycloneDX as JSON. Only `components` holds packages: those of the root, a pedigree or the tools are not among them.

use std::collections::HashSet;

use super::links::{Link, Links, Listed};
use super::package::{self, Licenses, Source, owned};
use super::vulnerabilities::{Affected, Analysis, Versions, Vulnerabilities, Vulnerability};
use super::{CycloneDx, nested_objects};
use crate::json::Node;
use crate::kinds::dialect::{Dialect, Syntax};
use crate::kinds::findings::advisories::text;
use crate::kinds::{Context, Invalid};
use crate::model::items::{Bom, BomInfo, Component};
use crate::util::time::Stamp;

pub const DIALECT: Dialect = Dialect {
    name: "cyclonedx-json",
    title: "CycloneDX JSON",
    syntax: Syntax::Json {
        // The markers of `cyclonedx-vex` match exactly the CycloneDX documents that these do not.
        markers: &[
            &["bomFormat", "components.name"],
            &["bomFormat", "components.purl"],
            &["bomFormat", "!vulnerabilities"],
            &["bomFormat", "!vulnerabilities.id", "components"],
            &["bomFormat", "!vulnerabilities.id", "metadata.component"],
            &["$schema=cyclonedx.org/schema/bom", "!bomFormat"],
        ],
        read: super::read_json,
    },
};

pub(in crate::kinds) fn read(document: Node<'_>, context: &Context<'_>) -> Result<CycloneDx, Invalid> {
    let mut packages = nested_objects(document, "components")?;
    nested_objects(document, "services")?;
    let has_components = !packages.is_empty();
    packages.retain(|component| !component.get("type").is("file"));
    let created = document.at("metadata.timestamp").str().and_then(Stamp::parse);
    let has_root = document.at("metadata.component").members().len() > 0;
    let mut bom = Bom { total: packages.len() as u64, has_root, info: info(document), ..Bom::default() };
    if context.keeps_items {
        let (packages, root) = (packages.into_iter().map(component).collect(), has_root.then(|| root(document)));
        let parts = nested_objects(document.at("metadata.component"), "components").into_iter().flatten();
        let parts = parts.filter(|part| !part.get("type").is("file")).map(component);
        links(document).fill(&mut bom, packages, root.into_iter().chain(parts).collect(), &HashSet::new());
    }
    Ok(CycloneDx { bom, created, has_components, vulnerabilities: vulnerabilities(document.get("vulnerabilities"))? })
}

/// A list of the wrong shape blocks the scan, and leaves the packages of use.
fn vulnerabilities(list: Node<'_>) -> Result<Vulnerabilities, Invalid> {
    let is_malformed = |list: Node<'_>| list.is_set() && !(list.is_array() && list.items().all(Node::is_object));
    let mut all = Vulnerabilities::default();
    (all.is_stated, all.is_malformed) = (list.is_array(), is_malformed(list));
    for node in list.items().filter(|node| node.is_object()) {
        all.is_malformed |= is_malformed(node.get("ratings"));
        all.add(vulnerability(node))?;
    }
    Ok(all)
}

fn vulnerability(node: Node<'_>) -> Vulnerability {
    let kept = |node: Node<'_>| text(node).map(str::to_owned);
    let versions = |node: Node<'_>| Versions {
        text: kept(node.get("version")).or_else(|| kept(node.get("range"))).unwrap_or_default(),
        is_range: text(node.get("version")).is_none(),
        is_unaffected: node.get("status").is("unaffected"),
    };
    let affected = |node: Node<'_>| Affected {
        reference: node.get("ref").str().unwrap_or_default().to_owned(),
        versions: node.get("versions").items().map(versions).collect(),
    };
    let analysis = node.get("analysis");
    let mut vulnerability = Vulnerability {
        id: kept(node.get("id")),
        aliases: node.get("references").items().filter_map(|other| kept(other.get("id"))).collect(),
        rating: None,
        description: kept(node.get("description")),
        url: kept(node.at("source.url")),
        recommendation: kept(node.get("recommendation")),
        analysis: (analysis.members().len() > 0).then(|| Analysis {
            state: kept(analysis.get("state")),
            first_issued: kept(analysis.get("firstIssued")),
            last_updated: kept(analysis.get("lastUpdated")),
        }),
        affects: node.get("affects").items().map(affected).collect(),
    };
    for rating in node.get("ratings").items() {
        let score = rating.get("score");
        vulnerability.rate(rating.get("severity").str(), score.float().or_else(|| score.str()?.parse().ok()));
    }
    vulnerability
}

fn info(document: Node<'_>) -> BomInfo {
    let (metadata, tools) = (document.get("metadata"), document.at("metadata.tools"));
    let authors = metadata.get("authors").items().chain([metadata.get("manufacturer")]);
    // Until version 1.5 the tools were one list.
    let tools = tools.items().chain(tools.get("components").items()).chain(tools.get("services").items());
    let phase = |lifecycle: Node<'_>| owned(lifecycle.get("phase").str()).or(owned(lifecycle.get("name").str()));
    BomInfo {
        format: "CycloneDX",
        spec_version: owned(document.get("specVersion").str()),
        id: owned(document.get("serialNumber").str()),
        authors: authors.filter_map(party).map(str::to_owned).collect(),
        tools: tools.filter_map(|tool| package::tool(tool.get("name").str(), tool.get("version").str())).collect(),
        lifecycles: metadata.get("lifecycles").items().filter_map(phase).collect(),
        dependencies: 0,
    }
}

fn party(node: Node<'_>) -> Option<&str> {
    node.get("name").str().and_then(package::party)
}

fn links(document: Node<'_>) -> Links<'_> {
    let mut links = Links::default();
    for dependency in document.get("dependencies").items() {
        let Some(from) = dependency.get("ref").str().map(|id| links.number(id)) else { continue };
        for to in dependency.get("dependsOn").items().filter_map(Node::str) {
            links.add(from, Link::Needs, to);
        }
    }
    links
}

/// The supplier of the root may also stand beside it.
fn root(document: Node<'_>) -> Listed<'_> {
    let (id, mut root) = component(document.at("metadata.component"));
    let beside = party(document.at("metadata.supplier")).or(party(document.at("metadata.manufacture")));
    root.supplier = root.supplier.or(beside.map(Into::into));
    (id, root)
}

fn component(node: Node<'_>) -> Listed<'_> {
    let mut licenses = Licenses::default();
    for listed in [node.get("licenses"), node.at("evidence.licenses")] {
        // A licence in a shape that the schema does not allow must still reach a list of denied ones.
        for choice in listed.items().chain((!listed.is_array()).then_some(listed)) {
            add_license(choice, &mut licenses);
        }
    }
    let mut parties = [node.get("supplier"), node.get("manufacturer")].into_iter().chain(node.get("authors").items());
    let hash = |hash: Node<'_>| package::hash(hash.get("alg").str(), hash.get("content").str());
    let is_mark = |mark: Node<'_>| package::marks_development(mark.get("name").str(), mark.get("value").str());
    let component = Component {
        name: package::scoped_name(node.get("group").str(), node.get("name").str().unwrap_or_default()),
        version: owned(node.get("version").str()),
        purl: owned(node.get("purl").str()),
        reference: node.get("bom-ref").str().map(str::to_owned),
        licenses: licenses.that_apply(),
        supplier: parties.find_map(party).or(node.get("author").str().and_then(package::party)).map(Into::into),
        hashes: node.get("hashes").items().filter_map(hash).collect(),
        cpe: owned(node.get("cpe").str()),
        is_dev: node.get("properties").items().any(is_mark),
        depends_on: 0,
    };
    (node.get("bom-ref").str().map(Into::into), component)
}

fn add_license(choice: Node<'_>, licenses: &mut Licenses) {
    for holder in [choice, choice.get("license")] {
        let source = Source::of(holder.get("acknowledgement").str());
        let id = holder.get("id").str().and_then(package::expression);
        licenses.add(source, id.or_else(|| holder.get("name").str().or(holder.str()).and_then(package::named_license)));
        licenses.add(source, holder.get("expression").str().and_then(package::expression));
    }
}
