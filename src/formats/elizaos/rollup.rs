//! The subjects that a certification must judge, computed from the artifacts.

use std::collections::BTreeMap;

use crate::json::{Document, Node, Quoting};
use crate::model::{Code, Entry};

pub struct Subject {
    name: String,
    passes: bool,
}

/// If an artifact can make a subject, the function that reads it from the artifact's bytes.
pub fn judge_of(artifact: Node<'_>) -> Option<impl Fn(Vec<u8>) -> Option<Subject>> {
    let path = artifact.get("path").str()?;
    let lane = path
        .strip_prefix("lanes/")
        .and_then(|rest| rest.strip_suffix("/result.json"))
        .filter(|lane| !lane.contains('/'));
    let is_analysis = artifact.get("kind").is("analysis") && path.ends_with(".json");
    (lane.is_some() || is_analysis).then_some(move |bytes| {
        let document = Document::parse(path, bytes, Quoting::Never, Code::EntryJsonInvalid).ok();
        let holds = |test: fn(Node<'_>) -> bool| document.as_ref().is_some_and(|document| test(document.root()));
        match lane {
            _ if is_analysis && !holds(analysis_passes) && (lane.is_none() || holds(lane_passes)) => {
                Some(Subject { name: format!("analysis:{path}"), passes: false })
            }
            lane => Some(Subject { name: format!("lane:{}", lane?), passes: holds(lane_passes) }),
        }
    })
}

fn lane_passes(result: Node<'_>) -> bool {
    matches!(["passed", "failed", "skipped"].map(|key| result.get(key).int()), [Some(0..), Some(0), Some(0)])
}

fn analysis_passes(analysis: Node<'_>) -> bool {
    let (verdict, checks) = (analysis.get("verdict"), analysis.get("checks"));
    let is_text = |node: Node<'_>| !node.exists() || node.str().is_some();
    let is_ok = |check: Node<'_>| {
        check.get("ok").bool() == Some(true) && is_text(check.get("name")) && is_text(check.get("detail"))
    };
    analysis.is_object()
        && (!verdict.exists() || verdict.is("pass"))
        && (!checks.exists() || (checks.is_array() && checks.items().all(is_ok)))
}

/// Each subject, and whether it may be signed `pass`. What the requirements name and is absent may not.
pub fn with_requirements(
    subjects: Vec<Subject>,
    entries: &[Entry],
    requirements: Option<Node<'_>>,
) -> BTreeMap<String, bool> {
    let mut all: BTreeMap<_, _> = subjects.into_iter().map(|subject| (subject.name, subject.passes)).collect();
    let listed =
        |key: &'static str| requirements.into_iter().flat_map(move |requirements| requirements.get(key).items());
    for lane in listed("lanes").filter_map(|lane| lane.get("lane").str()) {
        all.entry(format!("lane:{lane}")).or_insert(false);
    }
    for wanted in listed("artifacts") {
        let fits = |entry: &Entry| {
            wanted.get("path").is(&entry.path)
                || wanted.get("pathPrefix").str().is_some_and(|prefix| entry.path.starts_with(prefix))
        };
        *all.entry(wanted.get("subject").str().unwrap_or_default().to_owned()).or_insert(true) &=
            entries.iter().any(fits);
    }
    all
}
