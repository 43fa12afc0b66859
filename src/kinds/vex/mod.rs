//! `vex`: statements on whether vulnerabilities affect a product.

mod cyclonedx;
mod openvex;

use super::{EvidenceKind, Invalid, Reader, invalid};
use crate::json::Node;
use crate::model::BundleVersion;
use crate::util::time::Stamp;

pub const KIND: EvidenceKind = EvidenceKind {
    name: "vex",
    since: BundleVersion::V1_4,
    reader: Reader::Dialects(&[openvex::DIALECT, cyclonedx::JSON, cyclonedx::XML]),
    ..super::file::KIND
};

/// The latest statement counts, so a time that cannot be read must not pass for none.
fn optional_time(node: Node<'_>) -> Result<Option<Stamp>, Invalid> {
    if !node.is_set() {
        return Ok(None);
    }
    let time = node.str().and_then(Stamp::parse);
    time.map(Some).ok_or_else(|| invalid(node, "a time, as 2027-01-31T09:30:00Z"))
}

fn check_list(node: Node<'_>) -> Result<(), Invalid> {
    if node.is_set() && !node.is_array() {
        return Err(invalid(node, "a list"));
    }
    Ok(())
}
