//! The findings of scanners.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::with_known;
use crate::facts::findings;
use crate::model::identifier;
use crate::model::items::{Fix, Scan, ScanResult};

pub fn scan_totals(scan: &Scan) -> Value {
    let totals = scan.totals;
    json!({
        "critical": totals.critical,
        "high": totals.high,
        "medium": totals.medium,
        "low": totals.low,
        "suppressed": totals.suppressed,
        "tools": scan.tools.iter().map(|(tool, _)| identifier(tool)).collect::<BTreeSet<_>>(),
    })
}

pub fn scan_result(result: &ScanResult) -> Value {
    let (about, package) = (&result.about, result.package.as_deref());
    let text = |text: Option<&String>| json!(text.map(|text| identifier(text)));
    let list = |texts: &[String]| texts.iter().map(|text| identifier(text)).collect();
    let fixed_in = match package.map(|package| &package.fix) {
        Some(Fix::In(versions)) => list(versions),
        Some(Fix::None) => list(&[]),
        Some(Fix::Unstated) | None => Value::Null,
    };
    let members = [
        ("suppressed", result.is_suppressed.into()),
        ("endLine", json!(result.end_line)),
        ("description", text(about.description.as_ref())),
        ("helpUri", text(about.help_uri.as_ref())),
        ("aliases", if about.aliases.is_empty() && package.is_none() { Value::Null } else { list(&about.aliases) }),
        ("package", text(package.map(|package| &package.name))),
        ("packageVersion", text(package.and_then(|package| package.version.as_ref()))),
        ("purl", text(package.and_then(|package| package.purl.as_ref()))),
        ("fixedIn", fixed_in),
    ];
    with_known(findings::to_json(result), members)
}
