//! `file`: anything, of any size. It is only looked at for whether it is a report, and is then read as that.

use super::{Context, Detector, EvidenceKind, Reader};
use crate::model::{BundleVersion, Inspection, Unknown};
use crate::read::{CHUNK, Input, Parsing};
use crate::source::ReadError;

pub const KIND: EvidenceKind = EvidenceKind {
    name: "file",
    since: BundleVersion::V1_3,
    suggested_by: |_, _| false,
    parsing: Parsing::Content,
    states_own_status: false,
    reader: Reader::Own { markers: &[], inspect },
};

fn inspect(input: &mut Input<'_>, context: &Context<'_>) -> Result<Inspection, ReadError> {
    let (mut detector, size) = (Detector::new(context.names_unknown), input.size());
    input.stream(|text| detector.feed(text, size <= CHUNK as u64));
    let mut inspection = Inspection::of_plain_file();
    inspection.facts.shown_kinds.extend(detector.shown().map(|kind| kind.name));
    inspection.facts.is_archive = input.is_archive();
    if inspection.facts.shown_kinds.is_empty() {
        let why = detector.why_unknown(input.path(), size);
        inspection.facts.unknown.extend(why.map(|why| Unknown { path: input.path().to_owned(), why }));
    }
    Ok(inspection)
}
