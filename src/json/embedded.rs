//! The schemas of `schemas/`, each compiled when it is first needed.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::{Node, Validator, generated};
use crate::model::{Code, Finding};

/// A generated validator needs a copy of the document. Past this much JSON, compiling the schema costs less.
const MOST_COPIED_BYTES: usize = 256 * 1024;

pub struct Schema {
    pub name: &'static str,
    pub text: &'static str,
    checked_bytes: AtomicUsize,
    validator: OnceLock<Result<Validator, String>>,
}

macro_rules! schemas {
    ($($constant:ident $name:literal)*) => {
        $(pub static $constant: Schema = Schema {
            name: $name,
            text: include_str!(concat!("../../schemas/", $name, ".schema.json")),
            checked_bytes: AtomicUsize::new(0),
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
        let bytes = value.span().len();
        if self.validator.get().is_none()
            && self.checked_bytes.fetch_add(bytes, Ordering::Relaxed) + bytes <= MOST_COPIED_BYTES
            && generated::for_schema(self.name).is_some_and(|is_valid| is_valid(&value.to_value()))
        {
            return Vec::new();
        }
        match self.compile() {
            Ok(validator) => validator.check(value, code),
            Err(cause) => vec![value.finding(code, format!("the built-in schema {} is broken: {cause}", self.name))],
        }
    }
}
