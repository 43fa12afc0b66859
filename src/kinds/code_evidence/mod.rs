//! `code-evidence`: an Orcy export, whose status is its derived completeness.

pub mod export;
pub mod repository;
pub mod rules;
pub mod unusual;

use self::export::Export;
use super::{Inspection, Kind, invalid, read_json};
use crate::model::Code;

pub const KIND: Kind = Kind {
    name: "code-evidence",
    markers: export::MARKERS,
    read: |content, context| {
        read_json(content, context, |root| {
            let export = Export(root);
            let mut findings = rules::check(export, context.request);
            if findings.iter().any(|finding| finding.code == Code::OrcySchemaInvalid) {
                findings.insert(0, *invalid(root, "an Orcy export"));
                return Ok(Inspection { findings, ..Inspection::default() });
            }
            let counts =
                vec![("links", export.active_links().count() as u64), ("gaps", export.active_gaps().len() as u64)];
            Ok(Inspection { findings, ..Inspection::of(export.completeness().1, counts) })
        })
    },
    ..super::file::KIND
};
