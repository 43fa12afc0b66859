//! `sbom`: a bill of materials, as CycloneDX or SPDX JSON.

use super::dialect::{Dialect, Syntax};
use super::{EvidenceKind, Invalid, Reader, invalid};
use crate::json::Node;
use crate::model::{Inspection, Status};

const JSON: Dialect = Dialect {
    name: "json",
    title: "CycloneDX or SPDX",
    syntax: Syntax::Json {
        markers: &[
            &["bomFormat"],
            &["$schema=cyclonedx.org/schema/bom"],
            &["spdxVersion"],
            &["@context=spdx.org/rdf/3"],
        ],
        read: |root, _| inspect_bom(root),
    },
};

pub const KIND: EvidenceKind = EvidenceKind { name: "sbom", reader: Reader::Dialects(&[JSON]), ..super::file::KIND };

fn inspect_bom(bom: Node<'_>) -> Result<Inspection, Invalid> {
    let components = if bom.get("bomFormat").is("CycloneDX") {
        count_nested(bom, "components")? + count_nested(bom, "services")?
    } else if bom.get("spdxVersion").str().is_some_and(|version| version.starts_with("SPDX-")) {
        match count_nested(bom, "packages")? {
            0 => count_nested(bom, "files")?,
            packages => packages,
        }
    } else if bom.get("@context").str().is_some_and(|context| context.contains("spdx.org/rdf/3")) {
        let listed =
            |element: &Node<'_>| ["software_Package", "software_File"].iter().any(|name| element.get("type").is(name));
        bom.get("@graph").items().filter(listed).count() as u64
    } else {
        return Err(invalid(bom, "CycloneDX (`bomFormat`) or SPDX (`spdxVersion`)"));
    };
    Ok(Inspection::of(if components == 0 { Status::Blocked } else { Status::Pass }, vec![("components", components)]))
}

/// The objects listed under `key`, with those that they list under it in turn.
fn count_nested(holder: Node<'_>, key: &str) -> Result<u64, Invalid> {
    let list = holder.get(key);
    if list.is_set() && !(list.is_array() && list.items().all(Node::is_object)) {
        return Err(invalid(list, "a list of objects"));
    }
    let mut count = 0;
    for item in list.items() {
        count += 1 + count_nested(item, key)?;
    }
    Ok(count)
}
