//! The people, organisations and tools that the elements of SPDX 3 refer to.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::graph::{Graph, type_of, values};
use crate::json::Node;
use crate::kinds::sbom::package::{owned, party};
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
        let agent = self.resolve(reference).filter(|agent| !is_tool(*agent))?;
        let name = || agent.get("name").str().and_then(party).map(Arc::from);
        self.suppliers.entry(agent.offset()).or_insert_with(name).clone()
    }

    pub fn add_creators(&self, info: &mut BomInfo, creation: Node<'a>) {
        let mut seen = HashSet::new();
        // What is named under both keys is a tool.
        for key in ["createdUsing", "createdBy"] {
            for agent in values(creation.get(key)).filter_map(|reference| self.resolve(reference)) {
                if !seen.insert(agent.offset()) {
                    continue;
                }
                let name = agent.get("name").str();
                if key == "createdUsing" || is_tool(agent) {
                    info.tools.extend(owned(name));
                } else {
                    info.authors.extend(name.and_then(party).map(str::to_owned));
                }
            }
        }
    }
}

fn is_tool(agent: Node<'_>) -> bool {
    matches!(type_of(agent), "Tool" | "SoftwareAgent")
}
