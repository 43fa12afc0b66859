//! A scope is a policy for some of the files: the gates at the top, and its own tables.

use super::file::Reader;
use super::{Policy, Rule};
use crate::json::Node;
use crate::model::{Code, quote};
use crate::source::folders_above;
use crate::util::limits;
use crate::util::pattern::Pattern;
use crate::util::pattern_index::PatternIndex;

#[derive(Clone, Debug)]
pub struct Scope {
    pub name: String,
    /// Where the relative paths of its reports begin in the repository. It is empty for the top.
    pub root: Option<String>,
    /// How many must have signed each of its downloads.
    pub signers: Option<usize>,
    /// Only its rules, and how it reads reports, count.
    pub policy: Policy,
}

#[derive(Clone, Debug, Default)]
pub struct Scopes {
    pub all: Vec<Scope>,
    paths: PatternIndex,
}

impl Scopes {
    /// The number of the first scope that names this path, or a folder above it. The remaining files have the number after the
    /// last scope's.
    pub fn number_of(&self, path: &str) -> usize {
        if self.all.is_empty() {
            return 0;
        }
        folders_above(path).chain([path]).flat_map(|path| self.paths.matching(path)).min().unwrap_or(self.all.len())
    }

    /// The same number as waivers and findings have it, where the remainder has none.
    pub fn waiver_number(&self, number: usize) -> Option<u16> {
        u16::try_from(number).ok().filter(|_| number < self.all.len())
    }
}

impl Reader<'_> {
    /// Adds a file's tables to the top and to every scope, and then the file's own scopes.
    pub(super) fn add_tables_and_scopes(&mut self, root: Node<'_>, file: &str, policy: &mut Policy) {
        self.add_tables(root, file, policy);
        let written = self.own_rules(root, file, &mut policy.rule_names);
        policy.rules.extend(written.iter().cloned());
        for scope in &mut policy.scopes.all {
            let mut own_rules = std::mem::take(&mut scope.policy.rules);
            self.add_tables(root, file, &mut scope.policy);
            // The requirements at the top are for the whole evidence.
            own_rules
                .extend(scope.policy.rules.drain(..).chain(written.iter().cloned()).filter(Rule::holds_in_each_scope));
            own_rules.sort_by_key(|rule| rule.row);
            scope.policy.rules = own_rules;
        }
        let listed = root.get("scope");
        if listed.items().len() == 0 {
            return;
        }
        if !policy.scopes.all.is_empty() {
            let message = "another file of the policy has scopes too; keep them all in one file";
            return self.errors.push(listed.finding(Code::Schema, message));
        }
        let (mut all, mut paths) = (Vec::<Scope>::new(), Vec::new());
        if let Err(limit) = limits::SCOPES.check(listed.items().len()) {
            return self.errors.push(listed.finding(Code::Schema, format!("the policy {limit}")));
        }
        for (number, scope) in listed.items().enumerate() {
            let name = self.read(scope.get("name"), |name| match all.iter().any(|known| known.name == name) {
                true => Err(format!("the scope {} is defined twice", quote(name))),
                false => Ok(name.to_owned()),
            });
            let root = self.read(scope.get("root"), parse_root);
            let patterns = scope.get("paths").items().filter_map(Node::str);
            paths.extend(patterns.map(|path| (number, Pattern::of_path(path).as_str().to_owned())));
            let mut own = policy.gates_alone();
            own.reading.paths_are_files = true;
            self.add_tables(scope, file, &mut own);
            own.rules.extend(self.own_rules(scope, file, &mut policy.rule_names));
            let signers = scope.at("require.signers").int().map(|signers| signers.try_into().unwrap_or(usize::MAX));
            all.push(Scope { name: name.unwrap_or_default(), root, signers, policy: own });
        }
        policy.scopes = Scopes { all, paths: PatternIndex::new(paths) };
    }
}

fn parse_root(written: &str) -> Result<String, String> {
    let path = written.replace('\\', "/");
    let parts: Vec<_> = path.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    if path.starts_with('/') || path.contains(['*', ':']) || parts.contains(&"..") {
        return Err("expected a folder's path from the repository's top, such as `packages/billing`".into());
    }
    Ok(parts.join("/"))
}
