//! `code-evidence`: an Orcy export, whose status is its derived completeness.

use super::{Kind, Reading, invalid, read_json};
use crate::format::orcy::{self, Export};
use crate::report::Code;
use crate::rules;

pub const KIND: Kind = Kind {
    name: "code-evidence",
    signs: orcy::SIGNS,
    read: |content, context| {
        read_json(content, context, |root| {
            let export = Export(root);
            let mut findings = rules::orcy::check(export, context.options);
            if findings.iter().any(|finding| finding.code == Code::OrcySchemaInvalid) {
                findings.insert(0, *invalid(root, "an Orcy export"));
                return Ok(Reading { findings, ..Reading::default() });
            }
            let counts =
                vec![("links", export.active_links().count() as u64), ("gaps", export.active_gaps().len() as u64)];
            Ok(Reading { findings, ..Reading::of(export.completeness().1, counts) })
        })
    },
    ..super::file::KIND
};
