//! The people, organisations and tools that the elements of SPDX 3 refer to.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::graph::{Graph, type_of, values};
use crate::json::Node;
use crate::kinds::sbom::package::{owned, stated};
use crate::model::items::BomInfo;

pub struct Agents<'a> {
    elements: HashMap<&'a str, Node<'a>>,
    /// By where the agent stands in the file. One long name must not be copied for each package.
    suppliers: HashMap<usize, Option<Arc<str>>>,
}

impl<'a> Agents<'a> {
    pub fn of(graph: &Graph<'a>) -> Self {
        Self { elements: graph.others_by_id(), suppliers: HashMap::new() }
    }

    /// An agent is given by its id, or is written out in its place.
    fn resolve(&self, reference: Node<'a>) -> Option<Node<'a>> {
        reference.str().map_or(Some(reference), |id| self.elements.get(id).copied())
    }

    pub fn supplier(&mut self, reference: Node<'a>) -> Option<Arc<str>> {
        let agent = self.resolve(reference)?;
        let name = || agent.get("name").str().and_then(stated).map(Arc::from);
        self.suppliers.entry(agent.offset()).or_insert_with(name).clone()
    }

    pub fn add_creators(&self, info: &mut BomInfo, creation: Node<'a>) {
        let mut seen = HashSet::new();
        for key in ["createdBy", "createdUsing"] {
            for agent in values(creation.get(key)).filter_map(|reference| self.resolve(reference)) {
                let is_tool = key == "createdUsing" || matches!(type_of(agent), "Tool" | "SoftwareAgent");
                let list = if is_tool { &mut info.tools } else { &mut info.authors };
                if seen.insert(agent.offset()) {
                    list.extend(owned(agent.get("name").str()));
                }
            }
        }
    }
}
