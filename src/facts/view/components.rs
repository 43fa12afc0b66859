//! Packages.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::with_known;
use crate::facts::licenses;
use crate::model::identifier;
use crate::model::items::{Bom, BomInfo, Component};

pub fn component_totals(bom: &Bom) -> Value {
    let distinct: BTreeSet<_> = bom.components.iter().flat_map(|component| &component.licenses).collect();
    let ids: BTreeSet<_> = distinct.into_iter().flat_map(licenses::ids).map(|id| identifier(&id)).collect();
    json!({"total": bom.total, "licenses": ids})
}

/// What the document says of itself.
pub fn sbom(bom: &Bom) -> Value {
    let BomInfo { format, spec_version, id, authors, tools, lifecycles, dependencies } = &bom.info;
    let list = |names: &[String]| names.iter().map(|name| identifier(name)).collect::<Value>();
    with_known(
        json!({"format": format}),
        [
            ("specVersion", spec_version.as_deref().map(identifier).into()),
            ("id", id.as_deref().map(identifier).into()),
            ("authors", list(authors)),
            ("tools", list(tools)),
            ("lifecycles", list(lifecycles)),
            ("dependencies", (*dependencies).into()),
            ("root", bom.root.as_deref().map(component).into()),
        ],
    )
}

pub fn component(component: &Component) -> Value {
    let always = json!({
        "name": identifier(&component.name),
        "version": component.version.as_deref().map(identifier),
        "purl": component.purl.as_deref().map(identifier),
        "licenses": component.licenses.iter().map(|license| identifier(&license.text)).collect::<Value>(),
    });
    let hashes = component.hashes.iter().map(|(algorithm, hex)| (identifier(algorithm), identifier(hex)));
    with_known(
        always,
        [
            ("supplier", component.supplier.as_deref().map(identifier).into()),
            ("hashes", if component.hashes.is_empty() { Value::Null } else { hashes.collect() }),
            ("cpe", component.cpe.as_deref().map(identifier).into()),
            ("dev", component.is_dev.into()),
            ("dependsOn", component.depends_on.into()),
        ],
    )
}
