//! What `--messages` needs of a result: its message as a sentence, and whether its rule is about a secret.

use std::collections::HashMap;

use crate::json::Node;
use crate::kinds::findings::advisories::text;
use crate::kinds::findings::messages::any_names_secret;

/// A short template may name a long argument many times.
const MAX_FILLED_BYTES: usize = 4096;

/// For each rule, by its offset in the file. Many results share a rule, whose texts may be long.
#[derive(Default)]
pub struct SecretRules(HashMap<usize, bool>);

impl SecretRules {
    pub fn has(&mut self, rule: Node<'_>) -> bool {
        let keys = ["id", "name", "shortDescription", "fullDescription", "properties.tags"];
        *self.0.entry(rule.offset()).or_insert_with(|| keys.iter().any(|key| any_names_secret(rule.at(key))))
    }
}

/// 3.11.5 and 3.11.7: a message may be a template of its rule's, in which `{0}` stands for the first argument.
pub fn whole(message: Node<'_>, rule: Option<Node<'_>>) -> Option<String> {
    let arguments = message.get("arguments");
    let of_rule = || text(rule?.get("messageStrings").get(message.get("id").str()?).get("text"));
    let mut rest = message.get("text").str().or_else(of_rule)?;
    let mut filled = String::new();
    while arguments.is_array()
        && filled.len() < MAX_FILLED_BYTES
        && let Some((before, after)) = rest.split_once('{')
    {
        let argument = |(number, after)| Some((arguments.item(str::parse(number).ok()?).str()?, after));
        let (piece, after) = after.split_once('}').and_then(argument).unwrap_or(("{", after));
        filled.extend([before, piece]);
        rest = after;
    }
    Some(filled + rest)
}
