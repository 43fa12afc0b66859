//! What holds for every export that Orcy wrote.

use super::{repository, unusual};
use std::collections::{BTreeMap, HashSet};

use super::export::{CAP, Export};
use crate::json::{self, Node};
use crate::model::{Code, Finding};
use crate::source::git::History;

pub fn check(export: Export<'_>, history: Option<&dyn History>) -> Vec<Finding> {
    let mut findings = json::ORCY.check(export.0, Code::OrcySchemaInvalid);
    if json::gave_up(&findings) || !export.0.is_object() {
        return findings;
    }
    let mut expect = |holds: bool, node: Node<'_>, expected: &str| {
        findings.extend((!holds).then(|| node.expected(Code::OrcyInconsistent, expected)))
    };
    links(export, &mut expect);
    gaps(export, &mut expect);
    summary(export, &mut expect);
    findings.extend(status(export));
    findings.extend(unusual::check(export));
    if let Some(history) = history {
        findings.extend(repository::check(export, history));
    }
    findings
}

fn links(export: Export<'_>, expect: &mut impl FnMut(bool, Node<'_>, &str)) {
    let (mut ids, mut types) = (HashSet::new(), HashSet::new());
    export
        .links()
        .map(|link| link.get("linkId"))
        .for_each(|id| expect(ids.insert(id.str()), id, "an id that no other link has"));
    for group in export.0.get("groups").items() {
        let (kind, items) = (group.get("evidenceType"), group.get("items"));
        expect(types.insert(kind.str()), kind, "one group for each type");
        expect(items.items().len() > 0, items, "at least one link");
        for link in items.items() {
            expect(link.get("evidenceType").str() == kind.str(), link.get("evidenceType"), "the type of its group");
            expect(link.get("status").is("active"), link.get("status"), "an active link");
            ["correctionReason", "replacementLinkId"]
                .into_iter()
                .for_each(|key| expect(!link.get(key).is_set(), link.get(key), "null in an active link"));
        }
    }
    for link in export.corrected_links() {
        expect(!link.get("status").is("active"), link.get("status"), "a corrected link in the history");
        expect(link.get("correctionReason").is_set(), link.get("correctionReason"), "the reason of the correction");
    }
}

fn gaps(export: Export<'_>, expect: &mut impl FnMut(bool, Node<'_>, &str)) {
    let mut ids = HashSet::new();
    for (gap, resolved) in
        export.active_gaps().map(|gap| (gap, false)).chain(export.resolved_gaps().map(|gap| (gap, true)))
    {
        let (status, resolution) =
            if resolved { ("resolved", "a value in a resolved gap") } else { ("active", "null in an active gap") };
        expect(ids.insert(gap.get("id").str()), gap.get("id"), "an id that no other gap has");
        expect(gap.get("status").is(status), gap.get("status"), status);
        for (key, original) in [("targetType", "target.type"), ("targetId", "target.id")] {
            expect(gap.get(key).str() == export.0.at(original).str(), gap.get(key), "the export's target");
        }
        ["resolvedBy", "resolvedAt", "resolutionReason"]
            .into_iter()
            .for_each(|key| expect(gap.get(key).is_set() == resolved, gap.get(key), resolution));
    }
}

fn summary(export: Export<'_>, expect: &mut impl FnMut(bool, Node<'_>, &str)) {
    let (summary, listed) = (export.0.get("summary"), export.active_links().count());
    let lengths = [listed, export.active_gaps().len(), export.corrected_links().len(), export.resolved_gaps().len()];
    expect(lengths.iter().all(|length| *length <= CAP), export.0, "lists of at most 100");
    let fits = |node: Node<'_>, tally: usize, capped: bool| {
        node.int().is_some_and(|count| if capped { count >= tally as i64 } else { count == tally as i64 })
    };
    let mut count = |key: &str, tally: usize, capped: bool| {
        expect(fits(summary.get(key), tally, capped), summary.get(key), &format!("{tally}, as listed"))
    };
    count("totalLinks", listed, false);
    count("activeLinks", listed, false);
    count("activeGapCount", export.active_gaps().len(), export.active_gaps().len() == CAP);
    if export.0.get("history").exists() {
        count("historyCount", export.corrected_links().len(), export.corrected_links().len() == CAP);
    }
    expect(
        summary.get("correctedCount").int() == summary.get("historyCount").int(),
        summary.get("correctedCount"),
        "the same as historyCount",
    );
    let totals = [("byType", "evidenceType"), ("byVerificationState", "verificationState")].map(|(key, field)| {
        let claimed = summary.get(key);
        let mut tally: BTreeMap<&str, usize> = claimed.members().map(|(name, _)| (name, 0)).collect();
        export
            .active_links()
            .for_each(|link| *tally.entry(link.get(field).str().unwrap_or_default()).or_default() += 1);
        for (name, tally) in tally {
            let node = claimed.get(name);
            expect(
                fits(node, tally, listed == CAP) && node.int() != Some(0),
                node,
                &format!("a count of {tally}, as listed, and no zeros"),
            );
        }
        claimed.members().filter_map(|(_, count)| count.int()).fold(0, i64::saturating_add)
    });
    expect(listed < CAP || totals.first() == totals.last(), summary, "as many links by type as by state");
    let external = summary.get("hasExternalRepositoryEvidence");
    expect(external.bool() != Some(true) || listed > 0, external, "false, since there is no active link");
}

fn status(export: Export<'_>) -> Option<Finding> {
    let (claim, (derived, _)) = (export.0.get("completeness"), export.completeness());
    let (node, expected) = match derived {
        "not_applicable" if claim.get("updatedAt").exists() && claim.get("actor").exists() => return None,
        "not_applicable" => (claim, "`updatedAt` and `actor` beside not_applicable".into()),
        _ if !claim.get("status").is(derived) => {
            (claim.get("status"), format!("`{derived}`, which the links and gaps give"))
        }
        _ if claim.members().len() > 1 => (claim, "no key but `status`".into()),
        _ => return None,
    };
    Some(node.expected(Code::OrcyStatusMismatch, expected))
}
