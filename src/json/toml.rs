//! TOML as a JSON document, so that a schema can check it, with the line of each value.

use std::collections::HashMap;

use serde_json::Value;
use toml::de::{DeTable, DeValue};

use super::{Document, Quoting};
use crate::model::{Code, Finding, Place, mask_value};

pub struct Toml {
    pub document: Document,
    /// The line of each value, by its JSON pointer.
    lines: HashMap<String, usize>,
}

impl Toml {
    /// An error is a line and a message. We do not use the parser's own display, because it quotes the file.
    pub fn parse(text: &str) -> Result<Self, (usize, String)> {
        let line_ends: Vec<_> = text.match_indices('\n').map(|(at, _)| at).collect();
        let line = |at: usize| line_ends.partition_point(|end| *end < at) + 1;
        let table = DeTable::parse(text).map_err(|error| {
            let at = error.span().map_or(0, |span| span.start);
            (line(at), format!("not TOML: {}", error.message().replace('\n', "; ")))
        })?;
        let mut offsets = HashMap::new();
        let json = convert(&DeValue::Table(table.into_inner()), "", &mut offsets).to_string();
        let document = Document::parse("", json.into_bytes(), Quoting::Masked, Code::Schema)
            .map_err(|finding| (1, finding.message))?;
        Ok(Self { document, lines: offsets.into_iter().map(|(pointer, at)| (pointer, line(at))).collect() })
    }

    pub fn line_of(&self, finding: &Finding) -> usize {
        let Place { pointer, .. } = &finding.place;
        pointer.as_ref().and_then(|pointer| self.lines.get(pointer)).copied().unwrap_or(1)
    }
}

fn convert(value: &DeValue<'_>, pointer: &str, offsets: &mut HashMap<String, usize>) -> Value {
    let mut child = |step: &str, at: usize, value: &DeValue<'_>| {
        let pointer = format!("{pointer}/{}", mask_value(step).replace('~', "~0").replace('/', "~1"));
        let converted = convert(value, &pointer, offsets);
        offsets.insert(pointer, at);
        converted
    };
    match value {
        DeValue::String(text) => text.as_ref().into(),
        // A number that JSON cannot hold becomes null, which the schema then rejects.
        DeValue::Integer(number) => i64::from_str_radix(number.as_str(), number.radix()).ok().into(),
        DeValue::Float(number) => number.as_str().parse::<f64>().ok().into(),
        DeValue::Boolean(flag) => (*flag).into(),
        DeValue::Datetime(moment) => moment.to_string().into(),
        DeValue::Array(items) => items
            .iter()
            .enumerate()
            .map(|(index, item)| child(&index.to_string(), item.span().start, item.get_ref()))
            .collect(),
        DeValue::Table(members) => members
            .iter()
            .map(|(key, value)| (key.get_ref().to_string(), child(key.get_ref(), key.span().start, value.get_ref())))
            .collect(),
    }
}
