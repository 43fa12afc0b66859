//! `evidence test`: bundles against the codes that they are meant to give.

use std::collections::BTreeSet;

use serde_json::json;

use crate::gather::Gatherer;
use crate::gather::discover::{self, Item, Search};
use crate::json::{self, Document, Node, Quoting};
use crate::model::{Case, Code, Finding, Outcome, Verdict, quote};
use crate::read::paths;
use crate::source::{Kind, ReadError, Root, SafePath, Target};
use crate::util::text::count;
use crate::util::time::{self, Time};

const ENDING: &str = ".expected.json";

/// Verifies a target, at another moment if one is given.
pub type Verify<'a> = &'a dyn Fn(&Target, Option<Time>) -> Verdict;

pub fn test(root: &Root, gatherer: &Gatherer<'_>, verify: Verify<'_>) -> Verdict {
    let fixtures = match find_fixtures(root, gatherer) {
        Ok(fixtures) => fixtures,
        Err(error) => return Verdict::refusal(paths::MANIFEST.refuse(".", &error)),
    };
    let (mut outcome, mut findings, mut results, mut passed) = (Outcome::default(), Vec::new(), Vec::new(), 0);
    for path in &fixtures {
        let (codes, differences) = run(root, path, gatherer, verify).unwrap_or_else(|unusable| (Vec::new(), unusable));
        results.push(json!({"target": path.to_string(), "ok": differences.is_empty(), "codes": codes}));
        passed += usize::from(differences.is_empty());
        for finding in differences {
            findings.push(Finding { code: Code::FixtureMismatch, ..finding }.for_entry(path.to_string()));
        }
    }
    if fixtures.is_empty() {
        findings.push(Finding::new(Code::BundleNotFound, "there is no fixture beneath the folder"));
    }
    outcome.headline = Some(format!("{passed} of {} gave the expected codes", count(fixtures.len(), "fixture")));
    outcome.detail("bundles", results);
    Case::of(outcome, findings).without_excuses()
}

fn find_fixtures(root: &Root, gatherer: &Gatherer<'_>) -> Result<BTreeSet<SafePath>, ReadError> {
    let mut fixtures = BTreeSet::new();
    for found in discover::beneath(root, Search::ByName, gatherer) {
        if matches!(found.item, Item::Manifest { .. } | Item::Unsearchable(_)) {
            fixtures.insert(found.path);
        }
    }
    // A fixture may be too broken to be found, and then only its expectation shows it.
    for item in root.walk()? {
        if let Some(Ok(path)) = item.path.strip_suffix(ENDING).map(SafePath::new) {
            let inside = format!("{path}/");
            fixtures.retain(|found| !found.as_str().starts_with(&inside));
            fixtures.insert(path);
        }
    }
    Ok(fixtures)
}

/// The fixture's codes, and how they differ from those that are expected.
fn run(
    root: &Root,
    path: &SafePath,
    gatherer: &Gatherer<'_>,
    verify: Verify<'_>,
) -> Result<(Vec<String>, Vec<Finding>), Vec<Finding>> {
    let document = read_expectation(root, path, gatherer).map_err(|finding| vec![*finding])?;
    let expected = document.root();
    let shape = json::EXPECTED.check(expected, Code::FixtureMismatch);
    if !shape.is_empty() {
        return Err(shape);
    }
    let now = expected.get("now").str().map(time::parse_typed).transpose();
    let now = now.map_err(|why| vec![expected.get("now").finding(Code::FixtureMismatch, why)])?;
    let target = match (root.kind(path), SafePath::new(path.name())) {
        (Ok(Kind::Folder), _) | (_, Err(_)) => Target::of(root.enter(path)),
        (_, Ok(file)) => Target::of_file(root.enter(&path.parent()), file),
    };
    let verdict = verify(&target, now);

    let mut differences = Vec::new();
    for (key, found) in [("codes", verdict.codes()), ("warnings", verdict.warnings())] {
        let node = expected.get(key);
        let wanted = without_suffixes(node.items().filter_map(Node::str));
        let found = without_suffixes(found.iter().map(String::as_str));
        if node.exists() && wanted != found {
            let message = format!("{}: expected the {key} [{wanted}], found [{found}]", quote(&path.to_string()));
            differences.push(node.finding(Code::FixtureMismatch, message));
        }
    }
    Ok((verdict.codes(), differences))
}

fn read_expectation(root: &Root, fixture: &SafePath, gatherer: &Gatherer<'_>) -> Result<Document, Box<Finding>> {
    let name = format!("{fixture}{ENDING}");
    let file = paths::ENTRY.admit(&name)?;
    let help = format!("Store the codes in {name}, as in {{\"codes\": [\"hash-mismatch\"]}}.");
    let bytes = gatherer.reader.whole(root, &file).map_err(|error| paths::ENTRY.refuse(&name, &error).help(help))?;
    Document::parse(&name, bytes, Quoting::Masked, Code::FixtureMismatch)
}

/// The codes as one sorted list, each once.
fn without_suffixes<'a>(codes: impl Iterator<Item = &'a str>) -> String {
    let names: BTreeSet<_> = codes.filter_map(|code| code.split(':').next()).collect();
    Vec::from_iter(names).join(", ")
}
