//! The vulnerabilities of a CycloneDX document. One that also has packages is an `sbom`, whose reader uses this one.

use super::{check_list, optional_time};
use crate::json::Node;
use crate::kinds::dialect::{Dialect, Syntax};
use crate::kinds::{Context, Invalid, invalid};
use crate::model::Inspection;
use crate::model::items::{Items, ParsedReport, VexStatement, VexStatus};
use crate::util::time::{self, Time};

pub const DIALECT: Dialect = Dialect {
    name: "cyclonedx-vex",
    title: "CycloneDX VEX",
    syntax: Syntax::Json {
        // The markers of `cyclonedx-json` match exactly the CycloneDX documents that these do not.
        markers: &[
            &["bomFormat", "vulnerabilities.id", "!components.name", "!components.purl"],
            &["bomFormat", "vulnerabilities", "!components", "!metadata.component"],
        ],
        read,
    },
};

/// The keys of an analysis that say when it was made, the better one first.
const TIME_KEYS: [&str; 2] = ["lastUpdated", "firstIssued"];

fn read(document: Node<'_>, _: &Context<'_>) -> Result<Inspection, Invalid> {
    if !document.get("bomFormat").is("CycloneDX") {
        return Err(invalid(document.get("bomFormat"), "CycloneDX"));
    }
    check_list(document.get("vulnerabilities"))?;
    for vulnerability in document.get("vulnerabilities").items() {
        check(vulnerability)?;
    }
    let created = optional_time(document.at("metadata.timestamp"))?;
    Ok(Inspection::of_report(ParsedReport::of(Items::Vex(statements(document, created)), created)))
}

fn check(vulnerability: Node<'_>) -> Result<(), Invalid> {
    let (id, analysis) = (vulnerability.get("id"), vulnerability.get("analysis"));
    if !vulnerability.is_object() {
        return Err(invalid(vulnerability, "an object"));
    }
    if id.is_set() && id.str().is_none() {
        return Err(invalid(id, "the name of a vulnerability"));
    }
    if analysis.is_set() && !analysis.is_object() {
        return Err(invalid(analysis, "an object"));
    }
    let state = analysis.get("state");
    if state.is_set() && state.str().and_then(status).is_none() {
        let states =
            "the state resolved, resolved_with_pedigree, exploitable, in_triage, false_positive or not_affected";
        return Err(invalid(state, states));
    }
    for key in TIME_KEYS {
        optional_time(analysis.get(key))?;
    }
    check_list(vulnerability.get("affects"))
}

pub fn status(state: &str) -> Option<VexStatus> {
    match state {
        "not_affected" | "false_positive" => Some(VexStatus::NotAffected),
        "resolved" | "resolved_with_pedigree" => Some(VexStatus::Fixed),
        "in_triage" => Some(VexStatus::UnderInvestigation),
        "exploitable" => Some(VexStatus::Affected),
        _ => None,
    }
}

/// This refuses nothing, since an SBOM is of use whatever its vulnerabilities look like. A state that is absent
/// or unknown is taken as under investigation, which suppresses no finding.
pub fn statements(document: Node<'_>, created: Option<Time>) -> Vec<VexStatement> {
    let mut statements = Vec::new();
    for vulnerability in document.get("vulnerabilities").items() {
        // The id is optional, but no finding can be matched without it.
        let Some(id) = vulnerability.get("id").str() else { continue };
        let analysis = vulnerability.get("analysis");
        let own_time = TIME_KEYS.into_iter().find_map(|key| time::parse_typed(analysis.get(key).str()?).ok());
        statements.push(VexStatement {
            vulnerability: id.to_owned(),
            aliases: strings(vulnerability.get("references"), "id"),
            products: strings(vulnerability.get("affects"), "ref"),
            status: analysis.get("state").str().and_then(status).unwrap_or(VexStatus::UnderInvestigation),
            time: own_time.or(created),
        });
    }
    statements
}

fn strings(list: Node<'_>, key: &str) -> Vec<String> {
    list.items().filter_map(|item| item.get(key).str()).map(str::to_owned).collect()
}
