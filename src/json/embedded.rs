//! The schemas of `schemas/`, each compiled when it is first needed.

use std::sync::OnceLock;

use super::{Node, Validator};
use crate::model::{Code, Finding};

pub struct Schema {
    pub name: &'static str,
    pub text: &'static str,
    validator: OnceLock<Result<Validator, String>>,
}

macro_rules! schemas {
    ($($constant:ident $name:literal)*) => {
        $(pub static $constant: Schema = Schema {
            name: $name,
            text: include_str!(concat!("../../schemas/", $name, ".schema.json")),
            validator: OnceLock::new(),
        };)*
        pub static SCHEMAS: &[&Schema] = &[$(&$constant),*];
    };
}

schemas! {
    MANIFEST "manifest"
    ARCHIVE_INDEX "archive-index"
    EVIDENCE_PACK "evidence-pack"
    ADAPTER_UPGRADE "adapter-upgrade-evidence"
    ARCHIVE_REPORT "archive-report"
    POLICY "policy"
    EXPECTED "expected"
    VERIFICATION "verification"
    RESULT "result"
    ELIZAOS_MANIFEST "elizaos-manifest"
    ELIZAOS_META "elizaos-meta"
    ELIZAOS_CERTIFICATION "elizaos-certification"
    ELIZAOS_REQUIREMENTS "elizaos-requirements"
    ORCY "orcy-code-evidence"
}

impl Schema {
    fn compile(&self) -> &Result<Validator, String> {
        self.validator.get_or_init(|| {
            let schema = serde_json::from_str(self.text).map_err(|error| error.to_string())?;
            Validator::new(schema)
        })
    }

    pub fn check(&self, value: Node<'_>, code: Code) -> Vec<Finding> {
        match self.compile() {
            Ok(validator) => validator.check(value, code),
            Err(cause) => vec![value.finding(code, format!("the built-in schema {} is broken: {cause}", self.name))],
        }
    }
}
