//! `code-evidence`: an Orcy export, whose status is the completeness that its links and gaps give.
//! An export can also be a target of its own, and `formats/orcy` then uses the same rules.

pub mod export;
mod repository;
pub mod rules;
mod unusual;

use self::export::Export;
use super::{Context, EvidenceKind, inspect_json, invalid};
use crate::model::{Code, Inspection};
use crate::read::Input;
use crate::source::ReadError;

pub const KIND: EvidenceKind = EvidenceKind {
    name: "code-evidence",
    states_own_status: true,
    reader: super::Reader::Own { markers: export::MARKERS, inspect },
    ..super::file::KIND
};

fn inspect(input: &mut Input<'_>, context: &Context<'_>) -> Result<Inspection, ReadError> {
    inspect_json(input, |root| {
        let export = Export(root);
        let mut findings = rules::check(export, context.repository);
        if findings.iter().any(|finding| finding.code == Code::OrcySchemaInvalid) {
            findings.insert(0, *invalid(root, "an Orcy export"));
            return Ok(Inspection { findings, ..Inspection::default() });
        }
        let counts = vec![("links", export.active_links().count() as u64), ("gaps", export.active_gaps().len() as u64)];
        Ok(Inspection { findings, ..Inspection::of(export.completeness().1, counts) })
    })
}
