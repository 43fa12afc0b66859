//! elizaOS evidence bundles: their names, their canonical bytes, and the caller's requirements.

use crate::json::{self, Document, Node, Quoting, canonical};
use crate::model::{Code, Finding};

pub const MANIFEST: &str = "manifest.json";
pub const META: &str = "meta.json";
pub const CERTIFICATION: &str = "certification.json";

/// From the lowest to the highest.
pub const TIERS: [&str; 3] = ["cpu", "gpu", "full"];

/// The canonical form of elizaOS is that of RFC 8785, followed by a line feed.
pub fn canonical_bytes(root: Node<'_>, omit: &[&str], invalid: Code) -> Result<Vec<u8>, Box<Finding>> {
    let mut bytes = canonical(root, omit, invalid)?;
    bytes.push(b'\n');
    Ok(bytes)
}

pub fn signed_bytes(certification: Node<'_>) -> Result<Vec<u8>, Box<Finding>> {
    canonical_bytes(certification, &["signature"], Code::CertificationSchemaInvalid)
}

/// Parses the file of `--requirements`. The error has a line for each thing that is wrong.
pub fn parse_requirements(name: &str, bytes: Vec<u8>) -> Result<Document, String> {
    let line = |finding: &Finding| format!("{}: {}\n", finding.place, finding.message);
    let document = Document::parse(name, bytes, Quoting::Masked, Code::Schema).map_err(|finding| line(&finding))?;
    let findings = json::ELIZAOS_REQUIREMENTS.check(document.root(), Code::Schema);
    if findings.is_empty() { Ok(document) } else { Err(findings.iter().map(line).collect()) }
}
