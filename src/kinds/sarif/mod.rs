//! `sarif`: a scanner's results, by the rules of SARIF 2.1.0. The numbers in comments are sections of that standard.

mod locations;
mod rules;

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use self::locations::Locations;
use self::rules::Rules;
use super::dialect::{Dialect, Syntax};
use super::{Context, EvidenceKind, Invalid, Reader, invalid};
use crate::json::Node;
use crate::model::Inspection;
use crate::model::items::{ITEM_OVERHEAD, Items, NAMED_ITEMS, ParsedReport, Rating, Scan, ScanResult};
use crate::util::{limits, time};

pub const KIND: EvidenceKind = EvidenceKind {
    name: "sarif",
    suggested_by: |name, _| name.ends_with(".sarif") || name.ends_with(".sarif.json"),
    reader: Reader::Dialects(&[DIALECT]),
    ..super::file::KIND
};

const DIALECT: Dialect = Dialect {
    name: "sarif",
    title: "SARIF",
    syntax: Syntax::Json {
        markers: &[
            &["$schema=sarif-2"],
            &["$schema=sarif-schema-2"],
            &["runs.tool.driver"],
            &["runs.results.ruleId"],
            &["runs", "version=2.1.0"],
        ],
        read,
    },
};

/// The name of a rule or a tool is copied or hashed for each of its results, so its length must be bounded.
const MAX_NAME_BYTES: usize = 1024;
/// A waiver is tried on each alias of each result.
const MAX_ALIASES: usize = 32;

fn read(log: Node<'_>, context: &Context<'_>) -> Result<Inspection, Invalid> {
    let runs = log.get("runs");
    if !log.get("version").is("2.1.0") {
        return Err(invalid(log.get("version"), "the SARIF version 2.1.0"));
    }
    if !runs.is_array() && !runs.is_null() {
        return Err(invalid(runs, "a list of runs"));
    }
    let mut scan = Scan { is_finished: runs.items().len() > 0 && runs.items().all(has_finished), ..Scan::default() };
    for run in runs.items() {
        read_run(run, context, &mut scan)?;
    }
    let invocations = runs.items().flat_map(|run| run.get("invocations").items());
    let times = invocations.filter_map(|invocation| {
        let stated = invocation.get("endTimeUtc").str().or(invocation.get("startTimeUtc").str())?;
        time::parse_typed(stated).ok()
    });
    Ok(Inspection::of_report(ParsedReport::of(Items::Findings(scan), times.min())))
}

fn read_run(run: Node<'_>, context: &Context<'_>, scan: &mut Scan) -> Result<(), Invalid> {
    let (rules, results, locations) = (Rules::of(run)?, run.get("results"), Locations::of(run));
    for list in [results, run.get("invocations")] {
        if list.is_set() && !(list.is_array() && list.items().all(Node::is_object)) {
            return Err(invalid(list, "a list of objects"));
        }
    }
    let tool: Arc<str> = cut(run.at("tool.driver.name").str().unwrap_or_default()).into();
    // 3.17.3: all but the last part of this id says what the run is for.
    let category =
        run.at("automationDetails.id").str().and_then(|id| id.rsplit_once('/')).map_or("", |(start, _)| start);
    scan.tools.push((Arc::clone(&tool), cut(category).to_owned()));
    let mut aliases_by_rule = HashMap::new();
    // 3.27.24: an absent result was in the baseline, and is gone.
    for result in results.items().filter(|result| !result.get("baselineState").is("absent")) {
        let rule = rules.rule_of(result);
        let level = rules.level(result, rule)?;
        if level == "none" && result.get("kind").str().is_some_and(|kind| kind != "fail") {
            continue;
        }
        let (rating, is_suppressed) = (rating(result, rule, level), is_suppressed(result));
        scan.totals.add(rating, is_suppressed);
        match level {
            "error" if !is_suppressed => scan.errors += 1,
            "warning" if !is_suppressed => scan.warnings += 1,
            _ => {}
        }
        let is_failing = !is_suppressed && (level == "error" || rating >= Rating::High);
        let has_room = context.keeps_items && limits::ITEM_BYTES.check(scan.item_bytes).is_ok();
        if has_room || (is_failing && scan.results.len() < NAMED_ITEMS) {
            let (path, line) = locations.of_result(result);
            scan.item_bytes +=
                (size_of::<ScanResult>() + ITEM_OVERHEAD + path.len() + rule_id(result, rule).len()) as u64;
            let aliases = aliases_by_rule.entry(rule.map(Node::offset)).or_insert_with(|| aliases(rule));
            scan.results.push(ScanResult {
                tool: Arc::clone(&tool),
                rule: rule_id(result, rule).into(),
                path: path.into(),
                line,
                rating,
                is_suppressed,
                is_failing,
                is_warning: level == "warning",
                fingerprints: fingerprints(result),
                message_hash: message_hash(result.get("message")),
                aliases: Arc::clone(aliases),
            });
        }
    }
    Ok(())
}

