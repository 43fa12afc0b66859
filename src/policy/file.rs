//! Reads one policy file. Anything in it that cannot be used is an error, so a mistake never gives a weaker policy.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use chrono::TimeDelta;

use super::rules::ROWS;
use super::{File, Policy, Rule};
use crate::facts::package_pattern::PackagePattern;
use crate::json::{self, Document, Node, Quoting, Toml, Validator};
use crate::kinds::CustomKind;
use crate::model::{Code, Finding, Waived, Waiver, quote};
use crate::secrets;
use crate::source::PolicyFiles;
use crate::trust::key_file;
use crate::util::digest::Digest;
use crate::util::pattern::Pattern;
use crate::util::text;
use crate::util::time::{self, Time};

pub(super) struct Source<'a> {
    pub name: &'a str,
    pub bytes: &'a [u8],
    /// The paths in the file start from here.
    pub folder: &'a Path,
    /// The real paths of the files that lead to this one by `extends`, and then its own.
    pub lineage: &'a [Option<PathBuf>],
}

/// The error has a line for each thing that is wrong.
pub(super) fn add(policy: &mut Policy, source: &Source<'_>) -> Result<(), String> {
    let Source { name, bytes, folder, lineage } = *source;
    let text::Decoded { text, is_malformed } = text::decode(bytes);
    key_file::refuse_private(text.as_bytes()).map_err(|why| format!("{name}: {why}"))?;
    if is_malformed && let Some(at) = text.find(char::REPLACEMENT_CHARACTER) {
        return Err(format!("{name}:{}: expected UTF-8", text::line_at(text.as_bytes(), at)));
    }
    let toml = Toml::parse(&text).map_err(|(line, message)| format!("{name}:{line}: {message}"))?;
    let root = toml.document.root();
    let mut reader = Reader { folder, store: policy.store.clone(), errors: json::POLICY.check(root, Code::Schema) };
    for (_, table) in root.members() {
        for (table, key) in table.items().chain([table]).flat_map(|table| [(table, "extends"), (table, "ignore")]) {
            if table.get(key).exists() {
                reader.errors.push(table.get(key).finding(Code::Schema, format!("move `{key}` above the first table")));
            }
        }
    }
    for extended in root.get("extends").items() {
        let path = reader.resolve_path(extended);
        reader.read(extended, |written| policy.add_extended(written, &path, lineage));
    }
    policy.ignore.extend(root.get("ignore").items().filter_map(Node::str).map(Pattern::of_path));
    reader.add_trust(root, &mut policy.trust);
    reader.add_tables_and_scopes(root, name, policy);
    for kind in root.get("kind").items() {
        let kind = reader.kind(kind, &policy.kinds);
        policy.kinds.extend(kind.map(Arc::new));
    }
    let first_waiver = policy.waivers.len();
    for (scope, holder) in [(None, root)].into_iter().chain((0..).map(Some).zip(root.get("scope").items())) {
        let waivers = holder.get("waiver").items().filter_map(|waiver| reader.waiver(waiver, lineage.len() > 1));
        policy.waivers.extend(waivers.map(|waiver| Waiver { scope, ..waiver }));
    }
    let (real_path, waivers) = (lineage.last().cloned().flatten(), first_waiver..policy.waivers.len());
    let has_paths = ["extends", "trust", "trusted-root", "kind", "scope"].iter().any(|key| root.get(key).exists());
    let folder = policy.real_folder(folder).filter(|_| has_paths);
    policy.files.push(File { real_path, folder, sha256: Digest::sha256(bytes), waivers });
    if reader.errors.is_empty() {
        return Ok(());
    }
    reader.errors.sort_by_key(|error| toml.line_of(error));
    let line = |error: &Finding| {
        let help = error.help.as_ref().map(|help| format!(". {help}")).unwrap_or_default();
        format!("{name}:{}: {}{help}\n", toml.line_of(error), error.message.trim_end())
    };
    // A table is read once more for each scope.
    Err(reader.errors.iter().map(line).collect::<indexmap::IndexSet<_>>().into_iter().collect())
}

/// Reads what the schema cannot judge. A value of the wrong type is skipped, since the schema has reported it.
pub(super) struct Reader<'a> {
    folder: &'a Path,
    pub(super) store: PolicyFiles,
    pub(super) errors: Vec<Finding>,
}

