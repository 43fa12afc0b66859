//! elizaOS evidence bundles: their names, their canonical bytes, and the caller's requirements.

use std::path::Path;

use crate::json::{self, Document, Node, Quoting, canonical};
use crate::model::{Clean, Code, Finding};
use crate::source::host;

pub const MANIFEST: &str = "manifest.json";
pub const META: &str = "meta.json";
pub const CERTIFICATION: &str = "certification.json";

/// From the lowest to the highest.
pub const TIERS: [&str; 3] = ["cpu", "gpu", "full"];

/// RFC 8785 and a line feed.
pub fn canonical_bytes(root: Node<'_>, omit: &[&str], invalid: Code) -> Result<Vec<u8>, Box<Finding>> {
    let mut bytes = canonical(root, omit, invalid)?;
    bytes.push(b'\n');
    Ok(bytes)
}

pub fn signed_bytes(certification: Node<'_>) -> Result<Vec<u8>, Box<Finding>> {
    canonical_bytes(certification, &["signature"], Code::CertificationSchemaInvalid)
}

pub fn load_requirements(path: &Path) -> Result<Document, String> {
    let name = Clean::typed_path(path).reopen();
    let bytes = host::read(path).map_err(|fault| format!("the requirements file {name} {fault}"))?;
    let line = |finding: &Finding| format!("{}: {}\n", finding.place, finding.message);
    let document = Document::parse(&name, bytes, Quoting::Masked, Code::Schema).map_err(|finding| line(&finding))?;
    let faults = json::ELIZAOS_REQUIREMENTS.check(document.root(), Code::Schema);
    if faults.is_empty() { Ok(document) } else { Err(faults.iter().map(line).collect()) }
}
