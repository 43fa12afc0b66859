//! `coverage`: which lines and branches the tests reached.

mod clover;
mod cobertura;
mod coveragepy;
mod files;
mod gocover;
mod istanbul;
mod istanbul_final;
mod jacoco;
mod lcov;
mod numbers;

use super::sniffer::Sniffer;
use super::{Context, EvidenceKind, Reader};
use crate::model::items::{Coverage, Items, ParsedReport};
use crate::model::{BundleVersion, Inspection};
use crate::util::time::Stamp;

pub const KIND: EvidenceKind = EvidenceKind {
    name: "coverage",
    since: BundleVersion::V1_4,
    suggested_by,
    reader: Reader::Dialects(&[
        cobertura::DIALECT,
        lcov::DIALECT,
        jacoco::DIALECT,
        clover::DIALECT,
        gocover::DIALECT,
        coveragepy::DIALECT,
        istanbul::DIALECT,
        istanbul_final::DIALECT,
    ]),
    ..super::file::KIND
};

/// Formats that we do not read are also saved as `coverage.xml`, so XML with another root is something else.
fn suggested_by(path: &str, sniffer: &Sniffer) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let Some(stem) = name.strip_suffix(".xml") else { return name == "lcov.info" || name.ends_with(".lcov") };
    let (is_cobertura, is_jacoco) =
        (stem.starts_with("cobertura") || stem.ends_with(".cobertura"), stem.starts_with("jacoco"));
    match sniffer.root_element() {
        None => is_cobertura || is_jacoco || stem == "coverage" || stem == "clover",
        Some(root) => (is_cobertura && root == "coverage") || (is_jacoco && root == "report"),
    }
}

/// The files are read even if nothing asks for them, so that a broken report is refused by every command alike.
fn inspection(mut coverage: Coverage, created: Option<Stamp>, context: &Context<'_>) -> Inspection {
    if !context.keeps_items {
        coverage.files = Vec::new();
    }
    Inspection::of_report(ParsedReport::of(Items::Coverage(coverage), created))
}

/// What follows each `<` in the text after a root's name, leaving out comments and declarations.
fn tags(after_root: &str) -> impl Iterator<Item = &str> {
    after_root.split('<').skip(1).filter(|tag| !tag.starts_with(['!', '?']))
}

fn tag_name(tag: &str) -> &str {
    tag.split([' ', '\t', '\r', '\n', '>', '/']).next().unwrap_or(tag)
}

fn root_attributes(after_root: &str) -> &str {
    after_root.split('<').next().unwrap_or(after_root)
}
