//! `sarif`: a scanner's results, by the rules of SARIF 2.1.0. The numbers in comments are sections of that standard.

mod locations;
mod rules;

use self::locations::Locations;
use self::rules::Rules;
use super::dialect::{Dialect, Syntax};
use super::findings::{Collector, Found, Level, MAX_ALIASES};
use super::{Context, EvidenceKind, Invalid, Reader, invalid};
use crate::json::Node;
use crate::model::Inspection;
use crate::model::items::Rating;
use crate::util::time;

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

fn read(log: Node<'_>, context: &Context<'_>) -> Result<Inspection, Invalid> {
    let runs = log.get("runs");
    if !log.get("version").is("2.1.0") {
        return Err(invalid(log.get("version"), "the SARIF version 2.1.0"));
    }
    if !runs.is_array() && !runs.is_null() {
        return Err(invalid(runs, "a list of runs"));
    }
    let mut scan = Collector::new(context);
    scan.scan.is_finished = runs.items().len() > 0 && runs.items().all(has_finished);
    for run in runs.items() {
        read_run(run, &mut scan)?;
    }
    let invocations = runs.items().flat_map(|run| run.get("invocations").items());
    let times = invocations.filter_map(|invocation| {
        let stated = invocation.get("endTimeUtc").str().or(invocation.get("startTimeUtc").str())?;
        time::parse_typed(stated).ok()
    });
    scan.created = times.min();
    Ok(scan.into_inspection())
}

fn read_run(run: Node<'_>, scan: &mut Collector) -> Result<(), Invalid> {
    let (rules, results, locations) = (Rules::of(run)?, run.get("results"), Locations::of(run));
    for list in [results, run.get("invocations")] {
        if list.is_set() && !(list.is_array() && list.items().all(Node::is_object)) {
            return Err(invalid(list, "a list of objects"));
        }
    }
    // 3.17.3: all but the last part of this id says what the run is for.
    let category =
        run.at("automationDetails.id").str().and_then(|id| id.rsplit_once('/')).map_or("", |(start, _)| start);
    scan.start_run(run.at("tool.driver.name").str().unwrap_or_default(), category);
    // 3.27.24: an absent result was in the baseline, and is gone.
    for result in results.items().filter(|result| !result.get("baselineState").is("absent")) {
        let rule = rules.rule_of(result);
        let level = rules.level(result, rule)?;
        if level == "none" && result.get("kind").str().is_some_and(|kind| kind != "fail") {
            continue;
        }
        let rating = rating(result, rule, level);
        let level = match level {
            "error" => Level::Error,
            "warning" => Level::Warning,
            _ => Level::Note,
        };
        scan.add_with_level(rating, level, is_suppressed(result), || {
            let ((path, line), message) = (locations.of_result(result), result.get("message"));
            let parts = [message.get("text"), message.get("id")].into_iter().chain(message.get("arguments").items());
            // OSV-Scanner lists the other ids of a vulnerability as the rule's earlier ids.
            let aliases = rule.into_iter().flat_map(|rule| rule.get("deprecatedIds").items());
            Found {
                rule: rule_id(result, rule),
                path: path.into(),
                line: line.map(i64::from),
                message: parts.map(Node::str).collect(),
                fingerprints: fingerprints(result),
                aliases: aliases.filter_map(Node::str).take(MAX_ALIASES).collect(),
                ..Found::default()
            }
        });
    }
    Ok(())
}

fn rule_id<'a>(result: Node<'a>, rule: Option<Node<'a>>) -> &'a str {
    let id = result.get("ruleId").str().or(result.at("rule.id").str()).or(rule.and_then(|rule| rule.get("id").str()));
    id.unwrap_or_default()
}

/// `security-severity` is GitHub's property for a CVSS score. There, as here, a score of 0 means that there is none.
fn rating(result: Node<'_>, rule: Option<Node<'_>>, level: &str) -> Rating {
    for holder in [Some(result), rule].into_iter().flatten() {
        let stated = holder.get("properties").get("security-severity");
        let word = stated.str().map(str::trim);
        // Semgrep's rules may give the word in place of a score.
        let by_word = || {
            Rating::WORST_FIRST
                .into_iter()
                .find(|rating| word.is_some_and(|word| rating.name().eq_ignore_ascii_case(word)))
        };
        if let Some(rating) =
            stated.float().or(word.and_then(|text| text.parse().ok())).and_then(Rating::of_score).or_else(by_word)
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
