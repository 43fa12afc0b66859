//! `sarif`: a scanner's results, by the rules of SARIF 2.1.0. The numbers in comments are sections of that standard.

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
    inspect: |input, _| inspect_json(input, inspect_log),
    ..super::file::KIND
};

fn inspect_log(log: Node<'_>) -> Result<Inspection, Invalid> {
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
        for list in [results, run.get("invocations")] {
            if list.is_set() && !(list.is_array() && list.items().all(Node::is_object)) {
                return Err(invalid(list, "a list of objects"));
            }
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
    let status = if runs.items().len() == 0 || !runs.items().all(has_finished) {
        Status::Blocked
    } else if errors > 0 {
        Status::Fail
    } else if warnings > 0 {
        Status::Warn
    } else {
        Status::Pass
    };
    let findings = errors + warnings + notes;
    let counts = vec![("findings", findings), ("errors", errors), ("warnings", warnings), ("suppressed", suppressed)];
    Ok(Inspection::of(status, counts))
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

fn parse_level(level: Node<'_>) -> Result<&str, Invalid> {
    match level.str() {
        Some(name @ ("none" | "note" | "warning" | "error")) => Ok(name),
        _ => Err(invalid(level, "none, note, warning or error")),
    }
}

fn item_at<'a>(list: Node<'a>, index: Node<'_>) -> Option<Node<'a>> {
    let item = list.item(usize::try_from(index.int()?).ok()?);
    item.exists().then_some(item)
}

/// A run's rules, with the levels that its invocations gave them.
struct Rules<'a> {
    tool: Node<'a>,
    /// The rules, by the offset of their tool component in the file and by their id or guid.
    named: HashMap<(usize, &'a str), Node<'a>>,
    /// The tool components, by their name or guid.
    components: HashMap<&'a str, Node<'a>>,
    /// The overridden levels, by the index of the invocation and the offset of the rule in the file.
    overrides: HashMap<(i64, usize), Node<'a>>,
    has_one_invocation: bool,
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
            has_one_invocation: invocations.len() == 1,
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
                if let Some(rule) = rules.find(descriptor, descriptor.get("index"), descriptor.get("id")) {
                    rules.overrides.insert((number, rule.offset()), change.at("configuration.level"));
                }
            }
        }
        Ok(rules)
    }

    /// 3.52: the rule that a reference means, by index, guid or id. An id may have one more part than the rule's.
    fn find(&self, reference: Node<'a>, index: Node<'a>, id: Node<'a>) -> Option<Node<'a>> {
        let component = self.find_component(reference.get("toolComponent"));
        if let Some(rule) = item_at(component.get("rules"), index) {
            return Some(rule);
        }
        let parent_id = id.str().and_then(|id| id.rsplit_once('/')).map(|(parent, _)| parent);
        let names = [reference.get("guid").str(), id.str(), parent_id];
        names.into_iter().flatten().find_map(|name| self.named.get(&(component.offset(), name)).copied())
    }

    /// The tool component that a reference means, by index, guid or name. The default is the driver.
    fn find_component(&self, reference: Node<'a>) -> Node<'a> {
        if let Some(extension) = item_at(self.tool.get("extensions"), reference.get("index")) {
            return extension;
        }
        for key in ["guid", "name"] {
            if let Some(name) = reference.get(key).str()
                && let Some(component) = self.components.get(name)
            {
                return *component;
            }
        }
        self.tool.get("driver")
    }

    /// 3.27.10: a result's own level comes first. Without one, a result that is not a failure has the level `none`,
    /// and a failure has the level of its rule, or else `warning`.
    fn level(&self, result: Node<'a>) -> Result<&'a str, Invalid> {
        const RESULT_KINDS: [&str; 6] = ["fail", "pass", "open", "informational", "notApplicable", "review"];
        let kind = result.get("kind");
        if !result.is_object() || (kind.is_set() && !RESULT_KINDS.iter().any(|known| kind.is(known))) {
            return Err(invalid(result, "a result of a kind that SARIF has"));
        }
        if result.get("level").is_set() {
            return parse_level(result.get("level"));
        }
        if kind.is_set() && !kind.is("fail") {
            return Ok("none");
        }
        match self.level_of_rule(result) {
            Some(level) => parse_level(level),
            None => Ok("warning"),
        }
    }

    /// The level that the result's invocation gave to its rule, or else the rule's default level.
    fn level_of_rule(&self, result: Node<'a>) -> Option<Node<'a>> {
        let reference = result.get("rule");
        let index = if result.get("ruleIndex").is_set() { result.get("ruleIndex") } else { reference.get("index") };
        let id = if result.get("ruleId").is_set() { result.get("ruleId") } else { reference.get("id") };
        let rule = self.find(reference, index, id)?;
        let invocation = result.at("provenance.invocationIndex").int().or(self.has_one_invocation.then_some(0));
        if let Some(invocation) = invocation
            && let Some(level) = self.overrides.get(&(invocation, rule.offset()))
            && level.is_set()
        {
            return Some(*level);
        }
        let level = rule.at("defaultConfiguration.level");
        level.is_set().then_some(level)
    }
}
