//! Bytes for other tools to store: manifests, payloads, indexes, tars, git streams. They cannot be masked, so each
//! producer scans first, and gives findings instead of bytes.

pub mod archive_report;
pub mod batch;
pub mod draft;
pub mod fixtures;
pub mod links;
pub mod merge;
pub mod pack;
pub mod payload;
pub mod publish;
pub mod retention;
pub mod verified_files;

use crate::model::{Finding, Outcome, Rejection};

/// Bytes that were scanned. Only this module can make them.
pub struct ScannedBytes {
    bytes: Vec<u8>,
    /// For the standard error.
    pub warnings: Vec<Finding>,
}

impl ScannedBytes {
    fn unless(findings: Vec<Finding>, bytes: Vec<u8>) -> Result<Self, Rejection> {
        let outcome = Outcome::of(findings);
        if outcome.ok() { Ok(Self { bytes, warnings: outcome.findings }) } else { Err(outcome.into()) }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}

fn refused(findings: impl IntoIterator<Item = Finding>) -> Rejection {
    Outcome::of(findings.into_iter().collect()).into()
}

/// Indented JSON in which the control characters that JSON allows are escaped too.
fn pretty(value: &serde_json::Value) -> Vec<u8> {
    let mut text = String::new();
    for c in format!("{value:#}\n").chars() {
        if c != '\n' && crate::model::is_control(c) {
            c.encode_utf16(&mut [0; 2]).iter().for_each(|unit| text.push_str(&format!("\\u{unit:04x}")));
        } else {
            text.push(c);
        }
    }
    text.into_bytes()
}
