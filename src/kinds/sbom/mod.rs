//! `sbom`: a bill of materials. Its items are packages: not files, nor the root that the document describes.
//!
//! The JSON dialects must have lists of objects. Tools get the rest of a large schema wrong in many ways, so the readers take
//! a field of the wrong type as absent.

pub(super) mod cyclonedx_json;
pub(super) mod cyclonedx_xml;
mod links;
mod package;
mod references;
mod roots;
mod spdx2;
mod spdx2_json;
mod spdx2_tag;
mod spdx3;
pub(super) mod vulnerabilities;

use self::vulnerabilities::Vulnerabilities;
use super::{Context, EvidenceKind, Invalid, Reader, invalid};
use crate::json::Node;
use crate::model::items::{Bom, Items, ParsedReport};
use crate::model::{Code, Finding, Inspection, Place};
use crate::util::time::Stamp;

pub const KIND: EvidenceKind = EvidenceKind {
    name: "sbom",
    reader: Reader::Dialects(&[
        cyclonedx_json::DIALECT,
        cyclonedx_xml::DIALECT,
        spdx2_json::DIALECT,
        spdx2_tag::DIALECT,
        spdx3::DIALECT,
    ]),
    ..super::file::KIND
};

/// Markers only show that a key is there. Its value decides who reads the document.
fn read_json(document: Node<'_>, context: &Context<'_>) -> Result<Inspection, Invalid> {
    if document.get("bomFormat").is("CycloneDX") {
        return Ok(cyclonedx_json::read(document, context)?.into_inspection(
            cyclonedx_json::DIALECT.name,
            context,
            || document.place(),
        ));
    }
    let report = if document.get("spdxVersion").str().is_some_and(|version| version.starts_with("SPDX-")) {
        spdx2_json::read(document, context)?
    } else if spdx3::has_context(document) {
        spdx3::read(document, context)?
    } else {
        return Err(invalid(document, "CycloneDX (`bomFormat`) or SPDX (`spdxVersion`)"));
    };
    Ok(Inspection::of_report(report))
}

/// A CycloneDX document, whichever syntax it had.
pub(super) struct CycloneDx {
    bom: Bom,
    created: Option<Stamp>,
    /// Files count too. A document without any is only VEX.
    pub has_components: bool,
    vulnerabilities: Vulnerabilities,
}

impl CycloneDx {
    fn into_inspection(
        self,
        dialect: &'static str,
        context: &Context<'_>,
        place: impl FnOnce() -> Place,
    ) -> Inspection {
        let Self { mut bom, created, has_components, vulnerabilities } = self;
        let scan = if has_components { vulnerabilities.scan(&bom, created, dialect, context) } else { None };
        if context.keeps_items {
            bom.statements = vulnerabilities.statements(&bom, has_components, created);
        }
        let mut inspection = Inspection::of_report(report(bom, created, place));
        if let Some(scan) = scan {
            inspection.add_report(scan);
        }
        inspection
    }

    pub fn into_vex(self) -> Inspection {
        let statements = self.vulnerabilities.statements(&self.bom, false, self.created);
        Inspection::of_report(ParsedReport::of(Items::Vex(statements), self.created))
    }
}

fn report(mut bom: Bom, created: Option<Stamp>, place: impl FnOnce() -> Place) -> ParsedReport {
    package::remove_tools_from_authors(&mut bom.info);
    let is_empty = bom.has_root && bom.total == 0;
    let mut report = ParsedReport::of(Items::Components(bom), created);
    if is_empty {
        let message = "the bill of materials says what it describes, but lists no package that this depends on";
        report.warnings.push(Finding::new(Code::SbomEmpty, message).at(place()));
    }
    report
}

/// The objects listed under `key`, with those that they list under it in turn.
fn nested_objects<'a>(holder: Node<'a>, key: &str) -> Result<Vec<Node<'a>>, Invalid> {
    fn collect<'a>(list: Node<'a>, key: &str, objects: &mut Vec<Node<'a>>) -> Result<(), Invalid> {
        if list.is_set() && !(list.is_array() && list.items().all(Node::is_object)) {
            return Err(invalid(list, "a list of objects"));
        }
        for object in list.items() {
            objects.push(object);
            super::check_number_of_parts(objects.len())?;
            collect(object.get(key), key, objects)?;
        }
        Ok(())
    }
    let mut objects = Vec::new();
    collect(holder.get(key), key, &mut objects)?;
    Ok(objects)
}
