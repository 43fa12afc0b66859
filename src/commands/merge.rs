//! `evidence merge`: one verdict from the `jsonl` of all shards.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::model::{Case, Clean, Code, Finding, MASK, Outcome, Place, Plan, Severity, Verdict, quote};
use crate::source::host;
use crate::util::text::{self, count};

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "lowercase")]
enum Event {
    Start(Plan),
    End(End),
}

#[derive(Deserialize)]
struct End {
    ok: bool,
    verified: usize,
    rejected: usize,
    /// These are about the run as a whole, not about one bundle.
    #[serde(default)]
    findings: Vec<RunFinding>,
}

#[derive(Deserialize, Clone, PartialEq, Eq, Hash)]
struct RunFinding {
    code: String,
    severity: String,
    message: String,
}

#[derive(Deserialize, Serialize)]
struct Bundle {
    target: String,
    ok: bool,
    codes: Vec<String>,
    #[serde(default)]
    warnings: Vec<String>,
    #[serde(default, rename = "signatureCheck", skip_serializing)]
    signature: Value,
}

#[derive(Default)]
struct Merge {
    first: Option<Plan>,
    shards: BTreeSet<usize>,
    bundles: Vec<Bundle>,
    /// The shard that is being read, and the number of its first bundle.
    open: Option<(Plan, usize)>,
    findings: Vec<Finding>,
    /// Every shard searches all the folders, so each reports the same about them.
    run_findings: HashSet<RunFinding>,
}

/// A file may hold several shards, one after the other.
pub fn merge(files: &[PathBuf]) -> Verdict {
    let mut merge = Merge::default();
    for path in files {
        let name = Clean::typed_path(path).reopen();
        let result = match host::read(path) {
            Ok(bytes) => merge.read_file(&name, &text::decode(&bytes).text),
            Err(error) => Err((1, format!("the file {error}"))),
        };
        if let Err((line, why)) = result {
            merge.findings.push(Finding::new(Code::ShardInvalid, why).at(Place::line(name, line)));
        }
    }
    merge.finish()
}

impl Merge {
    /// The error has the number of the line, and what is wrong there.
    fn read_file(&mut self, name: &str, text: &str) -> Result<(), (usize, String)> {
        self.open = None;
        let mut last = None;
        for (line, number) in text.lines().zip(1..) {
            if !line.trim_ascii().is_empty() {
                self.read_line(line, name, number).map_err(|why| (number, why.to_owned()))?;
                last = Some(number);
            }
        }
        if last.is_none() || self.open.is_some() {
            return Err((last.unwrap_or(1), "the shard is cut short: it has no closing line".into()));
        }
        Ok(())
    }

