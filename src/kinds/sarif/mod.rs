//! `sarif`: a scanner's results, by the rules of SARIF 2.1.0. The numbers in comments are sections of that standard.

mod locations;
mod messages;
mod notifications;
mod packages;
mod rules;

use self::locations::Locations;
use self::messages::SecretRules;
use self::rules::{RULES, Rules};
use super::dialect::{Dialect, Syntax};
use super::findings::advisories::{Decoded, objects_if_any};
use super::findings::linter::{fingerprint, rating_of_level, rating_of_score};
use super::findings::{Collector, Found, Level, MAX_ALIASES};
use super::{Context, EvidenceKind, Invalid, Reader, invalid};
use crate::json::Node;
use crate::model::Inspection;
use crate::model::items::Rating;
use crate::util::time::Stamp;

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
        Stamp::parse(stated)
    });
    scan.created = Stamp::oldest(times);
    Ok(scan.into_inspection())
}

fn read_run(run: Node<'_>, scan: &mut Collector) -> Result<(), Invalid> {
    let (rules, locations) = (Rules::of(run, RULES)?, Locations::of(run));
    let results = objects_if_any(run.get("results"))?;
    notifications::read(run, scan)?;
    // 3.17.3: all but the last part of this id says what the run is for.
    let category =
        run.at("automationDetails.id").str().and_then(|id| id.rsplit_once('/')).map_or("", |(start, _)| start);
    scan.start_run(run.at("tool.driver.name").str().unwrap_or_default(), category);
    // All that these find is a leaked secret or a vulnerability, and their levels say nothing of it.
    let tool = run.at("tool.driver.name").str().unwrap_or_default();
    let is_high_unless_scored = ["gitleaks", "osv-scanner"].iter().any(|name| name.eq_ignore_ascii_case(tool));
    packages::add_targets(run, scan);
    let (keeps_messages, mut secret_rules) = (scan.keeps_messages, SecretRules::default());
    // 3.27.24: an absent result was in the baseline, and is gone.
    for result in results.filter(|result| !result.get("baselineState").is("absent")) {
        let rule = rules.rule_of(result);
        let level = rules.level(result, rule)?;
        if level == "none" && result.get("kind").str().is_some_and(|kind| kind != "fail") {
            continue;
        }
        let rating = score(result, rule)
            .unwrap_or_else(|| if is_high_unless_scored { Rating::High } else { rating_of_level(level) });
        let level = match level {
            "error" => Level::Error,
            "warning" => Level::Warning,
            _ => Level::Note,
        };
        let decoded = Decoded::new();
        scan.add_with_level(rating, level, is_suppressed(result), || {
            let ((path, region), message) = (locations.of_result(result), result.get("message"));
            let parts = [message.get("text"), message.get("id")].into_iter().chain(message.get("arguments").items());
            // OSV-Scanner lists the other ids of a vulnerability as the rule's earlier ids.
            let aliases = rule.into_iter().flat_map(|rule| rule.get("deprecatedIds").items());
            Found {
                rule: rule_id(result, rule),
                path: path.into(),
                line: region.and_then(|region| region.get("startLine").int()),
                end_line: region.and_then(|region| region.get("endLine").int()),
                message: parts.map(Node::str).collect(),
                whole_message: keeps_messages.then(|| messages::whole(message, rule)).flatten(),
                is_about_secret: keeps_messages && rule.is_some_and(|rule| secret_rules.has(rule)),
                tags: keeps_messages.then(|| result.at("properties.tags")),
                fingerprints: fingerprints(result),
                description: rule.and_then(description),
                help_uri: rule.and_then(|rule| rule.get("helpUri").str()),
                aliases: aliases.filter_map(Node::str).take(MAX_ALIASES).collect(),
                package: packages::of_result(run, result, rule, &decoded),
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

fn description(rule: Node<'_>) -> Option<&str> {
    let text = |key| rule.get(key).get("text").str().filter(|text| !text.is_empty());
    text("shortDescription").or_else(|| text("fullDescription"))
}

fn score(result: Node<'_>, rule: Option<Node<'_>>) -> Option<Rating> {
    [Some(result), rule].into_iter().flatten().find_map(|holder| rating_of_score(holder.get("properties")))
}

/// 3.27.17: partial fingerprints only identify a result together, so they count as one.
fn fingerprints(result: Node<'_>) -> Vec<Box<str>> {
    let pair = |(name, value)| fingerprint(name, value);
    let mut all: Vec<_> = result.get("fingerprints").members().filter_map(pair).collect();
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
    run.get("results").is_array() && !has_external_results
}

/// 3.35.3: a suppression that is under review or was rejected suppresses nothing. The first schema of 2.1.0 has
/// `state` for `status`.
fn is_suppressed(result: Node<'_>) -> bool {
    let mut suppressions = result.get("suppressions").items();
    let accepted = |suppression: Node<'_>| {
        let stated = ["status", "state"].map(|key| suppression.get(key));
        suppression.is_object() && stated.iter().all(|status| !status.is_set() || status.is("accepted"))
    };
    suppressions.len() > 0 && suppressions.all(accepted)
}
