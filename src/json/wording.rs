//! Schema errors in our own words. The library's messages repeat values and keys, which may be secrets.

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Kind;
use serde_json::Value;

use super::adapter::repeated_item;
use super::node::Node;
use crate::model::{Code, Finding, quote};
use crate::util::limits;

pub fn findings(error: &ValidationError<'_>, schema: &Value, root: Node<'_>, code: Code) -> Vec<Finding> {
    let node = root.follow(error.instance_path().as_str());
    let (subschema, keyword) = error.schema_path().as_str().rsplit_once('/').unwrap_or_default();
    let subschema = schema.pointer(subschema).unwrap_or(&Value::Null);
    let text = |key: &str| subschema.get(key).and_then(Value::as_str);
    // A schema's `title` is a noun phrase for the values that it takes.
    let expected_title_or =
        |otherwise: String| vec![node.expected(code, text("title").map_or(otherwise, str::to_owned))];
    let findings = match error.kind() {
        Kind::Required { property } => {
            let name = property.as_str().unwrap_or_default();
            let about = subschema.get("properties").and_then(|all| all.get(name)?.get("description")?.as_str());
            let finding = node.finding(code, format!("{}the key {} is missing", node.label(), quote(name)));
            vec![finding.help(format!("Add it. {}", about.unwrap_or_default()).trim_end())]
        }
        Kind::AdditionalProperties { unexpected } | Kind::UnevaluatedProperties { unexpected } => {
            let enough = limits::SCHEMA_ERRORS.max as usize + 1;
            unexpected.iter().take(enough).map(|key| unknown_key(node, key, subschema, code)).collect()
        }
        Kind::UniqueItems => {
            let item = repeated_item(node).unwrap_or(node);
            let message = format!("{}this repeats an earlier item", item.label());
            vec![item.finding(code, message).help("Remove the repetition.")]
        }
        Kind::Constant { expected_value } => vec![node.expected(code, literal(expected_value))],
        Kind::Enum { options } => vec![node.expected(code, format!("one of {}", listed(options)))],
        Kind::Type { .. } if text("type") == Some("integer") && node.str().is_some() => {
            expected_title_or("a whole number without quotes".into())
        }
        Kind::Type { .. } if text("type") == Some("boolean") && node.str().is_some() => {
            expected_title_or("true or false without quotes".into())
        }
        Kind::Type { .. } => {
            expected_title_or(format!("the type {}", subschema.get("type").map(listed).unwrap_or_default()))
        }
        Kind::MinItems { limit } => vec![node.expected(code, format!("a list of at least {limit}"))],
        Kind::MaxItems { limit } => vec![node.expected(code, format!("a list of at most {limit}"))],
        Kind::Minimum { limit } => vec![node.expected(code, format!("at least {limit}"))],
        Kind::Maximum { limit } => vec![node.expected(code, format!("at most {limit}"))],
        Kind::Pattern { pattern } => expected_title_or(format!("text that matches {}", quote(pattern))),
        Kind::Format { format } => expected_title_or(format!("the format {}", quote(format))),
        _ => expected_title_or(format!("a value that meets the schema's {}", quote(keyword))),
    };
    if !code.takes_suffix() {
        return findings;
    }
    let with_suffix = |finding: Finding| {
        let suffix = format!("{} {keyword}", finding.place.pointer.as_deref().unwrap_or_default());
        finding.detail(suffix.trim().replace([' ', ','], "#"))
    };
    findings.into_iter().map(with_suffix).collect()
}

fn unknown_key(object: Node<'_>, key: &str, schema: &Value, code: Code) -> Finding {
    let normalized = |name: &str| name.trim().to_ascii_lowercase().replace(['-', '_'], "");
    let mut known = schema.get("properties").and_then(Value::as_object).into_iter().flat_map(|all| all.keys());
    let help = match known.find(|name| normalized(name).trim_end_matches('s') == normalized(key).trim_end_matches('s'))
    {
        Some(meant) => format!("Write it as {}.", quote(meant)),
        None => "Remove it, or correct its spelling.".into(),
    };
    object.get(key).finding(code, format!("{}the key {} is not known", object.label(), quote(key))).help(help)
}

fn literal(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), quote)
}

fn listed(values: &Value) -> String {
    match values.as_array() {
        Some(values) => values.iter().map(literal).collect::<Vec<_>>().join(", "),
        None => literal(values),
    }
}
