//! What a Riptide pack says, against the result and the indexes that it was copied from.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::result::strings;
use super::shell;
use crate::json::Node;
use crate::model::{Code, Finding, Outcome, Place, quote};
use crate::util::text::{self, count};

const PLAIN: &str = "invariant_violation:";
const EXPRESSION: &str = "expression_invariant_fire:";

pub fn of_indexes(manifest: Node<'_>, indexes: [Option<Node<'_>>; 2]) -> Vec<Finding> {
    let paths = |holder| strings(holder).into_iter().filter_map(Node::str).collect::<BTreeSet<_>>();
    let differing = ["inputs", "outputs"].into_iter().zip(indexes).filter_map(|(key, index)| {
        let claim = manifest.get(key);
        (claim.exists() && paths(claim) != paths(index?)).then(|| {
            claim.finding(Code::RiptideManifestMismatch, format!("`{key}` names other paths than {key}/paths.json"))
        })
    });
    let version = manifest.get("schema_version");
    differing
        .chain((version.exists() && version.int() != Some(1)).then(|| version.expected(Code::BundleSchemaInvalid, 1)))
        .collect()
}

pub fn of_result(outcome: &mut Outcome, manifest: Node<'_>, result: Node<'_>, hash: &str) {
    let stated = manifest.get("canonical_hash");
    outcome.findings.extend(
        (!stated.is(hash))
            .then(|| stated.expected(Code::CanonicalHashMismatch, format!("{hash}, the result's canonical hash"))),
    );
    let scenario = result.at("run_config.scenario").str().unwrap_or_default();
    let kind = [("replay:multi:", "replay-multi"), ("replay:", "replay")]
        .into_iter()
        .find(|(prefix, _)| scenario.starts_with(prefix));
    let words: Vec<_> = scenario.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let copies = [
        ("scenario", json!(scenario)),
        ("kind", json!(kind.map_or("simulation-run", |(_, kind)| kind))),
        ("run_id", json!(if words.is_empty() { "run".into() } else { words.join("-").to_ascii_lowercase() })),
        ("agents", json!(result.at("run_config.agents"))),
        ("total_ticks", json!(result.get("total_ticks"))),
        ("simulation_boundaries", json!(result.get("simulation_boundaries"))),
        ("event_count", json!(result.get("events").items().len())),
    ];
    for (key, _) in copies.iter().filter(|(key, value)| manifest.get(key).exists() && !same(manifest.get(key), value)) {
        outcome.findings.push(manifest.get(key).expected(Code::RiptideManifestMismatch, "what the result gives"));
    }
    firings(outcome, manifest, result);
}

/// Floats may differ in their last digits, since the engine reads them inexactly.
fn same(claim: Node<'_>, value: &Value) -> bool {
    match claim.float().zip(value.as_f64()) {
        Some((a, b)) => (a - b).abs() <= b.abs() * 1e-15,
        None => claim.to_value() == *value,
    }
}

