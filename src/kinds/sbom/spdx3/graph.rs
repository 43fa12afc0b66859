//! Sorts the elements of an SPDX 3 document by their types.

use std::collections::HashMap;

use crate::json::Node;

/// The keys under which an element may be written out in place of its id.
const INLINE_KEYS: [&str; 5] = ["@graph", "element", "rootElement", "from", "to"];
/// The same for who made an element. What is written out once may be named by its id elsewhere.
const MAKER_KEYS: [&str; 5] = ["creationInfo", "createdBy", "createdUsing", "suppliedBy", "originatedBy"];

#[derive(Default)]
pub struct Graph<'a> {
    pub documents: Vec<Node<'a>>,
    pub boms: Vec<Node<'a>>,
    pub packages: Vec<Node<'a>>,
    pub files: Vec<Node<'a>>,
    pub relationships: Vec<Node<'a>>,
    pub others: Vec<Node<'a>>,
}

impl<'a> Graph<'a> {
    pub fn of(document: Node<'a>) -> Self {
        let mut graph = Self::default();
        graph.add(document);
        graph
    }

    /// The elements that others refer to, such as licences and people, by their ids.
    pub fn others_by_id(&self) -> HashMap<&'a str, Node<'a>> {
        let typed = self.others.iter().filter(|element| !type_of(**element).is_empty());
        typed.filter_map(|element| Some((id_of(*element)?, *element))).collect()
    }

    /// This follows no id, so the limit on nesting bounds its recursion.
    fn add(&mut self, element: Node<'a>) {
        self.add_inline(element, MAKER_KEYS);
        match type_of(element) {
            "software_Package" | "ai_AIPackage" | "dataset_DatasetPackage" => return self.packages.push(element),
            "software_File" => return self.files.push(element),
            "SpdxDocument" => self.documents.push(element),
            "software_Sbom" | "Bom" => self.boms.push(element),
            "Relationship" | "LifecycleScopedRelationship" => self.relationships.push(element),
            _ => self.others.push(element),
        }
        self.add_inline(element, INLINE_KEYS);
    }

    fn add_inline(&mut self, element: Node<'a>, keys: [&str; 5]) {
        for key in keys {
            for inline in values(element.get(key)).filter(|value| value.is_object()) {
                self.add(inline);
            }
        }
    }
}

pub fn type_of(element: Node<'_>) -> &str {
    element.get("type").str().or_else(|| element.get("@type").str()).unwrap_or_default()
}

/// The id of an element, or the id that stands in its place.
pub fn id_of(element: Node<'_>) -> Option<&str> {
    element.str().or_else(|| element.get("spdxId").str()).or_else(|| element.get("@id").str())
}

/// JSON-LD may write a list of one value as that value.
pub fn values(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    node.items().chain((node.is_set() && !node.is_array()).then_some(node))
}