    fn read_line(&mut self, line: &str, file: &str, number: usize) -> Result<(), &'static str> {
        if let Ok(bundle) = serde_json::from_str::<Bundle>(line) {
            if self.open.is_none() || bundle.ok != bundle.codes.is_empty() {
                return Err("expected an opening line first, and a verdict that matches the codes");
            }
            self.bundles.push(bundle);
            return Ok(());
        }
        let event = serde_json::from_str(line).map_err(|_| "expected a whole line of `--format jsonl`")?;
        let place = Place::line(file, number);
        match (event, self.open.take()) {
            (Event::Start(plan), None) if (1..=plan.shards).contains(&plan.shard) => self.start_shard(plan, place),
            (Event::End(end), Some((plan, start))) => self.end_shard(&end, &plan, start, &place)?,
            _ => return Err("an opening or closing line is out of place: a shard may be cut short"),
        }
        Ok(())
    }

    fn start_shard(&mut self, plan: Plan, place: Place) {
        let first = self.first.get_or_insert_with(|| plan.clone());
        let is_new = self.shards.insert(plan.shard);
        let mut report = |code, why: &str| {
            let message = format!("the shard {}/{} {why}", plan.shard, plan.shards);
            self.findings.push(Finding::new(code, message).at(place.clone()));
        };
        if (first.shards, first.total, &first.set) != (plan.shards, plan.total, &plan.set) {
            report(Code::ShardMismatch, "is of another set of bundles than the first, or of another number of shards");
        } else if first.terms != plan.terms {
            report(Code::ShardMismatch, "was run with other keys, policy, flags or version than the first");
        } else if !is_new {
            report(Code::ShardRepeated, "is here twice");
        }
        self.open = Some((plan, self.bundles.len()));
    }

    fn end_shard(&mut self, end: &End, plan: &Plan, start: usize, place: &Place) -> Result<(), &'static str> {
        let lines = self.bundles.len() - start;
        let verified = self.bundles.iter().skip(start).filter(|bundle| bundle.ok).count();
        if (lines, verified, lines - verified) != (plan.bundles, end.verified, end.rejected) {
            return Err("the shard does not have the lines that it counts");
        }
        let is_error = |finding: &RunFinding| finding.severity != Severity::Warning.name();
        if end.ok != (end.rejected == 0 && !end.findings.iter().any(is_error)) {
            return Err("expected a closing line whose verdict matches its findings");
        }
        for found in &end.findings {
            let code = Code::named(&found.code).ok_or("the closing line has a code that this version does not know")?;
            let severity = if is_error(found) { Severity::Error } else { Severity::Warning };
            if self.run_findings.insert(found.clone()) {
                self.findings.push(Finding::new(code, &found.message).at(place.clone()).severity(severity));
            }
        }
        Ok(())
    }

    fn check_that_all_is_there(&mut self) {
        let plan = self.first.take().unwrap_or_default();
        for number in (1..=plan.shards).filter(|number| !self.shards.contains(number)).take(100) {
            let message = format!("the shard {number}/{} is missing", plan.shards);
            self.findings.push(Finding::new(Code::ShardMissing, message));
        }
        // After any error so far, the counts would only say the same again.
        if self.findings.iter().any(Finding::is_error) {
            return;
        }
        let mut targets = HashSet::new();
        if let Some(bundle) =
            self.bundles.iter().find(|bundle| bundle.target != MASK && !targets.insert(&bundle.target))
        {
            self.findings
                .push(Finding::new(Code::ShardRepeated, format!("{} is reported twice", quote(&bundle.target))));
        }
        let expected = plan.total.max(1);
        if self.bundles.len() != expected {
            let message = format!("expected {} in all, found {}", count(expected, "bundle"), self.bundles.len());
            self.findings.push(Finding::new(Code::ShardInvalid, message));
        }
    }

    fn finish(mut self) -> Verdict {
        self.check_that_all_is_there();
        self.bundles.sort_by(|a, b| a.target.cmp(&b.target));
        let (mut case, mut rejected) = (Case::of(Outcome::default(), self.findings), 0);
        for bundle in self.bundles.iter().filter(|bundle| !bundle.ok) {
            let message = format!("{} is rejected: {}", quote(&bundle.target), quote(&bundle.codes.join(", ")));
            case.findings.push(Finding::new(Code::BundleRejected, message).in_file(&bundle.target));
            rejected += 1;
        }
        for line in not_checked(&self.bundles) {
            case.ledger.skipped(line);
        }
        case.outcome.detail("bundles", json!(self.bundles));
        let verdict = case.without_excuses();
        let word = if verdict.ok() { "verified" } else { "rejected" };
        let (shards, bundles) = (count(self.shards.len(), "shard"), count(self.bundles.len(), "bundle"));
        verdict.titled(format!("{word} the merge of {shards}, with {rejected} of {bundles} rejected"))
    }
}

/// A merge is often the only report that anyone reads, so it says what the shards left open.
fn not_checked(bundles: &[Bundle]) -> Vec<String> {
    let is_signed = |bundle: &&Bundle| bundle.signature.get("status").is_some_and(|status| status == "verified");
    // An archive report of version 1.1.0 does not say.
    let unsigned = bundles.iter().filter(|bundle| !bundle.signature.is_null() && !is_signed(bundle)).count();
    let warned = bundles.iter().filter(|bundle| !bundle.warnings.is_empty()).count();
    let mut lines = Vec::new();
    if unsigned > 0 {
        lines.push(format!("who made {}: no signature was verified", count(unsigned, "bundle")));
    }
    if warned > 0 {
        lines.push(format!("the warnings of {}, which --json lists", count(warned, "bundle")));
    }
    lines
}