fn rule_id<'a>(result: Node<'a>, rule: Option<Node<'a>>) -> &'a str {
    let id = result.get("ruleId").str().or(result.at("rule.id").str()).or(rule.and_then(|rule| rule.get("id").str()));
    cut(id.unwrap_or_default())
}

fn cut(name: &str) -> &str {
    name.get(..name.floor_char_boundary(MAX_NAME_BYTES)).unwrap_or(name)
}

/// `security-severity` is GitHub's property for a CVSS score. There, as here, a score of 0 means that there is none.
fn rating(result: Node<'_>, rule: Option<Node<'_>>, level: &str) -> Rating {
    for holder in [Some(result), rule].into_iter().flatten() {
        let stated = holder.get("properties").get("security-severity");
        let word = stated.str().map(str::trim);
        match stated.float().or(word.and_then(|text| text.parse().ok())) {
            Some(9.0..) => return Rating::Critical,
            Some(7.0..) => return Rating::High,
            Some(4.0..) => return Rating::Medium,
            Some(score) if score > 0.0 => return Rating::Low,
            _ => {}
        }
        // Semgrep's rules may give the word in place of a score.
        if let Some(word) = word
            && let Some(rating) =
                Rating::WORST_FIRST.into_iter().find(|rating| rating.name().eq_ignore_ascii_case(word))
        {
            return rating;
        }
    }
    match level {
        "error" => Rating::High,
        "warning" => Rating::Medium,
        _ => Rating::Low,
    }
}

/// 3.27.17: partial fingerprints only identify a result together, so they count as one.
fn fingerprints(result: Node<'_>) -> Vec<Box<str>> {
    let pair = |(name, value): (&str, Node<'_>)| {
        // Semgrep writes these words for every result, unless its user has an account.
        let value = value.str().filter(|value| !value.is_empty() && *value != "requires login")?;
        Some([name, value].join("\0"))
    };
    let mut all: Vec<Box<str>> = result.get("fingerprints").members().filter_map(pair).map(Box::from).collect();
    let mut partial: Vec<_> = result.get("partialFingerprints").members().filter_map(pair).collect();
    if !partial.is_empty() {
        partial.sort_unstable();
        all.push(partial.join("\0").into());
    }
    all
}

fn message_hash(message: Node<'_>) -> u64 {
    let mut hasher = DefaultHasher::new();
    for part in [message.get("text"), message.get("id")].into_iter().chain(message.get("arguments").items()) {
        part.str().hash(&mut hasher);
    }
    hasher.finish()
}

/// OSV-Scanner lists the other ids of a vulnerability as the rule's earlier ids.
fn aliases(rule: Option<Node<'_>>) -> Arc<[String]> {
    rule.into_iter()
        .flat_map(|rule| rule.get("deprecatedIds").items())
        .filter_map(Node::str)
        .take(MAX_ALIASES)
        .map(str::to_owned)
        .collect()
}

/// 3.14.23: a run without `results` is one in which the tool did not get as far as the analysis.
fn has_finished(run: Node<'_>) -> bool {
    let has_external_results = run.at("externalPropertyFileReferences.results").items().len() > 0;
    run.get("results").is_array() && !has_external_results && run.get("invocations").items().all(has_succeeded)
}

/// 3.20.21: a notification of the level `error` means that the run failed.
fn has_succeeded(invocation: Node<'_>) -> bool {
    for key in ["toolExecutionNotifications", "toolConfigurationNotifications"] {
        if invocation.get(key).items().any(|notification| notification.get("level").is("error")) {
            return false;
        }
    }
    let flag = invocation.get("executionSuccessful");
    !flag.exists() || flag.bool() == Some(true)
}

/// 3.35.3: a suppression that is under review or was rejected suppresses nothing.
fn is_suppressed(result: Node<'_>) -> bool {
    let mut suppressions = result.get("suppressions").items();
    let accepted = |suppression: Node<'_>| {
        suppression.is_object() && (!suppression.get("status").is_set() || suppression.get("status").is("accepted"))
    };
    suppressions.len() > 0 && suppressions.all(accepted)
}
