//! Schema errors in our own words. The library's messages repeat values and keys, which may be secrets.

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Kind;
use serde_json::Value;

use super::adapter::repeated_item;
use super::node::Node;
use crate::model::{Code, Finding, quote};

pub fn findings(error: &ValidationError<'_>, schema: &Value, root: Node<'_>, code: Code) -> Vec<Finding> {
    let node = root.follow(error.instance_path().as_str());
    let (owner, keyword) = error.schema_path().as_str().rsplit_once('/').unwrap_or_default();
    let owner = schema.pointer(owner).unwrap_or(&Value::Null);
    let text = |key: &str| owner.get(key).and_then(Value::as_str);
    // A schema's `title` is a noun phrase for the values that it takes.
    let titled = |otherwise: String| vec![node.expected(code, text("title").map_or(otherwise, str::to_owned))];
    let findings = match error.kind() {
        Kind::Required { property } => {
            let name = property.as_str().unwrap_or_default();
            let about = owner.get("properties").and_then(|all| all.get(name)?.get("description")?.as_str());
            let finding = node.finding(code, format!("{}the key {} is missing", label(node), quote(name)));
            vec![finding.help(format!("Add it. {}", about.unwrap_or_default()).trim_end())]
        }
        Kind::AdditionalProperties { unexpected } | Kind::UnevaluatedProperties { unexpected } => {
            unexpected.iter().map(|key| unknown_key(node, key, owner, code)).collect()
        }
        Kind::UniqueItems => {
            let again = repeated_item(node).unwrap_or(node);
            vec![
                again
                    .finding(code, format!("{}this repeats an earlier item", label(again)))
                    .help("Remove the repetition."),
            ]
        }
        Kind::Constant { expected_value } => vec![node.expected(code, literal(expected_value))],
        Kind::Enum { options } => vec![node.expected(code, format!("one of {}", listed(options)))],
        Kind::Type { .. } if text("type") == Some("integer") && node.str().is_some() => {
            titled("a whole number without quotes".into())
        }
        Kind::Type { .. } if text("type") == Some("boolean") && node.str().is_some() => {
            titled("true or false without quotes".into())
        }
        Kind::Type { .. } => titled(format!("the type {}", owner.get("type").map(listed).unwrap_or_default())),
        Kind::MinItems { limit } => vec![node.expected(code, format!("a list of at least {limit}"))],
        Kind::MaxItems { limit } => vec![node.expected(code, format!("a list of at most {limit}"))],
        Kind::Minimum { limit } => vec![node.expected(code, format!("at least {limit}"))],
        Kind::Maximum { limit } => vec![node.expected(code, format!("at most {limit}"))],
        Kind::Pattern { pattern } => titled(format!("text that matches {}", quote(pattern))),
        Kind::Format { format } => titled(format!("the format {}", quote(format))),
        _ => titled(format!("a value that meets the schema's {}", quote(keyword))),
    };
    let with_detail = |finding: Finding| {
        let detail = format!("{} {keyword}", finding.place.pointer.as_deref().unwrap_or_default());
        finding.detail(detail.trim().replace([' ', ','], "#"))
    };
    findings.into_iter().map(|finding| if code.takes_suffix() { with_detail(finding) } else { finding }).collect()
}

fn label(node: Node<'_>) -> String {
    let steps = node.steps().join(".");
    if steps.is_empty() { steps } else { format!("{steps}: ") }
}

fn unknown_key(object: Node<'_>, key: &str, schema: &Value, code: Code) -> Finding {
    let plain = |name: &str| name.trim().to_ascii_lowercase().replace(['-', '_'], "");
    let known = schema.get("properties").and_then(Value::as_object).into_iter().flat_map(|all| all.keys());
    let help = match known.into_iter().find(|name| plain(name) == plain(key)) {
        Some(meant) => format!("Write it as {}.", quote(meant)),
        None => "Remove it, or correct its spelling.".into(),
    };
    object.get(key).finding(code, format!("{}the key {} is not known", label(object), quote(key))).help(help)
}

fn literal(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), quote)
}

fn listed(values: &Value) -> String {
    values
        .as_array()
        .map_or_else(|| literal(values), |values| values.iter().map(literal).collect::<Vec<_>>().join(", "))
}
