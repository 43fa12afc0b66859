//! `sarif`: a scanner's results, by the rules of SARIF 2.1.0. The numbers are its sections.

use std::collections::HashMap;

use super::{EvidenceKind, Invalid, inspect_json, invalid};
use crate::json::Node;
use crate::model::{Inspection, Status};

pub const KIND: EvidenceKind = EvidenceKind {
    name: "sarif",

    markers: &[
        &["$schema=sarif-2"],
        &["$schema=sarif-schema-2"],
        &["runs.tool.driver"],
        &["runs.results.ruleId"],
        &["runs", "version=2.1.0"],
    ],
    suggested_by: |name, _| name.ends_with(".sarif") || name.ends_with(".sarif.json"),
    must_be_declared: true,
    inspect: |input, _| inspect_json(input, judge),
    ..super::file::KIND
};

fn judge(log: Node<'_>) -> Result<Inspection, Invalid> {
    let runs = log.get("runs");
    if !log.get("version").is("2.1.0") {
        return Err(invalid(log.get("version"), "the SARIF version 2.1.0"));
    }
    if !runs.is_array() && !runs.is_null() {
        return Err(invalid(runs, "a list of runs"));
    }
    let (mut errors, mut warnings, mut notes, mut suppressed) = (0, 0, 0, 0);
    for run in runs.items() {
        let (rules, results) = (Rules::of(run)?, run.get("results"));
        let is_list = |node: &Node<'_>| !node.is_set() || (node.is_array() && node.items().all(Node::is_object));
        if let Some(other) = [results, run.get("invocations")].into_iter().find(|node| !is_list(node)) {
            return Err(invalid(other, "a list of objects"));
        }
        // 3.27.24: an absent result was in the baseline, and is gone.
        for result in results.items().filter(|result| !result.get("baselineState").is("absent")) {
            match rules.level(result)? {
                "none" if result.get("kind").str().is_some_and(|kind| kind != "fail") => {}
                _ if is_suppressed(result) => suppressed += 1,
                "error" => errors += 1,
                "warning" => warnings += 1,
                _ => notes += 1,
            }
        }
    }
    let status = match (errors, warnings) {
        _ if runs.items().len() == 0 || !runs.items().all(finished) => Status::Blocked,
        (1.., _) => Status::Fail,
        (_, 1..) => Status::Warn,
        _ => Status::Pass,
    };
    Ok(Inspection::of(
        status,
        vec![
            ("findings", errors + warnings + notes),
            ("errors", errors),
            ("warnings", warnings),
            ("suppressed", suppressed),
        ],
    ))
}

/// 3.14.23: without `results` the tool did not get to analyse. 3.20.21: a notification of level error means that the run failed.
fn finished(run: Node<'_>) -> bool {
    let succeeded = |invocation: Node<'_>| {
        let mut notifications = ["toolExecutionNotifications", "toolConfigurationNotifications"]
            .into_iter()
            .flat_map(|key| invocation.get(key).items());
        let flag = invocation.get("executionSuccessful");
        (!flag.exists() || flag.bool() == Some(true))
            && !notifications.any(|notification| notification.get("level").is("error"))
    };
    let results_elsewhere = run.at("externalPropertyFileReferences.results").items().len() > 0;
    run.get("results").is_array() && !results_elsewhere && run.get("invocations").items().all(succeeded)
}

/// 3.35.3: a suppression that is under review or was rejected suppresses nothing.
fn is_suppressed(result: Node<'_>) -> bool {
    let mut suppressions = result.get("suppressions").items();
    let accepted = |suppression: Node<'_>| {
        suppression.is_object() && (!suppression.get("status").is_set() || suppression.get("status").is("accepted"))
    };
    suppressions.len() > 0 && suppressions.all(accepted)
}

/// A run's rules, with the levels that its invocations gave them.
struct Rules<'a> {
    tool: Node<'a>,
    /// By the place of the tool component, and the rule's id or guid.
    named: HashMap<(usize, &'a str), Node<'a>>,
    /// By name or guid.
    components: HashMap<&'a str, Node<'a>>,
    /// By the invocation's number and the rule's place.
    overrides: HashMap<(i64, usize), Node<'a>>,
    only_invocation: bool,
}

