//! Bytes for other tools to store: manifests, payloads, indexes, tars, git streams. They cannot be masked, so each
//! producer scans first, and gives findings instead of bytes.

pub mod cargo;
pub mod derived;
pub mod draft;
mod ids;
pub mod pack;
pub mod publish;
pub mod silos;
mod template;

use crate::report::{Finding, Outcome, Refused};

/// Bytes that were scanned. Only this module can make them.
pub struct Exact {
    bytes: Vec<u8>,
    /// For the standard error.
    pub warnings: Vec<Finding>,
}

impl Exact {
    fn unless(findings: Vec<Finding>, bytes: Vec<u8>) -> Result<Self, Refused> {
        let outcome = Outcome::of(findings);
        if outcome.ok() { Ok(Self { bytes, warnings: outcome.findings }) } else { Err(outcome.into()) }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}

fn refused(findings: impl IntoIterator<Item = Finding>) -> Refused {
    Outcome::of(findings.into_iter().collect()).into()
}

/// Indented JSON in which the control characters that JSON allows are escaped too.
fn pretty(value: &serde_json::Value) -> Vec<u8> {
    let mut text = String::new();
    for c in format!("{value:#}\n").chars() {
        if c != '\n' && crate::report::is_control(c) {
            c.encode_utf16(&mut [0; 2]).iter().for_each(|unit| text.push_str(&format!("\\u{unit:04x}")));
        } else {
            text.push(c);
        }
    }
    text.into_bytes()
}
