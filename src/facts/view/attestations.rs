//! Attestations, and VEX statements.

use serde_json::{Value, json};

use super::fields::{Fields, Object, Sort, Wanted};
use crate::model::items::{Attestation, Product, VexStatement};
use crate::model::{AttestedSubject, identifier};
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

pub fn attestation<'a>(of: Option<&'a Attestation>, wanted: Wanted<'_>) -> Object<'a> {
    Fields::of(of, wanted)
        .objects("subjects", subject, |it| Some(&*it.subjects))
        .text("predicateType", Sort::Name, |it| Some(&it.predicate_type))
        .text("builder", Sort::Name, |it| it.builder.as_deref())
        .or_null()
        .text("source", Sort::Name, |it| it.source.as_deref())
        .or_null()
        .flag("failed", |it| it.says_failed)
        .finish()
}

fn subject<'a>(of: Option<&'a AttestedSubject>, wanted: Wanted<'_>) -> Object<'a> {
    Fields::of(of, wanted)
        .text("name", Sort::Path, |it| Some(&it.name))
        .map("digest", |it| {
            Some(it.digests.iter().map(|one| (one.algorithm().prefix().into(), one.hex().into())).collect())
        })
        .finish()
}
