//! A CycloneDX document with vulnerabilities and no components. One that has components is an `sbom`.

use super::{check_list, optional_time};
use crate::json::Node;
use crate::kinds::dialect::{Dialect, Syntax};
use crate::kinds::sbom::cyclonedx_xml::{self, Shown};
use crate::kinds::sbom::vulnerabilities::status;
use crate::kinds::sbom::{self, cyclonedx_json};
use crate::kinds::xml::Xml;
use crate::kinds::{Context, Invalid, invalid};
use crate::model::Inspection;

pub const JSON: Dialect = Dialect {
    name: "cyclonedx-vex",
    title: "CycloneDX VEX",
    syntax: Syntax::Json {
        // The markers of `cyclonedx-json` match exactly the CycloneDX documents that these do not.
        markers: &[
            &["bomFormat", "vulnerabilities.id", "!components.name", "!components.purl"],
            &["bomFormat", "vulnerabilities", "!components", "!metadata.component"],
        ],
        read: read_json,
    },
};

pub const XML: Dialect = Dialect {
    name: "cyclonedx-vex-xml",
    title: "CycloneDX VEX as XML",
    syntax: Syntax::Xml {
        roots: &["bom"],
        recognises: |text| cyclonedx_xml::shown(text) == Some(Shown::Vex),
        read: read_xml,
    },
};

/// The root is kept in any case, since a statement may refer to it.
fn read_xml(xml: &mut Xml<'_>, context: &Context<'_>) -> Result<Inspection, Invalid> {
    let document = cyclonedx_xml::read(xml, &Context { keeps_items: true, ..*context })?;
    // Its vulnerabilities would be findings, which this label must not hide.
    let other_kind = document.has_components.then_some(sbom::KIND.name);
    let mut inspection = document.into_vex();
    inspection.facts.shown_kinds.extend(other_kind);
    Ok(inspection)
}

fn read_json(document: Node<'_>, context: &Context<'_>) -> Result<Inspection, Invalid> {
    if !document.get("bomFormat").is("CycloneDX") {
        return Err(invalid(document.get("bomFormat"), "CycloneDX"));
    }
    check_list(document.get("vulnerabilities"))?;
    for vulnerability in document.get("vulnerabilities").items() {
        check(vulnerability)?;
    }
    optional_time(document.at("metadata.timestamp"))?;
    Ok(cyclonedx_json::read(document, &Context { keeps_items: true, ..*context })?.into_vex())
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
    for key in ["lastUpdated", "firstIssued"] {
        optional_time(analysis.get(key))?;
    }
    check_list(vulnerability.get("affects"))
}
