//! An Orcy code-evidence export as a target.

pub mod history;

use std::borrow::Cow;

use self::history::Record;
use super::{Format, files};
use crate::json::{self, Node};
use crate::kinds::code_evidence::export::{self, Export};
use crate::model::{Code, Entry, Finding, Outcome, Status};
use crate::pipeline::request::Request;
use crate::read::control::Control;
use crate::read::paths;
use crate::source::{Root, SafePath};
use crate::util::text::count;

pub const FORMAT: Format = Format {
    name: "orcy",
    looks_for: "an Orcy code-evidence export",
    // Such a file is often an entry of the manifest beside it.
    rank: 2,
    markers: export::MARKERS,
    claims: |file| file.sniffer.shows(export::MARKERS).then_some(file.name),
    verify,
    regressions: Some(regressions),
    ..Format::DEFAULTS
};

fn verify(root: &Root, path: &SafePath, request: &Request) -> Outcome {
    let mut outcome = Outcome::default();
    let Some(document) = outcome.read_json(root, path, &paths::MANIFEST, Code::BundleJsonInvalid) else {
        return outcome;
    };
    let export = Export(document.root());
    outcome.findings = crate::kinds::code_evidence::rules::check(export, request);
    if json::gave_up(&outcome.findings) {
        return outcome;
    }
    let (completeness, status) = export.completeness();
    let text = |node: Node<'_>| node.str().unwrap_or_default().to_owned();
    outcome.name = Some(format!("{} {}", text(export.0.at("target.type")), text(export.0.at("target.id"))));
    outcome.claims.project.clone_from(&outcome.name);
    outcome.claims.status = Some(status);
    outcome.detail("completeness", completeness);
    outcome.record = serde_json::to_value(Record::of(export)).unwrap_or_default();
    let row = |link: Node<'_>| Entry {
        status: Status::Pass,
        bytes: Some(0),
        ..Entry::unread(&text(link.get("linkId")), path.as_str(), Cow::Owned(text(link.get("evidenceType"))))
    };
    outcome.entries = export.active_links().map(row).collect();
    outcome.checked.push(format!("that links, gaps and counts agree: the evidence is {completeness}"));
    outcome.facts.push((
        "evidence",
        format!(
            "{completeness}: {}, {}",
            count(outcome.entries.len(), "active link"),
            count(export.active_gaps().len(), "active gap")
        ),
    ));
    match request.repository {
        Some(_) => outcome.checked.push("commits, branches and trailers, in the repository".into()),
        None => outcome.not_checked.push("that the commits and branches exist (--repo)".into()),
    }
    outcome
        .not_checked
        .push("pull requests, pipelines and a not-applicable mark, which cannot be checked offline".into());
    files::set_replay_hash(outcome, request)
}

fn regressions(before: &Outcome, after: &Outcome) -> Vec<Finding> {
    let [before, after] =
        [before, after].map(|side| serde_json::from_value::<Record>(side.record.clone()).unwrap_or_default());
    before.against(&after)
}
