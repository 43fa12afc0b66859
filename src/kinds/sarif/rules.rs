//! The rule that a result refers to, and the level that it has. A notification gets its level in the same way.

use std::collections::HashMap;

use crate::json::Node;
use crate::kinds::{Invalid, invalid};

fn parse_level(level: Node<'_>) -> Result<&str, Invalid> {
    match level.str() {
        Some(name @ ("none" | "note" | "warning" | "error")) => Ok(name),
        _ => Err(invalid(level, "none, note, warning or error")),
    }
}

pub fn item_at<'a>(list: Node<'a>, index: Node<'_>) -> Option<Node<'a>> {
    let item = list.item(usize::try_from(index.int()?).ok()?);
    item.exists().then_some(item)
}

/// The keys of one sort of descriptor: its list in a tool component, and its overrides in an invocation.
#[derive(Clone, Copy)]
pub struct Keys {
    list: &'static str,
    overrides: &'static str,
}

pub const RULES: Keys = Keys { list: "rules", overrides: "ruleConfigurationOverrides" };
pub const NOTIFICATIONS: Keys = Keys { list: "notifications", overrides: "notificationConfigurationOverrides" };

/// A run's rules, with the levels that its invocations gave them.
pub struct Rules<'a> {
    tool: Node<'a>,
    keys: Keys,
    /// The rules, by the offset of their tool component in the file and by their id or guid.
    named: HashMap<(usize, &'a str), Node<'a>>,
    /// The tool components, by their name or guid.
    components: HashMap<&'a str, Node<'a>>,
    /// The overridden levels, by the index of the invocation and the offset of the rule in the file.
    overrides: HashMap<(i64, usize), Node<'a>>,
    has_one_invocation: bool,
}

impl<'a> Rules<'a> {
    pub fn of(run: Node<'a>, keys: Keys) -> Result<Self, Invalid> {
        let (tool, invocations) = (run.get("tool"), run.get("invocations").items());
        if !tool.get("driver").is_object() {
            return Err(invalid(run, "a run with `tool.driver`"));
        }
        let mut rules = Self {
            tool,
            keys,
            named: HashMap::new(),
            components: HashMap::new(),
            overrides: HashMap::new(),
            has_one_invocation: invocations.len() == 1,
        };
        for component in tool.get("extensions").items().chain([tool.get("driver")]) {
            let names = |node: Node<'a>, key| [node.get(key).str(), node.get("guid").str()].into_iter().flatten();
            rules.components.extend(names(component, "name").map(|name| (name, component)));
            for rule in component.get(keys.list).items() {
                rules.named.extend(names(rule, "id").map(|name| ((component.offset(), name), rule)));
            }
        }
        for (invocation, number) in invocations.zip(0..) {
            for change in invocation.get(keys.overrides).items() {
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
        if let Some(rule) = item_at(component.get(self.keys.list), index) {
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
    pub fn level(&self, result: Node<'a>, rule: Option<Node<'a>>) -> Result<&'a str, Invalid> {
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
        let invocation = result.at("provenance.invocationIndex").int().or(self.has_one_invocation.then_some(0));
        self.inherited_level(rule, invocation)
    }

    /// 3.58.6: a notification's own level comes first, and then that of its descriptor.
    pub fn level_of_notification(&self, notification: Node<'a>, invocation: i64) -> Result<&'a str, Invalid> {
        if notification.get("level").is_set() {
            return parse_level(notification.get("level"));
        }
        let reference = notification.get("descriptor");
        self.inherited_level(self.find(reference, reference.get("index"), reference.get("id")), Some(invocation))
    }

    pub fn rule_of(&self, result: Node<'a>) -> Option<Node<'a>> {
        let reference = result.get("rule");
        let index = if result.get("ruleIndex").is_set() { result.get("ruleIndex") } else { reference.get("index") };
        let id = if result.get("ruleId").is_set() { result.get("ruleId") } else { reference.get("id") };
        self.find(reference, index, id)
    }

    /// The level that the invocation gave to a rule, or else the rule's default level, or else `warning`.
    fn inherited_level(&self, rule: Option<Node<'a>>, invocation: Option<i64>) -> Result<&'a str, Invalid> {
        let Some(rule) = rule else { return Ok("warning") };
        let overridden = invocation.and_then(|invocation| self.overrides.get(&(invocation, rule.offset())).copied());
        let level = overridden.filter(|level| level.is_set()).unwrap_or_else(|| rule.at("defaultConfiguration.level"));
        if level.is_set() { parse_level(level) } else { Ok("warning") }
    }
}