fn firings(outcome: &mut Outcome, manifest: Node<'_>, result: Node<'_>) {
    let mut mismatch =
        |node: Node<'_>, message: String| outcome.findings.push(node.finding(Code::RiptideFiringsMismatch, message));
    // For each action, its first event and how many there are.
    let mut events: BTreeMap<&str, (Node<'_>, i64)> = BTreeMap::new();
    result
        .get("events")
        .items()
        .for_each(|event| events.entry(event.get("action").str().unwrap_or_default()).or_insert((event, 0)).1 += 1);
    let (mut rows, mut exit_code, mut explained) = (Vec::new(), 0, BTreeSet::new());
    let plain = result.at("summary.invariants_fired").items().map(|row| (row, PLAIN));
    for (row, prefix) in plain.chain(result.at("summary.expression_invariants").items().map(|row| (row, EXPRESSION))) {
        let name = row.get("name").str().unwrap_or_default();
        let action = format!("{prefix}{name}");
        let (first_tick, seen) =
            events.get(action.as_str()).map_or((None, 0), |(first, seen)| (Some(first.get("tick")), *seen));
        let firings = row.get(if prefix == PLAIN { "firings" } else { "firing_count" }).int().unwrap_or_default();
        let [field, op, value] = if prefix == PLAIN {
            ["field", "op", "value"].map(|key| row.get(key).to_value())
        } else {
            [json!(row.get("expr")), json!("expr"), Value::Null]
        };
        // The hash leaves these rows out, but not their events.
        if prefix == EXPRESSION && firings != seen {
            mismatch(
                row,
                format!("the invariant {} claims {firings} firings, and the hashed events show {seen}", quote(name)),
            );
        }
        exit_code |= i64::from(firings > 0 && (prefix == PLAIN || row.get("severity").is("error")));
        rows.push(json!({"name": name, "firings": firings, "first_tick": first_tick, "field": field, "op": op, "value": value}));
        explained.insert(action);
    }
    for (action, (event, _)) in
        events.iter().filter(|(action, _)| action.starts_with(EXPRESSION) && !explained.contains(**action))
    {
        mismatch(*event, format!("the event {} has no row in the summary", quote(action)));
    }
    let (claimed, claimed_exit) = (manifest.get("invariant_firings"), manifest.get("exit_code"));
    if claimed.items().len() != rows.len() {
        mismatch(
            claimed,
            format!("expected {}, as in the result, found {}", count(rows.len(), "invariant"), claimed.items().len()),
        );
    }
    for (claim, row) in claimed.items().zip(&rows) {
        let differing = row.as_object().into_iter().flatten().filter(|(key, value)| !same(claim.get(key), value));
        differing.for_each(|(key, _)| {
            mismatch(claim.get(key), format!("`{key}` of an invariant is not what the result gives"))
        });
    }
    if claimed_exit.exists() && claimed_exit.int() != Some(exit_code) {
        mismatch(
            claimed_exit,
            format!("expected the exit code {exit_code}, which the firings give, found {}", claimed_exit.found()),
        );
    }
    rows.iter_mut()
        .filter_map(Value::as_object_mut)
        .for_each(|row| row.retain(|key, _| ["name", "firings", "first_tick"].contains(&key.as_str())));
    rows.retain(|row| row.get("firings").and_then(Value::as_i64) > Some(0));
    let fired = rows.iter().filter_map(|row| row.get("name")?.as_str());
    outcome.findings.extend(
        fired.map(|name| Finding::new(Code::RiptideInvariantFired, format!("the invariant {} fired", quote(name)))),
    );
    outcome.detail("invariantFirings", rows);
}

pub fn repeated_hashes(name: &str, bytes: &[u8], hash: &str) -> Vec<Finding> {
    let content = String::from_utf8_lossy(&text::to_utf8(bytes)).to_ascii_lowercase();
    let differs = |line: &str| {
        let Some((_, rest)) = line.split_once("canonical hash") else { return false };
        rest.split(|c: char| !c.is_ascii_alphanumeric())
            .find(|word| word.len() >= 32)
            .is_some_and(|stated| stated != hash)
    };
    let finding = |number| {
        Finding::new(Code::CanonicalHashMismatch, format!("expected the canonical hash {hash}, found another"))
            .at(Place::line(name, number))
    };
    content.lines().zip(1..).filter(|(line, _)| differs(line)).map(|(_, number)| finding(number)).collect()
}

pub fn script(name: &str, bytes: &[u8]) -> Option<Finding> {
    let error = shell::check(bytes).err()?;
    let code = if error.past_limit { Code::LimitExceeded } else { Code::RerunSyntaxInvalid };
    let help = memchr::memmem::find(bytes, b"\r\n")
        .map(|_| "The script has CRLF line ends, which a shell reads as part of a word. Convert them to LF.".into());
    Some(Finding { help, ..Finding::new(code, error.message).at(Place::line(name, error.line)) })
}
