//! CycloneDX as JSON. Only `components` holds packages: those of the root, a pedigree or the tools are not among them.

use super::package::{self, Licenses, Source};
use super::{nested_objects, parse_time};
use crate::json::Node;
use crate::kinds::dialect::{Dialect, Syntax};
use crate::kinds::{Context, Invalid, vex};
use crate::model::items::{Bom, Component, ParsedReport};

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

pub fn read(document: Node<'_>, context: &Context<'_>) -> Result<ParsedReport, Invalid> {
    let mut packages = nested_objects(document, "components")?;
    nested_objects(document, "services")?;
    packages.retain(|component| !component.get("type").is("file"));
    let created = document.at("metadata.timestamp").str().and_then(parse_time);
    let has_root = document.at("metadata.component").members().len() > 0;
    let mut bom = Bom { total: packages.len() as u64, has_root, ..Bom::default() };
    if context.keeps_items {
        bom.components = packages.into_iter().map(component).collect();
        bom.statements = vex::cyclonedx::statements(document, created);
    }
    Ok(super::report(bom, created, || document.place()))
}

fn component(node: Node<'_>) -> Component {
    let (listed, mut licenses) = (node.get("licenses"), Licenses::default());
    for choice in listed.items() {
        add_license(choice, &mut licenses);
    }
    // A licence in a shape that the schema does not allow must still reach a list of denied ones.
    if !listed.is_array() {
        add_license(listed, &mut licenses);
    }
    let name = package::scoped_name(node.get("group").str(), node.get("name").str().unwrap_or_default());
    package::component(&name, node.get("version").str(), node.get("purl").str(), licenses)
}

fn add_license(choice: Node<'_>, licenses: &mut Licenses) {
    for holder in [choice, choice.get("license")] {
        let source = Source::of(holder.get("acknowledgement").str());
        let id = holder.get("id").str().and_then(package::expression);
        licenses.add(source, id.or_else(|| holder.get("name").str().or(holder.str()).and_then(package::named_license)));
        licenses.add(source, holder.get("expression").str().and_then(package::expression));
    }
}
