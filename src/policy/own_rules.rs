//! The caller's own rules: `[[rule]]`.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::file::Reader;
use super::rules::ROWS;
use super::{Limit, Need, Rule};
use crate::expression::{Expression, Names};
use crate::facts::view::Each;
use crate::json::Node;
use crate::model::{Code, quote};
use crate::util::pattern::Pattern;
use crate::util::time::{self, Time};

#[derive(Debug)]
pub struct OwnRule {
    pub name: String,
    pub each: Each,
    /// It is present just if the rule is for each document.
    pub path: Option<Pattern>,
    pub filter: Option<Expression>,
    pub assertion: Expression,
    pub message: Option<String>,
    /// Before this moment it only warns.
    pub from: Option<Time>,
    pub min_judged: u64,
}

impl OwnRule {
    fn names(&self) -> impl Iterator<Item = &Names> {
        self.filter.iter().chain([&self.assertion]).map(Expression::names)
    }

    pub fn uses(&self, variable: &str) -> bool {
        self.names().any(|names| names.variables.contains(variable))
    }

    pub fn reads(&self, field: &str) -> bool {
        self.names().any(|names| names.fields.contains(field))
    }

    pub fn needs_baseline(&self) -> bool {
        self.reads("isNew") || self.uses("baseline")
    }

    pub fn needs_change(&self) -> bool {
        self.reads("isChanged")
    }
}

impl Reader<'_> {
    /// `holder` is the file, or one of its scopes. `taken` has the names of the rules of all files so far.
    pub(super) fn own_rules(&mut self, holder: Node<'_>, file: &str, taken: &mut BTreeSet<String>) -> Vec<Rule> {
        let rules = holder.get("rule").items().filter_map(|rule| self.own_rule(rule, taken));
        let listed = |own: OwnRule| {
            let needs = match (own.needs_baseline(), own.needs_change()) {
                (true, true) => Need::BaselineAndChange,
                (true, false) => Need::Baseline,
                (false, true) => Need::Change,
                (false, false) => Need::Reports,
            };
            let limit = Limit::Own(Arc::new(own));
            Rule { row: ROWS.len(), key: "rule", needs, limit, file: file.to_owned(), is_implied: false }
        };
        rules.map(listed).collect()
    }

    fn own_rule(&mut self, rule: Node<'_>, taken: &mut BTreeSet<String>) -> Option<OwnRule> {
        let name = self.read(rule.get("name"), |name| match taken.insert(name.to_owned()) {
            true => Ok(name.to_owned()),
            false => {
                Err(format!("the policy has another rule named {}, and no rule can take the place of one", quote(name)))
            }
        });
        let from = self.read(rule.get("from"), time::parse_typed);
        let each = if rule.get("each").exists() { Each::named(rule.get("each").str()?)? } else { Each::Once };
        if (each == Each::Document) != rule.get("path").exists() {
            let message = match each {
                Each::Document => "a rule on each document needs a `path`, as in `path = \"bench/*.json\"`",
                _ => "only a rule on each document has a `path`. Choose other items with `where`",
            };
            self.errors.push(rule.get("path").finding(Code::Schema, message));
        }
        let [filter, assertion] = ["where", "assert"].map(|key| {
            let compiled = Expression::compile(rule.get(key).str()?, each);
            for why in compiled.as_ref().err().into_iter().flatten() {
                let message =
                    format!("in `{key}` of the rule {}: {why}", quote(rule.get("name").str().unwrap_or_default()));
                self.errors.push(rule.get(key).finding(Code::Schema, message));
            }
            compiled.ok()
        });
        Some(OwnRule {
            name: name?,
            each,
            path: rule.get("path").str().map(Pattern::of_path),
            filter,
            assertion: assertion?,
            message: rule.get("message").str().map(str::to_owned),
            from,
            min_judged: rule.get("min-judged").int().map_or(0, i64::unsigned_abs),
        })
    }
}
