//! `file`: anything, of any size. Only a report whose result it would hide is refused.

use super::{Context, KINDS, Kind, Reading, SIGNS};
use crate::format::bundle::Version;
use crate::format::outline::Outline;
use crate::report::{Code, Finding, Status, quote};
use crate::rules::secrets;
use crate::source::{Content, Fault};

pub const KIND: Kind =
    Kind { name: "file", since: Version::V1_3, signs: &[], suggested_by: |_, _| false, must_be_declared: false, read };

fn read(content: &mut Content<'_>, context: &Context<'_>) -> Result<Reading, Fault> {
    let mut outline = Outline::watching(&SIGNS);
    let leaks = secrets::in_stream(context.path, content, |text| outline.feed(text));
    let mut reading = Reading {
        unscanned: leaks.is_none(),
        findings: leaks.unwrap_or_default(),
        ..Reading::of(Status::Pass, Vec::new())
    };
    if let Some(kind) = KINDS.iter().find(|kind| kind.must_be_declared && outline.shows(kind.signs)) {
        let message = format!("{} is listed as `file`, but is of the kind `{}`", quote(context.path), kind.name);
        reading.findings.push(Finding::new(Code::EntryKindMismatch, message).in_file(context.path));
        reading.status = None;
    }
    Ok(reading)
}
