//! The packages of a bill of materials.

use std::sync::Arc;

use super::VexStatement;
use crate::model::Status;

#[derive(Debug, Default)]
pub struct Bom {
    /// It may be empty if nothing asks for items.
    pub components: Vec<Component>,
    pub total: u64,
    /// Whether the document says what it describes.
    pub has_root: bool,
    /// The first thing that it describes. It is filled only if something asks for items.
    pub root: Option<Box<Component>>,
    /// SPDX may describe more than one package.
    pub other_roots: Vec<Component>,
    pub info: BomInfo,
    /// CycloneDX may hold VEX statements beside its components.
    pub statements: Vec<VexStatement>,
}

/// What a bill of materials says of itself.
#[derive(Debug, Default)]
pub struct BomInfo {
    /// `CycloneDX` or `SPDX`.
    pub format: &'static str,
    pub spec_version: Option<String>,
    pub id: Option<String>,
    /// People and organisations. A tool is no author.
    pub authors: Vec<String>,
    pub tools: Vec<String>,
    pub lifecycles: Vec<String>,
    /// How many pairs it states of which one depends on the other.
    pub dependencies: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Component {
    pub name: String,
    pub version: Option<String>,
    pub purl: Option<String>,
    /// Its `bom-ref` in CycloneDX, by which a vulnerability names it.
    pub reference: Option<String>,
    /// All of these apply.
    pub licenses: Vec<License>,
    /// It is shared, since SPDX 3 names a supplier once for any number of packages.
    pub supplier: Option<Arc<str>>,
    /// Algorithms, as in `sha256`, with their digests in hex.
    pub hashes: Vec<(String, String)>,
    pub cpe: Option<String>,
    /// Whether only development needs it.
    pub is_dev: bool,
    /// How many packages it needs directly.
    pub depends_on: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct License {
    /// Whether the report gives it as a name, and not as an SPDX id or expression.
    pub is_name: bool,
    /// As it is written.
    pub text: String,
    /// Each `LicenseRef-` in it that the report defines, in small letters and sorted, with its name.
    pub references: Vec<(String, Arc<str>)>,
}

impl License {
    pub fn expression(text: &str) -> Self {
        Self { is_name: false, text: text.to_owned(), references: Vec::new() }
    }

    pub fn name(text: &str) -> Self {
        Self { is_name: true, ..Self::expression(text) }
    }

    /// Whether a character ends an id.
    pub fn is_separator(c: char) -> bool {
        c.is_whitespace() || "(),;/|&".contains(c)
    }

    pub fn name_behind(&self, reference: &str) -> Option<&str> {
        let reference = reference.to_lowercase();
        let at = self.references.binary_search_by(|(id, _)| id.cmp(&reference)).ok()?;
        self.references.get(at).map(|(_, name)| &**name)
    }
}

impl Bom {
    pub fn status(&self) -> Status {
        if self.total > 0 || self.has_root { Status::Pass } else { Status::Blocked }
    }

    /// As a BOM-Link has it.
    pub fn serial_number(&self) -> Option<&str> {
        self.info.id.as_deref()?.strip_prefix("urn:uuid:")
    }
}
