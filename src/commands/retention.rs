//! `evidence retention`: what is due for review, and what a reaper would remove. It only advises.

use std::path::Path;

use chrono::TimeDelta;
use serde_json::{Value, json};

use crate::formats::bundle::manifest::{Manifest, Version};
use crate::formats::bundle::rules::retention::{Advisory, review_days};
use crate::json::{Document, Quoting};
use crate::model::{Code, Finding, Outcome, Severity, Table};
use crate::pipeline::request::Request;
use crate::pipeline::{detect, discover};
use crate::read::paths;
use crate::source::{Kind, Root, SafePath, host};
use crate::util::text::count;
use crate::util::time::{self, Time};

/// A bundle of version 1.1.0 names no threshold of its own.
const USUAL_REVIEW_DAYS: i64 = 30;

pub struct CleanupLimits {
    pub max_age: Option<TimeDelta>,
    pub max_runs: Option<usize>,
    pub keep: Vec<String>,
}

struct Bundle {
    path: SafePath,
    retain_until: Option<Time>,
    advisory: (Advisory, i64),
    /// A retention that cannot be read may not have ended.
    protects: bool,
}

struct Run {
    name: String,
    usage: host::Usage,
    due: bool,
    reason: &'static str,
}

pub fn advise(folder: &Path, root: &Root, reaper: &CleanupLimits, request: &Request) -> Outcome {
    let request = Request { kind: Some("bundle".into()), ..request.clone() };
    let mut outcome = Outcome::default();
    let bundles: Vec<_> = discover::beneath(root, Some(folder), &request)
        .iter()
        .map(|found| bundle(folder, root, found, &request, &mut outcome.findings))
        .collect();
    let runs = runs(folder, root, &bundles, reaper, request.now);
    let due = || runs.iter().filter(|run| run.due);
    let (freed, to_review) = (
        due().map(|run| run.usage.bytes).sum::<u64>(),
        bundles.iter().filter(|bundle| bundle.advisory.0 != Advisory::Retained).count(),
    );
    outcome.headline = Some(format!(
        "{to_review} of {} to review; {} of {} due, which would free {freed} bytes",
        count(bundles.len(), "bundle"),
        due().count(),
        count(runs.len(), "run")
    ));
    outcome.not_checked.push("the bundles themselves: their dates were read, not verified. Nothing was deleted".into());

    let unknown = reaper.keep.iter().filter(|kept| runs.iter().all(|run| run.name != kept.trim_end_matches('/')));
    outcome
        .not_checked
        .extend(unknown.map(|name| format!("--keep {}: there is no such run", crate::model::quote(name))));

    let described = |bundle: &Bundle| {
        let (retain_until, days) =
            (bundle.retain_until.map(time::format), bundle.retain_until.map(|_| bundle.advisory.1));
        json!({"path": bundle.path.to_string(), "status": bundle.advisory.0.name(), "retainUntil": retain_until, "daysUntilExpiry": days})
    };
    let bundles: Vec<_> = bundles.iter().map(described).collect();
    let runs: Vec<_> = runs
        .iter()
        .map(|run| json!({"path": run.name, "due": run.due, "reason": run.reason, "bytes": run.usage.bytes}))
        .collect();
    for (key, title, header, items) in [
        ("bundles", "Bundles", &["path", "status", "until", "days left"], bundles),
        ("runs", "Runs, oldest first", &["path", "due", "reason", "bytes"], runs),
    ] {
        let cell = |value: &Value| value.as_str().map_or_else(|| value.to_string().replace("null", "-"), str::to_owned);
        let rows = items.iter().filter_map(Value::as_object).map(|item| item.values().map(cell).collect()).collect();
        outcome.tables.push(Table { title, header, rows });
        outcome.detail(key, items);
    }
    outcome.detail("bytesFreed", freed);
    outcome
}

fn bundle(
    folder: &Path,
    root: &Root,
    found: &discover::Discovered,
    request: &Request,
    findings: &mut Vec<Finding>,
) -> Bundle {
    let path = found.path();
    let read = || {
        let archive = || {
            crate::pipeline::open(&folder.join(path.as_str()), request)
                .map_err(|refusal| refusal.findings.into_iter().next().map(Box::new))
        };
        let target = if found.is_archive { archive()? } else { found.target(root) };
        let manifest =
            detect::manifest(&target, request).map_err(|findings| findings.into_iter().next().map(Box::new))?.1;
        let name = found.folder.join(&manifest).to_string();
        let bytes = target.root.read(&manifest).map_err(|fault| Box::new(paths::MANIFEST.refuse(&name, &fault)))?;
        Ok::<_, Option<Box<Finding>>>(Document::parse(&name, bytes, Quoting::Masked, Code::BundleJsonInvalid)?)
    };
    let document =
        read().map_err(|finding| findings.extend(finding.map(|finding| finding.severity(Severity::Warning)))).ok();
    let manifest = document.as_ref().map(|document| Manifest::new(document.root()));
    let retain_until = manifest.and_then(|manifest| manifest.retention?.get("retainUntil").time());
    let advisory = Advisory::at(
        Some(request.now),
        retain_until,
        manifest.as_ref().and_then(review_days).filter(|days| *days > 0).or(Some(USUAL_REVIEW_DAYS)),
    );
    let declares_none = manifest.is_some_and(|manifest| manifest.version == Version::V1_0);
    Bundle { path, retain_until, advisory, protects: advisory.0 != Advisory::Expired && !declares_none }
}

/// The direct subfolders, oldest first. One that is exempt does not count towards `--max-runs`.
fn runs(folder: &Path, root: &Root, bundles: &[Bundle], reaper: &CleanupLimits, now: Time) -> Vec<Run> {
    // The folders of a bundle are not runs.
    if bundles.iter().any(|bundle| bundle.path.is_root()) {
        return Vec::new();
    }
    let protected: std::collections::HashSet<_> = bundles
        .iter()
        .filter(|bundle| bundle.protects)
        .filter_map(|bundle| bundle.path.as_str().split('/').next())
        .collect();
    let folders = root
        .list(&SafePath::root())
        .unwrap_or_default()
        .into_iter()
        .filter(|member| member.kind == Kind::Folder && member.exact && member.name != ".git");
    let judged = folders.map(|member| {
        let usage = host::Usage::of(&folder.join(&member.name));
        let (due, reason) = match usage.modified {
            _ if reaper.keep.iter().any(|kept| kept.trim_end_matches('/') == member.name) => (false, "kept"),
            _ if protected.contains(member.name.as_str()) => (false, "retained-bundle"),
            None => (false, "unreadable"),
            Some(_) if usage.is_empty => (true, "empty"),
            Some(modified) if reaper.max_age.is_some_and(|most| now - modified > most) => (true, "max-age"),
            Some(_) => (false, WITHIN),
        };
        Run { name: member.name, usage, due, reason }
    });
    let mut runs: Vec<_> = judged.collect();
    runs.sort_by_key(|run| run.usage.modified);
    let surplus = runs.iter_mut().rev().filter(|run| run.reason == WITHIN).skip(reaper.max_runs.unwrap_or(usize::MAX));
    surplus.for_each(|run| (run.due, run.reason) = (true, "max-runs"));
    runs
}

const WITHIN: &str = "within-limits";
