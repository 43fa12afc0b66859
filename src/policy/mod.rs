//! The caller's policy: what a release must have, which kinds of entry it may add, and which findings are waived.

mod file;
pub mod requirements;
mod trust;
pub mod waivers;

use std::sync::Arc;

pub use self::file::load;
pub use self::requirements::Requirements;
pub use self::waivers::Waiver;
use crate::kinds::CustomKind;
use crate::util::digest::Digest;

#[derive(Clone, Debug, Default)]
pub struct Policy {
    /// Of the policy file. It is absent if the caller gave none.
    pub sha256: Option<Digest>,
    pub require: Requirements,
    pub kinds: Arc<[CustomKind]>,
    pub waivers: Vec<Waiver>,
}

impl Policy {
    pub fn without_requirements(&self) -> Self {
        Self { require: Requirements::default(), ..self.clone() }
    }
}
