//! `file`: anything, of any size. It is only looked at for whether it is a report, and is then read as that.

use super::{Context, Detector, EvidenceKind, Reader};
use crate::model::{BundleVersion, Inspection};
use crate::read::{Input, Parsing};
use crate::source::ReadError;

pub const KIND: EvidenceKind = EvidenceKind {
    name: "file",
    since: BundleVersion::V1_3,
    suggested_by: |_, _| false,
    parsing: Parsing::Content,
    states_own_status: false,
    reader: Reader::Own { markers: &[], inspect },
};

fn inspect(input: &mut Input<'_>, _: &Context<'_>) -> Result<Inspection, ReadError> {
    let mut detector = Detector::for_file_of(input.size());
    input.stream(|text| detector.feed(text));
    let mut inspection = Inspection::of_plain_file();
    inspection.facts.shown_kinds.extend(detector.shown().map(|kind| kind.name));
    Ok(inspection)
}
