//! The names behind the ids that start with `LicenseRef-`. SPDX defines them apart from the packages that use them.

use std::collections::HashMap;
use std::sync::Arc;

use super::package::stated;
use crate::model::items::{Bom, License};

/// A longer text is the licence itself, and not its name. Any number of packages may refer to it.
const LONGEST_NAME: usize = 256;

/// By the id in small letters. An id has no name if its definitions together are too long.
#[derive(Default)]
pub struct References(HashMap<String, Option<Arc<str>>>);

impl References {
    /// Some tools leave the name out, and put it where the text of the licence belongs.
    pub fn add(&mut self, id: &str, name: Option<&str>, text: Option<&str>) {
        let Some(name) = name.and_then(as_name).or_else(|| text.and_then(as_name)) else { return };
        let known = self.0.entry(id.trim().to_lowercase()).or_insert_with(|| Some(name.into()));
        // If an id is defined twice, both names count.
        if let Some(first) = known.as_deref().filter(|first| *first != name) {
            *known = as_name(&format!("{first}, {name}")).map(Arc::from);
        }
    }

    pub fn resolve(&self, bom: &mut Bom) {
        if self.0.is_empty() {
            return;
        }
        for license in bom.components.iter_mut().flat_map(|component| &mut component.licenses) {
            let ids = license.text.split(License::is_separator).map(str::to_lowercase);
            let mut references: Vec<_> =
                ids.filter_map(|id| Some((self.0.get(&id)?.clone()?, id))).map(|(name, id)| (id, name)).collect();
            references.sort_unstable();
            references.dedup();
            license.references = references;
        }
    }
}

fn as_name(text: &str) -> Option<&str> {
    Some(text).filter(|text| text.len() <= LONGEST_NAME).and_then(stated).filter(|text| !text.contains('\n'))
}
