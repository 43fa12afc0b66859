//! The packages of a bill of materials.

use super::VexStatement;
use crate::model::Status;

#[derive(Debug, Default)]
pub struct Bom {
    /// It may be empty if nothing asks for items.
    pub components: Vec<Component>,
    pub total: u64,
    /// Whether the document says what it describes.
    pub has_root: bool,
    /// CycloneDX may hold VEX statements beside its components.
    pub statements: Vec<VexStatement>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Component {
    pub name: String,
    pub version: Option<String>,
    pub purl: Option<String>,
    /// All of these apply.
    pub licenses: Vec<License>,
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
}
