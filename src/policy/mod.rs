//! The caller's policy: what a release must have, the gates on its reports, which kinds of entry it may add, and which findings are waived.

mod file;
pub mod gates;
mod item_waivers;
mod pattern;
pub mod requirements;
mod trust;
pub mod waivers;

use std::sync::Arc;

pub use self::file::{load, parse};
pub use self::gates::Gates;
use self::item_waivers::PackagePattern;
use self::pattern::Pattern;
pub use self::requirements::Requirements;
pub use self::waivers::Waiver;
use crate::kinds::CustomKind;
use crate::util::digest::Digest;

#[derive(Clone, Debug, Default)]
pub struct Policy {
    /// Of the policy file. It is absent if the caller gave none.
    pub sha256: Option<Digest>,
    pub require: Requirements,
    pub gates: Gates,
    pub kinds: Arc<[CustomKind]>,
    pub waivers: Vec<Waiver>,
}

impl Policy {
    pub fn without_requirements(&self) -> Self {
        Self { require: Requirements::default(), gates: Gates::default(), ..self.clone() }
    }

    /// Whether it says anything about single items, so that those must be kept when reports are read.
    pub fn needs_items(&self) -> bool {
        let reading = self.gates.reading;
        !self.gates.is_empty() || reading.retries || reading.vex || self.waivers.iter().any(Waiver::is_for_items)
    }
}
