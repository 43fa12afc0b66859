//! Attestations, and VEX statements.

use serde_json::{Value, json};

use crate::model::items::{Attestation, VexStatement};
use crate::model::{identifier, shown_path};
use crate::util::time;

pub fn vex_statement(statement: &VexStatement) -> Value {
    let names = |names: &[String]| names.iter().map(|name| identifier(name)).collect::<Value>();
    json!({
        "vulnerability": identifier(&statement.vulnerability),
        "aliases": names(&statement.aliases),
        "products": names(&statement.products),
        "status": statement.status.name(),
        "time": statement.time.map(time::format),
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
