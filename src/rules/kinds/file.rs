//! `file`: anything, of any size. Only a report whose result it would hide is refused.

use super::{Context, Kind, Reading, junit, sarif};
use crate::format::bundle::Version;
use crate::format::outline::Outline;
use crate::report::{Code, Finding, Status, quote};
use crate::rules::secrets;
use crate::source::{Content, Fault};

pub const KIND: Kind = Kind { name: "file", since: Version::V1_3, recognises: |_| true, read };

fn read(content: &mut Content<'_>, context: &Context<'_>) -> Result<Reading, Fault> {
    let mut outline = Outline::default();
    let leaks = secrets::in_stream(context.path, content, |text| outline.feed(text));
    let mut reading = Reading {
        unscanned: leaks.is_none(),
        findings: leaks.unwrap_or_default(),
        ..Reading::of(Status::Pass, Vec::new())
    };
    if let Some(kind) = [junit::KIND, sarif::KIND].iter().find(|kind| (kind.recognises)(&outline)) {
        let message = format!("{} is listed as `file`, but is of the kind `{}`", quote(context.path), kind.name);
        reading.findings.push(Finding::new(Code::EntryKindMismatch, message).in_file(context.path));
        reading.status = None;
    }
    Ok(reading)
}
