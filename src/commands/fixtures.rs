//! `evidence test`: bundles against the codes that they are meant to give.

use std::collections::BTreeSet;

use serde_json::json;

use crate::json::{self, Document, Quoting};
use crate::model::{Code, Finding, Outcome, quote};
use crate::pipeline::discover;
use crate::pipeline::request::Request;
use crate::read::paths;
use crate::source::{Kind, Root, SafePath, Target};
use crate::util::text::count;
use crate::util::time;

const ENDING: &str = ".expected.json";

pub fn test(root: &Root, request: &Request) -> Outcome {
    let mut fixtures: BTreeSet<_> =
        discover::beneath(root, None, request).iter().map(discover::Discovered::path).collect();
    // A fixture may be too broken to be found, and then only its expectation shows it.
    let stated = root
        .walk()
        .unwrap_or_default()
        .into_iter()
        .filter_map(|item| SafePath::new(item.path.strip_suffix(ENDING)?).ok());
    for path in stated {
        fixtures.retain(|found| *found == path || !found.as_str().starts_with(&format!("{path}/")));
        fixtures.insert(path);
    }
    let (mut outcome, mut results) = (Outcome::default(), Vec::new());
    for path in &fixtures {
        let (codes, faults) = run(root, path, request).unwrap_or_else(|faults| (Vec::new(), faults));
        results.push(json!({"target": path.to_string(), "ok": faults.is_empty(), "codes": codes}));
        outcome.findings.extend(
            faults
                .into_iter()
                .map(|fault| Finding { code: Code::FixtureMismatch, ..fault }.for_entry(path.to_string())),
        );
    }
    outcome.findings.extend(
        fixtures.is_empty().then(|| Finding::new(Code::BundleNotFound, "there is no fixture beneath the folder")),
    );
    let good = results.iter().filter(|result| result.get("ok") == Some(&true.into())).count();
    outcome.headline = Some(format!("{good} of {} gave the expected codes", count(fixtures.len(), "fixture")));
    outcome.detail("bundles", results);
    outcome
}

/// The fixture's codes, and how they differ from those that are expected.
fn run(root: &Root, path: &SafePath, request: &Request) -> Result<(Vec<String>, Vec<Finding>), Vec<Finding>> {
    let name = format!("{path}{ENDING}");
    let file = paths::ENTRY.admit(&name).map_err(|finding| vec![*finding])?;
    let help = format!("Store the codes in {name}, as in {{\"codes\": [\"hash-mismatch\"]}}.");
    let bytes = root.read(&file).map_err(|fault| vec![paths::ENTRY.refuse(&name, &fault).help(help)])?;
    let document =
        Document::parse(&name, bytes, Quoting::Masked, Code::FixtureMismatch).map_err(|finding| vec![*finding])?;
    let expected = document.root();
    Some(json::EXPECTED.check(expected, Code::FixtureMismatch))
        .filter(|faults| !faults.is_empty())
        .map_or(Ok(()), Err)?;
    let now = expected
        .get("now")
        .str()
        .map(time::parse_typed)
        .transpose()
        .map_err(|why| vec![expected.get("now").finding(Code::FixtureMismatch, why)])?;
    let target = match root.kind(path) {
        Ok(Kind::Folder) => Target::of(root.enter(path)),
        _ => Target { file: SafePath::new(path.name()).ok(), ..Target::of(root.enter(&path.parent())) },
    };
    let outcome = crate::pipeline::target(&target, &Request { now: now.unwrap_or(request.now), ..request.clone() });
    let plain = |codes: &mut dyn Iterator<Item = &str>| {
        codes
            .filter_map(|code| code.split(':').next())
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect::<Vec<_>>()
            .join(", ")
    };
    let differences =
        [("codes", outcome.codes()), ("warnings", outcome.warnings())].into_iter().filter_map(|(key, found)| {
            let node = Some(expected.get(key)).filter(|node| node.exists())?;
            let (wanted, found) =
                (plain(&mut node.items().filter_map(|code| code.str())), plain(&mut found.iter().map(String::as_str)));
            (wanted != found).then(|| {
                node.finding(
                    Code::FixtureMismatch,
                    format!("{}: expected the {key} [{wanted}], found [{found}]", quote(&path.to_string())),
                )
            })
        });
    Ok((outcome.codes(), differences.collect()))
}
