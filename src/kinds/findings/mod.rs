//! `findings`: the scanners' own formats. A new one is a file that says where its fields lie, and a line in [`KIND`].

pub mod advisories;
mod bandit;
mod cargo;
mod cargo_audit;
mod checkstyle;
mod code_quality;
mod collector;
mod empty_list;
mod eslint;
mod gitlab_security;
mod gitleaks;
mod golangci_lint;
mod grype;
pub(super) mod linter;
pub mod messages;
mod npm_advisories;
mod npm_audit;
mod osv_scanner;
mod pip_audit;
mod ruff;
mod semgrep;
mod trivy;
mod wording;

pub use self::collector::{Collector, Found, Level, MAX_ALIASES, Package};
use super::{EvidenceKind, Reader};
use crate::model::BundleVersion;

pub const KIND: EvidenceKind = EvidenceKind {
    name: "findings",
    since: BundleVersion::V1_4,
    reader: Reader::Dialects(&[
        // The first one says what is missing in a file that shows none of them.
        empty_list::DIALECT,
        // Findings about packages.
        trivy::DIALECT,
        grype::DIALECT,
        osv_scanner::DIALECT,
        npm_audit::DIALECT,
        npm_advisories::DIALECT,
        pip_audit::DIALECT,
        cargo_audit::DIALECT,
        gitlab_security::DIALECT,
        // Findings about code.
        eslint::DIALECT,
        ruff::DIALECT,
        bandit::DIALECT,
        semgrep::DIALECT,
        gitleaks::DIALECT,
        golangci_lint::DIALECT,
        cargo::DIALECT,
        checkstyle::DIALECT,
        code_quality::DIALECT,
    ]),
    ..super::file::KIND
};
