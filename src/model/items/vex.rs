//! VEX: what a project says about whether a vulnerability affects it.

use crate::util::time::Time;

#[derive(Clone, Debug)]
pub struct VexStatement {
    pub vulnerability: String,
    /// Other ids of the same vulnerability.
    pub aliases: Vec<String>,
    pub products: Vec<String>,
    pub status: VexStatus,
    /// The statement's own time, or else that of its document.
    pub time: Option<Time>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VexStatus {
    NotAffected,
    Fixed,
    UnderInvestigation,
    Affected,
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
}