impl<'a> Rules<'a> {
    fn of(run: Node<'a>) -> Result<Self, Invalid> {
        let (tool, invocations) = (run.get("tool"), run.get("invocations").items());
        if !tool.get("driver").is_object() {
            return Err(invalid(run, "a run with `tool.driver`"));
        }
        let mut rules = Self {
            tool,
            named: HashMap::new(),
            components: HashMap::new(),
            overrides: HashMap::new(),
            only_invocation: invocations.len() == 1,
        };
        for component in tool.get("extensions").items().chain([tool.get("driver")]) {
            let names = |node: Node<'a>, key| [node.get(key).str(), node.get("guid").str()].into_iter().flatten();
            rules.components.extend(names(component, "name").map(|name| (name, component)));
            for rule in component.get("rules").items() {
                rules.named.extend(names(rule, "id").map(|name| ((component.offset(), name), rule)));
            }
        }
        for (invocation, number) in invocations.zip(0..) {
            for change in invocation.get("ruleConfigurationOverrides").items() {
                let descriptor = change.get("descriptor");
                let rule = rules.find(descriptor, descriptor.get("index"), descriptor.get("id"));
                rules.overrides.extend(rule.map(|rule| ((number, rule.offset()), change.at("configuration.level"))));
            }
        }
        Ok(rules)
    }

    /// 3.52: the rule that a reference means, by index, guid or id. An id may have one more part than the rule's.
    fn find(&self, reference: Node<'a>, index: Node<'a>, id: Node<'a>) -> Option<Node<'a>> {
        let nth = |list: Node<'a>, index: Node<'a>| {
            Some(list.item(index.int()?.try_into().ok()?)).filter(|item| item.exists())
        };
        let wanted = reference.get("toolComponent");
        let by_name =
            || ["guid", "name"].into_iter().find_map(|key| self.components.get(wanted.get(key).str()?).copied());
        let component =
            nth(self.tool.get("extensions"), wanted.get("index")).or_else(by_name).unwrap_or(self.tool.get("driver"));
        let mut names = [reference.get("guid").str(), id.str(), id.str().and_then(|id| Some(id.rsplit_once('/')?.0))]
            .into_iter()
            .flatten();
        nth(component.get("rules"), index)
            .or_else(|| names.find_map(|name| self.named.get(&(component.offset(), name)).copied()))
    }

    /// 3.27.10: the result's own level; else none, unless its kind is fail; else the rule's; else warning.
    fn level(&self, result: Node<'a>) -> Result<&'a str, Invalid> {
        let (kind, reference) = (result.get("kind"), result.get("rule"));
        if !result.is_object()
            || (kind.is_set()
                && !["fail", "pass", "open", "informational", "notApplicable", "review"]
                    .iter()
                    .any(|known| kind.is(known)))
        {
            return Err(invalid(result, "a result of a kind that SARIF has"));
        }
        let either =
            |own: &str, key: &str| Some(result.get(own)).filter(|node| node.is_set()).unwrap_or(reference.get(key));
        let rule = self.find(reference, either("ruleIndex", "index"), either("ruleId", "id"));
        let invocation = result.at("provenance.invocationIndex").int().or(self.only_invocation.then_some(0));
        let overridden =
            rule.zip(invocation).and_then(|(rule, number)| self.overrides.get(&(number, rule.offset())).copied());
        let failed = !kind.is_set() || kind.is("fail");
        let inherited = [overridden, rule.map(|rule| rule.at("defaultConfiguration.level"))]
            .into_iter()
            .flatten()
            .filter(|_| failed);
        match [result.get("level")].into_iter().chain(inherited).find(|level| level.is_set()) {
            None => Ok(if failed { "warning" } else { "none" }),
            Some(level) => level
                .str()
                .filter(|name| ["none", "note", "warning", "error"].contains(name))
                .ok_or_else(|| invalid(level, "none, note, warning or error")),
        }
    }
}
