//! The codes under which a secret in the manifest or in the index is reported. In both, a private location is as
//! much an error as a credential.

use crate::json::Node;
use crate::model::Code;
use crate::secrets::Rule;

pub fn in_manifest(rule: &Rule, node: Option<Node<'_>>) -> &'static [Code] {
    let steps = node.map_or_else(Vec::new, Node::steps);
    match steps.as_slice() {
        // `Makefile.local` reads like a host, but a path names a file.
        [list, _, key] if list == "entries" && key == "path" && rule.name == "private-host" => &[],
        [section, ..] if section == "provenance" => &[Code::SecretLikeContent, Code::ProvenanceSecretLikeContent],
        _ => &[Code::SecretLikeContent],
    }
}

pub fn in_index(_: &Rule, _: Option<Node<'_>>) -> &'static [Code] {
    &[Code::ArchiveIndexSecretLikeContent]
}
