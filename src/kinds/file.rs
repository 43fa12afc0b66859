//! `file`: anything, of any size. It is only looked at for whether it is a report, whose result it would hide.

use super::{Context, Detector, EvidenceKind, Reader, sarif, test_reports};
use crate::model::{BundleVersion, Inspection};
use crate::read::{Input, Parsing};
use crate::source::ReadError;

pub const KIND: EvidenceKind = EvidenceKind {
    name: "file",
    since: BundleVersion::V1_3,
    suggested_by: |_, _| false,
    parsing: Parsing::Content,
    reader: Reader::Own { markers: &[], inspect },
};

fn inspect(input: &mut Input<'_>, _: &Context<'_>) -> Result<Inspection, ReadError> {
    let mut detector = Detector::for_file_of(input.size());
    input.stream(|text| detector.feed(text));
    // Every bundle version refuses these two. What becomes of the others depends on the version.
    if let Some(hidden) = [test_reports::JUNIT, sarif::KIND].iter().find(|kind| detector.begins_as(kind)) {
        return Ok(Inspection::broken(super::hidden_report(input.path(), KIND.name, hidden.name)));
    }
    let mut inspection = Inspection::of_plain_file();
    inspection.facts.shown_kinds.extend(detector.shown().map(|kind| kind.name));
    Ok(inspection)
}
