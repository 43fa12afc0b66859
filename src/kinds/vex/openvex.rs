//! OpenVEX. Version 0.0.1 names vulnerabilities and products by strings, and version 0.2 by objects.

use super::{check_list, optional_time};
use crate::json::Node;
use crate::kinds::dialect::{Dialect, Syntax};
use crate::kinds::{Context, Invalid, invalid};
use crate::model::items::{Items, ParsedReport, VexStatement, VexStatus};
use crate::model::{Code, Inspection};

pub const DIALECT: Dialect = Dialect {
    name: "openvex",
    title: "OpenVEX",
    syntax: Syntax::Json { markers: &[&["@context=openvex.dev/ns"]], read },
};

/// A product's name is copied for each of its subcomponents, so the copies of one document must be bounded.
const MAX_PAIR_BYTES: usize = 256 * 1024 * 1024;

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
    let (mut statements, mut pair_bytes) = (Vec::new(), 0);
    for statement in listed.items() {
        let vulnerability = statement.get("vulnerability");
        let name = first_name([vulnerability, vulnerability.get("name"), vulnerability.get("@id")]);
        let own_time = optional_time(statement.get("timestamp"))?.or(optional_time(statement.get("last_updated"))?);
        statements.push(VexStatement {
            vulnerability: name.ok_or_else(|| invalid(vulnerability, "the name of a vulnerability"))?.to_owned(),
            aliases: vulnerability.get("aliases").items().filter_map(Node::str).map(str::to_owned).collect(),
            products: products(statement, &mut pair_bytes)?,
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

/// Each subcomponent is a product of its own here. Otherwise a statement that clears one library of an image would
/// replace an earlier one which says that another library is affected.
fn products(statement: Node<'_>, pair_bytes: &mut usize) -> Result<Vec<String>, Invalid> {
    check_list(statement.get("products"))?;
    let mut products = Vec::new();
    for product in statement.get("products").items() {
        let name = component_name(product)?;
        let parts = if product.is_object() { product.get("subcomponents") } else { statement.get("subcomponents") };
        check_list(parts)?;
        if parts.items().len() == 0 {
            products.push(name.to_owned());
        }
        for part in parts.items() {
            let pair = format!("{name} {}", component_name(part)?);
            *pair_bytes += pair.len() + size_of::<String>();
            if *pair_bytes > MAX_PAIR_BYTES {
                let message = "the products and their subcomponents exceed the limit of 256 MiB when they are paired";
                return Err(parts.finding(Code::LimitExceeded, message).into());
            }
            products.push(pair);
        }
    }
    Ok(products)
}

fn component_name(component: Node<'_>) -> Result<&str, Invalid> {
    let identifiers = component.get("identifiers");
    let others = identifiers.members().chain(component.get("hashes").members()).map(|(_, value)| value);
    let name = first_name([component, component.get("@id"), identifiers.get("purl")].into_iter().chain(others));
    name.ok_or_else(|| invalid(component, "a product with an `@id`, identifiers or hashes"))
}

fn first_name<'a>(candidates: impl IntoIterator<Item = Node<'a>>) -> Option<&'a str> {
    candidates.into_iter().filter_map(Node::str).find(|name| !name.is_empty())
}
