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
