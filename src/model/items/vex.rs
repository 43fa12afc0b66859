//! VEX: what a project says about whether a vulnerability affects it.

use std::sync::Arc;

use crate::util::time::Stamp;

#[derive(Clone, Debug)]
pub struct VexStatement {
    pub vulnerability: String,
    /// Other ids of the same vulnerability.
    pub aliases: Vec<String>,
    /// It is about each of them.
    pub products: Vec<Product>,
    pub status: VexStatus,
    /// The statement's own time, or else that of its document.
    pub time: Option<Stamp>,
}

/// Its parts are shared, since a document may state them once for any number of products.
#[derive(Clone, Debug, Default)]
pub struct Product {
    /// A package URL, a BOM-Link, or any other name.
    pub name: Arc<str>,
    /// It counts only if the name has none.
    pub version: Option<Arc<str>>,
    /// If there are any, the statement is only about these packages in the product.
    pub subcomponents: Arc<[String]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VexStatus {
    NotAffected,
    Fixed,
    UnderInvestigation,
    Affected,
}

impl VexStatement {
    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.aliases.iter().chain([&self.vulnerability]).map(String::as_str)
    }
}

impl VexStatus {
    pub fn name(self) -> &'static str {
        match self {
            Self::NotAffected => "not_affected",
            Self::Fixed => "fixed",
            Self::UnderInvestigation => "under_investigation",
            Self::Affected => "affected",
        }
    }

    /// Whether it says that the vulnerability does not apply.
    pub fn clears(self) -> bool {
        matches!(self, Self::NotAffected | Self::Fixed)
    }
}

/// The serial number of a BOM-Link, and the `bom-ref` in that document, which is empty if the link is to the whole.
pub fn split_bom_link(name: &str) -> Option<(&str, std::borrow::Cow<'_, str>)> {
    let link = name.strip_prefix("urn:cdx:")?;
    let (document, reference) = link.split_once('#').unwrap_or((link, ""));
    // The escapes of a package URL are its own, unless the whole of it has been escaped.
    let reference = if reference.starts_with("pkg:") {
        reference.into()
    } else {
        percent_encoding::percent_decode_str(reference).decode_utf8_lossy()
    };
    Some((document.split('/').next()?, reference))
}
