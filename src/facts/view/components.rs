//! Packages.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::facts::licenses;
use crate::model::identifier;
use crate::model::items::{Bom, Component};

pub fn component_totals(bom: &Bom) -> Value {
    let distinct: BTreeSet<_> = bom.components.iter().flat_map(|component| &component.licenses).collect();
    let ids: BTreeSet<_> = distinct.into_iter().flat_map(licenses::ids).map(|id| identifier(&id)).collect();
    json!({"total": bom.total, "licenses": ids})
}

pub fn component(component: &Component) -> Value {
    json!({
        "name": identifier(&component.name),
        "version": component.version.as_deref().map(identifier),
        "purl": component.purl.as_deref().map(identifier),
        "licenses": component.licenses.iter().map(|license| identifier(licenses::written(license))).collect::<Value>(),
    })
}
