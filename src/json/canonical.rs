//! The RFC 8785 form of a document: the bytes that are signed.

use serde::{Serialize, Serializer};

use super::Node;
use crate::model::{Code, Finding};

/// Past this, different integers share one double, and so one signature.
const LARGEST_EXACT: f64 = 9_007_199_254_740_991.0;

/// The canonical form of `root` without the member that the keys of `omit` lead to.
pub fn canonical(root: Node<'_>, omit: &[&str], invalid: Code) -> Result<Vec<u8>, Box<Finding>> {
    if let Some(number) = inexact(root) {
        return Err(number.expected(invalid, "a number below 2^53, which a signature can cover exactly").into());
    }
    let bytes = serde_json_canonicalizer::to_vec(&Without(root, omit));
    bytes.map_err(|_| root.finding(invalid, "the document has no canonical form").into())
}

fn inexact(node: Node<'_>) -> Option<Node<'_>> {
    let own = node.float().filter(|number| number.abs() > LARGEST_EXACT).map(|_| node);
    own.or_else(|| node.items().chain(node.members().map(|(_, value)| value)).find_map(inexact))
}

struct Without<'a>(Node<'a>, &'a [&'a str]);

impl Serialize for Without<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Some((first, rest)) = self.1.split_first().filter(|_| self.0.is_object()) else {
            return self.0.serialize(serializer);
        };
        let kept = self.0.members().filter(|(key, _)| key != first || !rest.is_empty());
        serializer.collect_map(kept.map(|(key, value)| (key, Without(value, if key == *first { rest } else { &[] }))))
    }
}