impl Reader<'_> {
    /// Parses a string value, and records the error if that fails.
    pub(super) fn read<T>(&mut self, node: Node<'_>, parse: impl FnOnce(&str) -> Result<T, String>) -> Option<T> {
        match parse(node.str()?) {
            Ok(value) => Some(value),
            Err(message) => {
                self.errors.push(node.finding(Code::Schema, message));
                None
            }
        }
    }

    /// Reads a deadline. A date without a time of day lasts until the end of that day.
    pub(super) fn deadline(&mut self, node: Node<'_>) -> Option<Time> {
        let rest_of_day = |text: &str| if text.contains(':') { TimeDelta::zero() } else { TimeDelta::seconds(86_399) };
        self.read(node, |text| time::parse_typed(text).map(|moment| moment + rest_of_day(text)))
    }

    /// `root` is the file, or one of its scopes.
    pub(super) fn add_tables(&mut self, root: Node<'_>, file: &str, policy: &mut Policy) {
        self.add_rules(root, file, &mut policy.rules);
        policy.reading.retries |= root.at("tests.retries").bool() == Some(true);
        policy.reading.skip_dev |= root.at("components.skip-dev").bool() == Some(true);
        self.add_scan_settings(root.get("findings"), &mut policy.scans);
        self.add_coverage_settings(root.get("coverage"), &mut policy.coverage);
        let waived_packages = root.get("waiver").items().map(|waiver| waiver.get("component"));
        for pattern in root.at("components.deny").items().chain(waived_packages) {
            self.read(pattern, PackagePattern::parse);
        }
    }

    fn add_rules(&mut self, root: Node<'_>, file: &str, rules: &mut Vec<Rule>) {
        for (row, &(key, needs, read)) in ROWS.iter().enumerate() {
            let value = root.at(key);
            match value.exists().then(|| read(value, root)) {
                Some(Ok(limits)) => {
                    for limit in limits {
                        let is_implied = limit.rating().is_some_and(|rating| !value.get(rating.name()).exists());
                        rules.push(Rule { row, key, needs, limit, file: file.to_owned(), is_implied });
                    }
                }
                Some(Err(message)) => self.errors.push(value.finding(Code::Schema, message)),
                None => {}
            }
        }
        rules.sort_by_key(|rule| rule.row);
    }

    /// A path in the policy is relative to the policy's own folder.
    pub(super) fn resolve_path(&self, node: Node<'_>) -> PathBuf {
        self.folder.join(node.str().unwrap_or_default().replace('\\', "/"))
    }

    fn kind(&mut self, kind: Node<'_>, known: &[Arc<CustomKind>]) -> Option<CustomKind> {
        let (path, store) = (self.resolve_path(kind.get("schema")), self.store.clone());
        let schema = self.read(kind.get("schema"), |written| {
            load_schema(&path, &store).map_err(|why| format!("the schema {} {why}", quote(written)))
        });
        let name = self.read(kind.get("name"), |name| {
            let repeated = known.iter().any(|known| known.name == name);
            if repeated { Err(format!("the kind {} is defined twice", quote(name))) } else { Ok(name.to_owned()) }
        });
        let (schema, schema_sha256) = schema?;
        Some(CustomKind { name: name?, schema, schema_sha256, status_pointer: kind.get("status").str()?.to_owned() })
    }

    fn waiver(&mut self, waiver: Node<'_>, is_shared: bool) -> Option<Waiver> {
        let code = self.read(waiver.get("code"), |name| match Code::named(name) {
            Some(code) if code.may_stand_in_a_waiver() => Ok(Waived::Code(code)),
            Some(code) => Err(format!("`{}` cannot be waived", code.name())),
            None => Err(format!("{} is not a code; `evidence explain` lists them all", quote(name))),
        });
        let expires = self.deadline(waiver.get("expires"));
        let named = ["code", "finding", "test", "component"].iter().filter(|key| waiver.get(key).exists()).count();
        if named != 1 && waiver.is_object() {
            let message =
                format!("expected one of `code`, `finding`, `test` and `component` in a waiver, found {named}");
            self.errors.push(waiver.finding(Code::Schema, message));
        }
        let rule = self.read(waiver.get("rule"), |name| match &code {
            // It may be that of a later file. One that no file has lifts nothing, and is reported as unused.
            Some(Waived::Code(Code::PolicyRule)) if name.starts_with("rule.") => {
                Err("write the rule's name without `rule.`".into())
            }
            Some(Waived::Code(Code::PolicyRule)) => Ok(name.to_owned()),
            _ if named > usize::from(waiver.get("code").exists()) => {
                Err("a waiver names a rule or an item, and not both. To take one item out of one rule, use its `where`"
                    .into())
            }
            _ if !waiver.get("code").exists() => {
                Err("`rule` needs the `code` `policy-rule`, or that of a secret, such as `secret-like-content`".into())
            }
            _ if secrets::all_rules().any(|rule| rule.name == name) => Ok(name.to_owned()),
            _ => Err(format!("{} is not a rule of the secret scan; a finding names its rule", quote(name))),
        });
        let text = |key| waiver.get(key).str();
        let waived = code
            .or(text("finding").map(|rule| Waived::Finding(Pattern::new(rule))))
            .or(text("test").map(|name| Waived::Test(Pattern::new(name))))
            .or(text("component").map(|name| Waived::Component(Pattern::new(name))));
        Some(Waiver {
            waived: waived?,
            rule,
            entry: text("entry").map(str::to_owned),
            path: text("path").map(|path| Pattern::new(path.replace('\\', "/").trim_start_matches("./"))),
            reason: text("reason")?.to_owned(),
            expires: Some(expires?),
            is_shared,
            scope: None,
        })
    }
}

fn load_schema(path: &Path, store: &PolicyFiles) -> Result<(Validator, Digest), String> {
    let bytes = store.read(path).map_err(|error| error.to_string())?;
    let decoded = text::decode(&bytes);
    if decoded.is_malformed {
        return Err("is not UTF-8".into());
    }
    let document = Document::parse("", decoded.text.into_owned().into_bytes(), Quoting::Never, Code::Schema)
        .map_err(|why| format!("is broken on line {}: {}", why.place.line.unwrap_or(1), why.message))?;
    let schema =
        Validator::new(document.root().to_value()).map_err(|why| format!("cannot be used: {}", quote(&why)))?;
    Ok((schema, Digest::sha256(&bytes)))
}
