//! Attestations, and VEX statements.

use serde_json::{Value, json};

use crate::model::items::{Attestation, Product, VexStatement};
use crate::model::{identifier, shown_path};
use crate::util::time;

pub fn vex_statement(statement: &VexStatement) -> Value {
    let mut products = Vec::new();
    for Product { name, version, subcomponents } in &statement.products {
        let name = match version.as_ref().filter(|_| !name.contains('@')) {
            Some(version) => format!("{name}@{version}"),
            None => name.to_string(),
        };
        products.extend(subcomponents.is_empty().then(|| identifier(&name)));
        products.extend(subcomponents.iter().map(|part| identifier(&format!("{name} {part}"))));
    }
    json!({
        "vulnerability": identifier(&statement.vulnerability),
        "aliases": statement.aliases.iter().map(|alias| identifier(alias)).collect::<Value>(),
        "products": products,
        "status": statement.status.name(),
        "time": statement.time.map(|stamp| time::format(stamp.time)),
    })
}

pub fn attestation(attestation: &Attestation) -> Value {
    let subjects = attestation.subjects.iter().map(|subject| {
        let digests = subject.digests.iter().map(|digest| (digest.algorithm().prefix(), digest.hex()));
        json!({"name": shown_path(&subject.name), "digest": digests.collect::<Value>()})
    });
    json!({
        "subjects": subjects.collect::<Value>(),
        "predicateType": identifier(&attestation.predicate_type),
        "builder": attestation.builder.as_deref().map(identifier),
        "source": attestation.source.as_deref().map(identifier),
        "failed": attestation.says_failed,
    })
}
