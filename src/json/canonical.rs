//! The RFC 8785 form of a document: the bytes that are signed.

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::Node;
use crate::model::{Code, Finding};

/// Past this, different integers share one double, and so one signature.
const LARGEST_EXACT: f64 = 9_007_199_254_740_991.0;

/// The canonical form of `root` without the member that the keys of `omit` lead to.
pub fn canonical(root: Node<'_>, omit: &[&str], invalid: Code) -> Result<Vec<u8>, Box<Finding>> {
    if let Some(number) = first_inexact_number(root) {
        return Err(number.expected(invalid, "a number below 2^53, which a signature can cover exactly").into());
    }
    let bytes = serde_json_canonicalizer::to_vec(&Without { node: root, omit });
    bytes.map_err(|_| root.finding(invalid, "the document has no canonical form").into())
}

fn first_inexact_number(node: Node<'_>) -> Option<Node<'_>> {
    if node.float().is_some_and(|number| number.abs() > LARGEST_EXACT) {
        return Some(node);
    }
    node.items().chain(node.members().map(|(_, value)| value)).find_map(first_inexact_number)
}

/// A value without the member that the keys of `omit` lead to.
struct Without<'a> {
    node: Node<'a>,
    omit: &'a [&'a str],
}

impl Serialize for Without<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.omit.is_empty() || !self.node.is_object() {
            return self.node.serialize(serializer);
        }
        let mut object = serializer.serialize_map(None)?;
        for (key, value) in self.node.members() {
            match self.omit {
                [last] if *last == key => {}
                [first, omit @ ..] if *first == key => object.serialize_entry(key, &Without { node: value, omit })?,
                _ => object.serialize_entry(key, &value)?,
            }
        }
        object.end()
    }
}
