//! `junit` and `tests`: test reports. A run is judged as its runner judged it.

mod junit;

use super::sniffer::Sniffer;
use super::{EvidenceKind, Reader};
use crate::model::BundleVersion;

pub const JUNIT: EvidenceKind = EvidenceKind {
    name: "junit",
    suggested_by: suggests_junit,
    reader: Reader::Dialects(&[junit::DIALECT]),
    ..super::file::KIND
};

/// JUnit is among these too, though a file of it is given the kind `junit`.
pub const TESTS: EvidenceKind = EvidenceKind {
    name: "tests",
    since: BundleVersion::V1_4,
    reader: Reader::Dialects(&[junit::DIALECT]),
    ..super::file::KIND
};

/// Well-formed XML with another root is something else, whatever it is called.
fn suggests_junit(name: &str, sniffer: &Sniffer) -> bool {
    let usual = name.contains("junit") || name.starts_with("test-") || name.contains("results");
    usual && name.ends_with(".xml") && sniffer.root_element().is_none()
}
