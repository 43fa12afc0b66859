//! Validators that are generated when the program is built, for the schemas that every bundle needs. Compiling these
//! schemas would take most of the time of a small run. They only say yes or no, with the options of `Validator::new`.

use serde_json::Value;

pub type IsValid = fn(&Value) -> bool;

macro_rules! generated {
    ($($type:ident $name:literal $path:literal)*) => {
        $(#[jsonschema::validator(
            path = $path,
            validate_formats = true,
            ignore_unknown_formats = false,
            formats = { "date-time" => crate::json::validator::is_date_time },
            pattern_options = { engine = regex },
            methods = { validate = false, iter_errors = false, evaluate = false },
        )]
        struct $type;)*

        pub fn for_schema(name: &str) -> Option<IsValid> {
            match name {
                $($name => Some($type::is_valid),)*
                _ => None,
            }
        }
    };
}

generated! {
    Manifest "manifest" "schemas/manifest.schema.json"
    ArchiveIndex "archive-index" "schemas/archive-index.schema.json"
    EvidencePack "evidence-pack" "schemas/evidence-pack.schema.json"
    AdapterUpgrade "adapter-upgrade-evidence" "schemas/adapter-upgrade-evidence.schema.json"
    ArchiveReport "archive-report" "schemas/archive-report.schema.json"
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::json::{Document, Quoting, SCHEMAS, Validator};
    use crate::model::Code;

    fn pointers(value: &Value, at: String, found: &mut Vec<String>) {
        match value {
            Value::Object(members) => members.iter().for_each(|(key, v)| pointers(v, format!("{at}/{key}"), found)),
            Value::Array(items) => items.iter().enumerate().for_each(|(n, v)| pointers(v, format!("{at}/{n}"), found)),
            _ => {}
        }
        found.push(at);
    }

    /// What a value may be changed into: other types, and near misses of itself.
    fn changes(value: &Value) -> Vec<Value> {
        let mut changes = vec![json!(null), json!(true), json!(""), json!("x"), json!([]), json!({}), json!([0])];
        changes.extend([json!(-1), json!(0), json!(1.5), json!(60.0), json!(1e12), json!("2026-02-30T00:00:00Z")]);
        match value {
            Value::String(text) => changes.extend(
                [text.to_uppercase(), format!("{text}\n"), format!(" {text}"), text.replace('0', "٠"), text.repeat(99)]
                    .map(Value::from),
            ),
            Value::Array(items) => changes.push([items.clone(), items.clone()].concat().into()),
            Value::Object(members) => {
                let without = |key| members.clone().into_iter().filter(|(name, _)| name != key).collect();
                changes.extend(members.keys().map(without));
                changes.push(members.clone().into_iter().chain([("other".into(), json!(1))]).collect());
            }
            _ => {}
        }
        changes
    }

    #[test]
    fn a_generated_validator_agrees_with_the_compiled_one() {
        for (name, file) in [
            ("manifest", "valid-1.0.0/evidence-bundle.json"),
            ("manifest", "valid-1.2.0/evidence-bundle.json"),
            ("manifest", "valid-1.3.0/evidence-bundle.json"),
            ("archive-index", "valid-1.2.0/archive/index.json"),
            ("evidence-pack", "valid-1.2.0/evidence/build.json"),
            ("adapter-upgrade-evidence", "valid-1.2.0/evidence/upgrade.json"),
        ] {
            let text = SCHEMAS.iter().find(|schema| schema.name == name).unwrap().text;
            let (compiled, is_valid) = (Validator::new(text.parse().unwrap()).unwrap(), for_schema(name).unwrap());
            let valid: Value =
                std::fs::read_to_string(format!("tests/fixtures/evidence-bundles/{file}")).unwrap().parse().unwrap();
            let (mut places, mut answers) = (Vec::new(), [0, 0]);
            pointers(&valid, String::new(), &mut places);
            for place in places {
                for change in changes(valid.pointer(&place).unwrap()) {
                    let mut changed = valid.clone();
                    *changed.pointer_mut(&place).unwrap() = change.clone();
                    let document = Document::parse("d", changed.to_string().into(), Quoting::Never, Code::HashMismatch);
                    let root = document.as_ref().unwrap().root();
                    let expected = compiled.check(root, Code::HashMismatch).is_empty();
                    assert_eq!(is_valid(&root.to_value()), expected, "{file}: {change} at {place}");
                    answers[usize::from(expected)] += 1;
                }
            }
            assert!(answers.iter().all(|amount| *amount > 5), "{file}: {answers:?}");
        }
    }
}
