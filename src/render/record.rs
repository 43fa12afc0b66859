//! The wording of the record of a run on downloads, which all outputs for people share.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::review;
use crate::model::artifact::{Artifact, Blame, Image, Link};
use crate::model::items::{Rating, ScanTotals};
use crate::model::{Finding, Report};
use crate::util::text::count;
use crate::util::time;

/// A row spells out this many errors. Its codes are always all there.
const MAX_REASONS: usize = 10;

/// When the run was made, by what and under which terms, as label and text.
pub fn terms(report: &Report) -> Vec<(&'static str, String)> {
    let input = |key: &str| report.inputs.get(key).and_then(Value::as_str);
    // A reader must be able to tell the day of the run from one that the caller chose.
    let chosen = if input("now").is_some() { ", as given with --now" } else { "" };
    let (policy, applied) = (input("policySha256"), input("appliedPolicySha256"));
    let all = [
        ("files", Some(counts(report))),
        ("as of", input("moment").map(|moment| format!("{moment}{chosen}"))),
        ("program", input("version").map(|version| format!("evidence-bundle {version}"))),
        ("policy", Some(policy.map_or("none".into(), |sha256| format!("sha256:{sha256}")))),
        ("as flags relaxed it", applied.filter(|_| applied != policy).map(|sha256| format!("sha256:{sha256}"))),
        ("trusted root", input("trustedRootSha256").map(|sha256| format!("sha256:{sha256}"))),
    ];
    all.into_iter().filter_map(|(label, text)| Some((label, text?))).collect()
}

/// `37 admitted, 13 refused, 2 exempt`.
pub fn counts(report: &Report) -> String {
    let others = &report.passed_over;
    let mut text = format!("{} admitted, {} refused", report.admitted().count(), report.refused().count());
    for (amount, what) in
        [(others.exempt.len(), "exempt"), (others.ignored.len(), "ignored"), (others.left_out, "left out by --scope")]
    {
        if amount > 0 {
            text += &format!(", {amount} {what}");
        }
    }
    text
}

pub fn result(artifact: &Artifact) -> &'static str {
    if artifact.ok() { "admitted" } else { "refused" }
}

pub fn codes(artifact: &Artifact) -> String {
    Vec::from_iter(artifact.codes.iter().copied()).join(", ")
}

/// Paths that are masked look alike, so an error only counts here if the row has its code.
pub fn reasons<'a>(artifact: &Artifact, blame: &Blame<'a>) -> impl Iterator<Item = &'a Finding> {
    let is_own = |finding: &&Finding| finding.is_error() && artifact.codes.contains(finding.code.name());
    blame.of(artifact).filter(is_own).take(MAX_REASONS)
}

/// The codes of its warnings. An error that was waived is among them.
pub fn warnings(artifact: &Artifact, blame: &Blame<'_>) -> Option<String> {
    let warnings = blame.of(artifact).filter(|finding| !finding.is_error());
    let codes: BTreeSet<_> = warnings.map(|finding| finding.code.name()).collect();
    (!codes.is_empty()).then(|| Vec::from_iter(codes).join(", "))
}

/// `sha256:HEX for linux/amd64, signed as registry.example.org/app`.
pub fn image(Image { digest, platforms, reference }: &Image) -> String {
    let platforms = if platforms.is_empty() { String::new() } else { format!(" for {}", platforms.join(", ")) };
    let reference = reference.as_ref().map(|name| format!(", signed as {name}")).unwrap_or_default();
    format!("{digest}{platforms}{reference}")
}

/// What stands in the place of a signer, for a file that has none.
pub fn without_signer(artifact: &Artifact) -> Option<&'static str> {
    if artifact.chain.iter().any(|link| link.signer.is_some()) {
        None
    } else if artifact.has_only_expired {
        Some("a trusted key that is not valid now")
    } else if artifact.chain.is_empty() {
        Some("not established")
    } else {
        Some("nobody: only a digest was compared")
    }
}

pub fn signed_at(link: &Link) -> Option<String> {
    link.signer.as_ref()?.signed_at.map(time::format)
}

/// The steps from a file to one signer, and what a build's certificate says, as label and text.
pub fn steps(link: &Link) -> Vec<(&'static str, &str)> {
    let lists = link.list.iter().chain(&link.pinned_by).map(|list| ("list", list.as_str()));
    let mut all = vec![(if link.is_attestation() { "attestation" } else { "signature" }, &link.signature)];
    if let Some(signer) = &link.signer {
        all.extend([("repository", &signer.repository), ("ref", &signer.git_ref), ("commit", &signer.commit)]);
    }
    lists.chain(all.into_iter().filter_map(|(label, text)| Some((label, text.as_deref()?)))).collect()
}

/// The totals of what is attested about one file, and what its gates made of that, as label and text.
pub fn judged(artifact: &Artifact) -> Vec<(&'static str, String)> {
    let mut all = review::totals(&artifact.overview);
    let (met, breached): (Vec<_>, Vec<_>) = artifact.gates.iter().partition(|gate| gate.ok);
    if !met.is_empty() {
        all.push(("met", count(met.len(), "gate")));
    }
    all.extend(breached.into_iter().map(|gate| ("breached", gate.rule.clone())));
    all
}

/// Each type of attestation once. Among several files, it says how many have it.
pub fn attested_types(report: &Report) -> Vec<String> {
    let mut files = BTreeMap::new();
    for name in report.artifacts.iter().flat_map(|artifact| &artifact.attested) {
        *files.entry(name).or_insert(0) += 1;
    }
    let line = |(name, files): (&String, usize)| match report.artifacts.len() {
        1 => name.clone(),
        _ => format!("{name}, about {}", count(files, "file")),
    };
    files.into_iter().map(line).collect()
}

/// Among several files, those whose attested scans have found something, the worst first.
pub fn worst_scans(report: &Report) -> Vec<String> {
    if report.artifacts.len() < 2 {
        return Vec::new();
    }
    let rated = |totals: ScanTotals| Rating::WORST_FIRST.map(|rating| totals.of(rating));
    let scanned =
        report.artifacts.iter().filter_map(|artifact| Some((&artifact.path, artifact.overview.findings.now?)));
    let mut all: Vec<_> = scanned.filter(|(_, totals)| rated(*totals).iter().any(|amount| *amount > 0)).collect();
    all.sort_by_key(|(_, totals)| Reverse(rated(*totals)));
    all.into_iter().map(|(path, totals)| format!("{path}: {}", review::findings(totals))).collect()
}
