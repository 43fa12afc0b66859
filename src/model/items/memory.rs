//! The one place that counts what the items of a report keep in memory. A new field does not compile until it is here.

use super::{
    AffectedPackage, Attestation, Bom, BomInfo, Component, Coverage, FileCoverage, Fix, Items, License, PathStyle,
    Probe, Product, Rating, Ratio, RuleInfo, Scan, ScanResult, ScanTotals, Test, TestResult, TestRun, TestTotals,
    VexStatement, VexStatus,
};
use crate::model::{AttestedSubject, SignerInfo};
use crate::util::digest::Digest;
use crate::util::held::{Held, held_by_fields, holds_nothing};
use crate::util::time::{Stamp, Time};

/// What it takes to join an item with those of other reports, and to compare it with the baseline's.
pub const ITEM_OVERHEAD: usize = 128;

holds_nothing!(PathStyle, Probe, Rating, Ratio, ScanTotals, Stamp, TestResult, TestTotals, Time, VexStatus);

held_by_fields! {
    TestRun {
        keeps_items, keeps_messages, messages, item_bytes, tests, files, file_numbers, parts, totals, has_other_failure,
        is_cut_short,
    }
    Test { id, name_start, file, line, seconds, result }

    Scan { tools, results, totals, errors, warnings, is_finished, is_list, targets, item_bytes }
    ScanResult {
        tool, rule, path, line, end_line, rating, is_suppressed, is_failing, is_warning, fingerprints, message_hash,
        shown_message, wording_hash, about, package, several_packages,
    }
    RuleInfo { description, help_uri, aliases }
    AffectedPackage { name, version, purl, fix }

    Coverage { lines, branches, paths, sources, files }
    FileCoverage { path, module, functions, lines, branches, line_probes, branch_probes }

    Bom { components, total, has_root, root, other_roots, info, statements }
    BomInfo { format, spec_version, id, authors, tools, lifecycles, dependencies }
    Component { name, version, purl, reference, licenses, supplier, hashes, cpe, is_dev, depends_on }
    License { is_name, text, references }

    Attestation { subjects, predicate_type, builder, source, says_failed, predicate, envelope, signer }
    AttestedSubject { name, digests }
    SignerInfo { scheme, id, is_key, name, signed_at, repository, git_ref, commit }
}

impl Held for Fix {
    fn held(&self) -> usize {
        match self {
            Self::Unstated | Self::None => 0,
            Self::In(versions) => versions.held(),
        }
    }
}

impl Held for Digest {
    fn held(&self) -> usize {
        self.as_bytes().len()
    }
}

/// A statement is looked up by each pair of an id and a product or a subcomponent, and those take far more than it does.
impl Held for VexStatement {
    fn held(&self) -> usize {
        let Self { vulnerability, aliases, products, status, time } = self;
        let text = |text: &str| size_of::<String>() + text.len();
        let per_pair = (aliases.len() + 1) * ITEM_OVERHEAD;
        let mut bytes = ITEM_OVERHEAD + vulnerability.held() + aliases.held() + status.held() + time.held();
        for alike in products.chunk_by(|one, other| std::sync::Arc::ptr_eq(&one.subcomponents, &other.subcomponents)) {
            let of_parts = alike.first().map_or(0, |product| <[String]>::kept(&product.subcomponents));
            for Product { name, version, subcomponents } in alike {
                let per_part = per_pair + text(name) + version.as_deref().map_or(0, text);
                bytes = per_part.saturating_mul(subcomponents.len() + 1).saturating_add(of_parts).saturating_add(bytes);
            }
        }
        // It stops far above the limit, so that sums of it cannot overflow.
        bytes.min(u32::MAX as usize)
    }
}

impl Items {
    /// About how much memory they take. Tests and findings also count those for which there was no room.
    pub fn bytes(&self) -> u64 {
        let (held, items, with_those_left_out) = match self {
            Self::Tests(run) => (run.held(), run.tests.len(), run.item_bytes),
            Self::Findings(scan) => (scan.held(), scan.results.len(), scan.item_bytes),
            Self::Coverage(coverage) => (coverage.held(), coverage.files.len(), 0),
            Self::Components(bom) => (bom.held(), bom.components.len(), 0),
            Self::Vex(statements) => (statements.held(), 0, 0),
            Self::Attestations(all) => (all.held(), all.iter().map(|one| 1 + one.subjects.len()).sum(), 0),
        };
        ((held + items * ITEM_OVERHEAD) as u64).max(with_those_left_out)
    }
}
