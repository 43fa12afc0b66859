//! `file`: anything, of any size. Only a report whose result it would hide is refused.

use super::sniffer::Sniffer;
use super::{Context, Inspection, KINDS, Kind, MARKERS};
use crate::formats::bundle::manifest::Version;
use crate::model::{Code, Finding, Status, quote};
use crate::read::content::Content;
use crate::read::scan;
use crate::source::ReadError;

pub const KIND: Kind = Kind {
    name: "file",
    since: Version::V1_3,
    markers: &[],
    suggested_by: |_, _| false,
    must_be_declared: false,
    read,
};

fn read(content: &mut Content<'_>, context: &Context<'_>) -> Result<Inspection, ReadError> {
    let mut sniffer = Sniffer::watching(&MARKERS);
    let leaks = scan::in_stream(context.path, content, |text| sniffer.feed(text));
    let mut reading = Inspection {
        unscanned: leaks.is_none(),
        findings: leaks.unwrap_or_default(),
        ..Inspection::of(Status::Pass, Vec::new())
    };
    if let Some(kind) = KINDS.iter().find(|kind| kind.must_be_declared && sniffer.shows(kind.markers)) {
        let message = format!("{} is listed as `file`, but is of the kind `{}`", quote(context.path), kind.name);
        reading.findings.push(Finding::new(Code::EntryKindMismatch, message).in_file(context.path));
        reading.status = None;
    }
    Ok(reading)
}
