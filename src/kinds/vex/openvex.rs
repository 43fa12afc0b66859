//! OpenVEX. Version 0.0.1 names vulnerabilities and products by strings, and version 0.2 by objects.

use std::sync::Arc;

use super::{check_list, optional_time};
use crate::json::Node;
use crate::kinds::dialect::{Dialect, Syntax};
use crate::kinds::findings::advisories::text;
use crate::kinds::{Context, Invalid, invalid};
use crate::model::Inspection;
use crate::model::items::{Items, ParsedReport, Product, VexStatement, VexStatus};

pub const DIALECT: Dialect = Dialect {
    name: "openvex",
    title: "OpenVEX",
    syntax: Syntax::Json { markers: &[&["@context=openvex.dev/ns"]], read },
};

fn read(document: Node<'_>, _: &Context<'_>) -> Result<Inspection, Invalid> {
    let (context, listed) = (document.get("@context"), document.get("statements"));
    if !context.str().is_some_and(|context| context.contains("openvex.dev/ns")) {
        return Err(invalid(context, "OpenVEX (`@context`), or CycloneDX with vulnerabilities and no packages"));
    }
    // Go writes an empty list as null.
    if !listed.is_array() && !listed.is_null() {
        return Err(invalid(listed, "a list of `statements`"));
    }
    let (issued, updated) = (optional_time(document.get("timestamp"))?, optional_time(document.get("last_updated"))?);
    let mut statements = Vec::new();
    for statement in listed.items() {
        let vulnerability = statement.get("vulnerability");
        let name = [vulnerability, vulnerability.get("name"), vulnerability.get("@id")].into_iter().find_map(text);
        let own_time = optional_time(statement.get("last_updated"))?.or(optional_time(statement.get("timestamp"))?);
        statements.push(VexStatement {
            vulnerability: name.ok_or_else(|| invalid(vulnerability, "the name of a vulnerability"))?.to_owned(),
            aliases: vulnerability.get("aliases").items().filter_map(Node::str).map(str::to_owned).collect(),
            products: products(statement)?,
            status: status(statement.get("status"))?,
            time: own_time.or(issued).or(updated),
        });
    }
    Ok(Inspection::of_report(ParsedReport::of(Items::Vex(statements), updated.or(issued))))
}

fn status(node: Node<'_>) -> Result<VexStatus, Invalid> {
    let known = [VexStatus::NotAffected, VexStatus::Fixed, VexStatus::UnderInvestigation, VexStatus::Affected];
    let status = known.into_iter().find(|status| node.is(status.name()));
    status.ok_or_else(|| invalid(node, "the status not_affected, affected, fixed or under_investigation"))
}

fn products(statement: Node<'_>) -> Result<Vec<Product>, Invalid> {
    check_list(statement.get("products"))?;
    let (shared, mut products) = (subcomponents(statement)?, Vec::new());
    for product in statement.get("products").items() {
        let has_own = product.get("subcomponents").is_set();
        let parts = if has_own { subcomponents(product)? } else { Arc::clone(&shared) };
        for name in names(product)? {
            products.push(Product { name: name.into(), version: None, subcomponents: Arc::clone(&parts) });
        }
    }
    Ok(products)
}

fn subcomponents(holder: Node<'_>) -> Result<Arc<[String]>, Invalid> {
    check_list(holder.get("subcomponents"))?;
    let mut parts = Vec::new();
    for part in holder.get("subcomponents").items() {
        parts.extend(names(part)?.map(str::to_owned));
    }
    Ok(parts.into())
}

/// An `@id` need not be a package URL. If it is none, the one among the identifiers is a second name.
fn names(component: Node<'_>) -> Result<impl Iterator<Item = &str>, Invalid> {
    let identifiers = component.get("identifiers");
    let others = identifiers.members().chain(component.get("hashes").members()).map(|(_, value)| value);
    let name = [component, component.get("@id"), identifiers.get("purl")].into_iter().chain(others).find_map(text);
    let name = name.ok_or_else(|| invalid(component, "a product with an `@id`, identifiers or hashes"))?;
    Ok(std::iter::once(name).chain(text(identifiers.get("purl")).filter(|_| !name.starts_with("pkg:"))))
}
