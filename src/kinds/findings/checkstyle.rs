//! Checkstyle's XML, which many other linters write too. It does not say which of them has run.

use std::borrow::Cow;
use std::cell::OnceCell;

use super::linter::rating_of_level;
use super::{Collector, Found};
use crate::kinds::dialect::{Dialect, Syntax};
use crate::kinds::xml::{Event, Xml};
use crate::kinds::{Context, Invalid};
use crate::model::Inspection;

pub const DIALECT: Dialect = Dialect {
    name: "checkstyle",
    title: "Checkstyle",
    syntax: Syntax::Xml { roots: &["checkstyle"], recognises: |_| true, read },
};

fn read(xml: &mut Xml<'_>, context: &Context<'_>) -> Result<Inspection, Invalid> {
    let mut scan = Collector::of_tool("Checkstyle", context);
    let mut path = Cow::Borrowed("");
    while let Some(event) = xml.next_event()? {
        match event {
            Event::Start("file") => path = xml.attribute("name").unwrap_or_default(),
            Event::End("file") => path = Cow::Borrowed(""),
            Event::Start("exception") => scan.scan.is_finished = false,
            Event::Start("error") => {
                let texts = OnceCell::new();
                scan.add(rating_of_level(&xml.attribute("severity").unwrap_or_default()), false, || {
                    let [rule, message] = texts.get_or_init(|| ["source", "message"].map(|name| xml.attribute(name)));
                    Found {
                        rule: rule.as_deref().unwrap_or_default(),
                        path: Cow::Borrowed(&path),
                        line: xml.raw_attribute("line").and_then(|line| line.parse().ok()),
                        message: vec![message.as_deref()],
                        ..Found::default()
                    }
                });
            }
            // Any other element in these places may be a finding that we would miss.
            Event::Start(_) if matches!(xml.open_elements(), [_, _] | [_, "file", _]) => {
                return Err(xml.invalid("expected `file`, `error` or `exception`, found another element"));
            }
            _ => {}
        }
    }
    Ok(scan.into_inspection())
}
