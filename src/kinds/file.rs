//! `file`: anything, of any size. A test or scan report is refused, since this kind would hide its result.

use super::sniffer::Sniffer;
use super::{Context, EvidenceKind, KINDS, MARKERS};
use crate::model::{BundleVersion, Code, Finding, Inspection, Status, quote};
use crate::read::{Input, Parsing};
use crate::source::ReadError;

pub const KIND: EvidenceKind = EvidenceKind {
    name: "file",
    since: BundleVersion::V1_3,
    markers: &[],
    suggested_by: |_, _| false,
    must_be_declared: false,
    parsing: Parsing::Content,
    inspect,
};

fn inspect(input: &mut Input<'_>, _: &Context<'_>) -> Result<Inspection, ReadError> {
    let mut sniffer = Sniffer::watching(&MARKERS);
    input.stream(|text| sniffer.feed(text));
    let Some(hidden) = KINDS.iter().find(|kind| kind.must_be_declared && sniffer.shows(kind.markers)) else {
        return Ok(Inspection::of(Status::Pass, Vec::new()));
    };
    let message = format!("{} is listed as `file`, but is of the kind `{}`", quote(input.path()), hidden.name);
    Ok(Inspection::broken(Finding::new(Code::EntryKindMismatch, message).in_file(input.path())))
}
