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
    /// The first thing that it describes. Like `info`, it is filled only if something asks for items.
    pub root: Option<Component>,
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

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum License {
    /// An SPDX id or expression.
    Expression(String),
    /// A name that is not an id, as it is written.
    Text(String),
}

impl Bom {
    pub fn status(&self) -> Status {
        if self.total > 0 || self.has_root { Status::Pass } else { Status::Blocked }
    }

    /// About how much memory its root and its own facts hold.
    pub(super) fn own_bytes(&self) -> u64 {
        let BomInfo { format: _, spec_version, id, authors, tools, lifecycles, dependencies: _ } = &self.info;
        let texts = authors.iter().chain(tools).chain(lifecycles).chain(spec_version).chain(id);
        (bytes(texts.map(String::as_str)) + self.root.as_ref().map_or(0, Component::held_bytes)) as u64
    }
}

impl Component {
    pub(super) fn held_bytes(&self) -> usize {
        let Self { name, version, purl, licenses, supplier, hashes, cpe, is_dev: _, depends_on: _ } = self;
        let licenses = licenses.iter().map(|(License::Expression(text) | License::Text(text))| text);
        let hashes = hashes.iter().flat_map(|(algorithm, hex)| [algorithm, hex]);
        let texts = licenses.chain(hashes).chain([name]).chain(version).chain(purl).chain(cpe);
        bytes(texts.map(String::as_str).chain(supplier.as_deref()))
    }
}

fn bytes<'a>(texts: impl Iterator<Item = &'a str>) -> usize {
    texts.map(|text| size_of::<String>() + text.len()).sum()
}
