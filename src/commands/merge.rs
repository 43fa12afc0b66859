//! `evidence merge`: one verdict from the `jsonl` of all shards.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::model::{Clean, Code, Finding, MASK, Outcome, Place, Plan, quote};
use crate::source::host;
use crate::util::text::{self, count};

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "lowercase")]
enum Event {
    Start(Plan),
    End { ok: bool, verified: usize, rejected: usize },
}

#[derive(Deserialize, Serialize)]
struct Bundle {
    target: String,
    ok: bool,
    codes: Vec<String>,
    #[serde(default)]
    warnings: Vec<String>,
}

#[derive(Default)]
struct Merge {
    first: Option<Plan>,
    shards: BTreeSet<usize>,
    bundles: Vec<Bundle>,
    /// The shard being read, and where its bundles start.
    open: Option<(Plan, usize)>,
    findings: Vec<Finding>,
}

/// A file may hold several shards, one after the other.
pub fn merge(files: &[PathBuf]) -> Outcome {
    let mut merge = Merge::default();
    for path in files {
        let name = Clean::typed_path(path).reopen();
        let read = host::read(path)
            .map_err(|fault| (1, format!("the file {fault}")))
            .and_then(|bytes| merge.file(&name, &text::to_utf8(&bytes)));
        merge
            .findings
            .extend(read.err().map(|(line, why)| Finding::new(Code::ShardInvalid, why).at(Place::line(name, line))));
    }
    merge.finish()
}

impl Merge {
    fn file(&mut self, name: &str, text: &[u8]) -> Result<(), (usize, String)> {
        self.open = None;
        let mut last = None;
        for (line, number) in
            text.split(|byte| *byte == b'\n').zip(1..).filter(|(line, _)| !line.trim_ascii().is_empty())
        {
            self.line(line, || Place::line(name, number)).map_err(|why| (number, why.to_owned()))?;
            last = Some(number);
        }
        last.filter(|_| self.open.is_none())
            .map(drop)
            .ok_or_else(|| (last.unwrap_or(1), "the shard is cut short: it has no closing line".into()))
    }

    fn line(&mut self, line: &[u8], place: impl Fn() -> Place) -> Result<(), &'static str> {
        if let Ok(bundle) = serde_json::from_slice::<Bundle>(line) {
            (self.open.is_some() && bundle.ok == bundle.codes.is_empty())
                .then_some(())
                .ok_or("expected an opening line first, and a verdict that fits the codes")?;
            self.bundles.push(bundle);
            return Ok(());
        }
        match (serde_json::from_slice(line).map_err(|_| "expected a whole line of `--format jsonl`")?, self.open.take())
        {
            (Event::Start(plan), None) if (1..=plan.shards).contains(&plan.shard) => {
                let first = self.first.get_or_insert_with(|| plan.clone());
                let why = match (first.shards, first.total, &first.set) == (plan.shards, plan.total, &plan.set) {
                    false => Some("is of another set of bundles than the first, or of another number of shards"),
                    true => (first.terms != plan.terms)
                        .then_some("was run with other keys, policy, flags or version than the first"),
                };
                let repeated = (!self.shards.insert(plan.shard)).then_some((Code::ShardRepeated, "is here twice"));
                let fault = why.map(|why| (Code::ShardMismatch, why)).or(repeated);
                self.findings.extend(fault.map(|(code, why)| {
                    Finding::new(code, format!("the shard {}/{} {why}", plan.shard, plan.shards)).at(place())
                }));
                self.open = Some((plan, self.bundles.len()));
            }
            (Event::End { ok, verified, rejected }, Some((plan, start))) => {
                let (lines, good) =
                    (self.bundles.len() - start, self.bundles.iter().skip(start).filter(|bundle| bundle.ok).count());
                ((lines, good, lines - good) == (plan.bundles, verified, rejected))
                    .then_some(())
                    .ok_or("the shard does not have the lines that it counts")?;
                let failed = || {
                    Finding::new(Code::BundleNotFound, "the shard's run found no bundle in a folder that it was given")
                        .at(place())
                };
                self.findings.extend((!ok && rejected == 0).then(failed));
            }
            _ => return Err("an opening or closing line is out of place: a shard may be cut short"),
        }
        Ok(())
    }

    fn finish(mut self) -> Outcome {
        let plan = self.first.unwrap_or_default();
        let missing = (1..=plan.shards).filter(|number| !self.shards.contains(number)).take(100);
        self.findings.extend(
            missing.map(|number| {
                Finding::new(Code::ShardMissing, format!("the shard {number}/{} is missing", plan.shards))
            }),
        );
        let mut targets = HashSet::new();
        let repeated = self.bundles.iter().find(|bundle| bundle.target != MASK && !targets.insert(&bundle.target));
        if self.findings.is_empty() {
            self.findings.extend(repeated.map(|bundle| {
                Finding::new(Code::ShardRepeated, format!("{} is reported twice", quote(&bundle.target)))
            }));
            let short = || {
                Finding::new(
                    Code::ShardInvalid,
                    format!("expected {} in all, found {}", count(plan.total.max(1), "bundle"), self.bundles.len()),
                )
            };
            self.findings.extend((self.bundles.len() != plan.total.max(1)).then(short));
        }
        self.bundles.sort_by(|a, b| a.target.cmp(&b.target));
        let rejected: Vec<_> = self.bundles.iter().filter(|bundle| !bundle.ok).collect();
        let finding = |bundle: &&Bundle| {
            Finding::new(
                Code::BundleRejected,
                format!("{} is rejected: {}", quote(&bundle.target), quote(&bundle.codes.join(", "))),
            )
            .in_file(&bundle.target)
        };
        let mut outcome = Outcome::of(self.findings.into_iter().chain(rejected.iter().map(finding)).collect());
        let verdict = if outcome.ok() { "verified" } else { "rejected" };
        outcome.headline = Some(format!(
            "{verdict} the merge of {}, with {} of {} rejected",
            count(self.shards.len(), "shard"),
            rejected.len(),
            count(self.bundles.len(), "bundle")
        ));
        outcome.detail("bundles", json!(self.bundles));
        outcome
    }
}
