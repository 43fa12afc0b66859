//! Orcy exports, and the trailers of a real repository.

use serde_json::{Value, json};

use crate::support::*;

const FILE: &str = "task.json";

fn link(id: &str, kind: &str, title: &str) -> Value {
    json!({"linkId": id, "evidenceType": kind, "evidenceId": id, "title": title, "url": null, "verificationState": "unverified", "linkSources": ["commit_trailer"], "confidence": 1,
        "linkedBy": {"type": "agent", "id": "a"}, "linkedAt": "2026-11-30T00:00:00.000Z", "status": "active", "correctionReason": null, "replacementLinkId": null})
}

pub fn export(active: &[Value], corrected: &[Value]) -> String {
    let kind = |link: &Value| link["evidenceType"].as_str().unwrap().to_owned();
    let summary = json!({"totalLinks": active.len(), "activeLinks": active.len(), "historyCount": corrected.len(), "correctedCount": corrected.len(),
        "byType": active.iter().map(|link| (kind(link), 1)).collect::<Value>(), "byVerificationState": {"unverified": active.len()}, "hasExternalRepositoryEvidence": false, "activeGapCount": 0});
    json!({"target": {"type": "task", "id": "T-1", "habitatId": "h"}, "repository": null, "completeness": {"status": "complete"}, "summary": summary,
        "groups": active.iter().map(|link| json!({"evidenceType": kind(link), "items": [link]})).collect::<Value>(), "activeGaps": [], "history": {"links": corrected, "resolvedGaps": []}, "warnings": []})
    .to_string()
}

pub fn task() -> Scratch {
    let scratch = Scratch::new();
    scratch.write(FILE, export(&[link("l1", "commit", "1234567"), link("l2", "branch", "main")], &[]));
    scratch
}

#[test]
fn invariants_and_the_derived_status() {
    assert_eq!(task().verify(FILE).codes(&[]).warns(&[]).json()["completeness"], "complete");
    for (pointer, value, code) in [
        ("/groups/0/items/0/confidence", json!(2), "orcy-schema-invalid"),
        ("/groups/0/items/0/linkId", json!("l2"), "orcy-inconsistent"),
        ("/groups/0/items/0/status", json!("removed"), "orcy-inconsistent"),
        ("/summary/byType/review", json!(0), "orcy-inconsistent"),
        ("/summary/activeGapCount", json!(1), "orcy-inconsistent"),
        ("/completeness/status", json!("not_applicable"), "orcy-status-mismatch"),
        ("/completeness/status", json!("partial"), "orcy-status-mismatch"),
    ] {
        task().set(FILE, pointer, value).verify(FILE).codes(&[code]);
    }
    task()
        .set(FILE, "/groups/0/items/0/url", "https://github.com/o/r/pull/1")
        .verify(".")
        .codes(&[])
        .warns(&["orcy-unusual"]);
    let scratch = task();
    scratch
        .write("d/task.json", scratch.read(FILE))
        .draft("d", "1.0.0", "--fixture")
        .exits(0)
        .says("\"code-evidence\"");
    assert_eq!(scratch.verify("d").codes(&[]).json()["verifiedEntries"][0]["status"], "complete");
}

#[test]
fn the_record_is_append_only() {
    let (scratch, kept) = (task(), [link("l2", "branch", "main")]);
    let mut corrected = link("l1", "commit", "1234567");
    (corrected["status"], corrected["correctionReason"]) = (json!("incorrect"), json!("wrong_task"));
    scratch.write("new.json", export(&kept, &[corrected])).run("evidence diff task.json new.json --json").codes(&[]);
    scratch.run("evidence diff new.json task.json --json").codes(&["orcy-history-rewritten"]).says("active again");
    scratch
        .write("new.json", export(&kept, &[]))
        .run("evidence diff task.json new.json --json")
        .codes(&["orcy-history-rewritten"])
        .says("vanished");
}

#[test]
fn commits_branches_and_trailers_are_looked_up() {
    let scratch = task();
    scratch.git("init -q");
    let commit = |file: &str, message: &str| {
        scratch.write(file, message).git(&format!("add {file}"));
        scratch.git(&format!("commit -q -m '{message}'"));
        scratch.git("rev-parse HEAD")
    };
    let plain = commit("a", "Start\n\nOrcy-Task: T-9\n\nThat was no trailer.");
    let linked = commit("src/b", "Fix\n\norcy-task: T-1\nOrcy-Mission: M-1\nTicket: 7");
    let looked_up = |id: &str, branch: &str| {
        scratch
            .write(FILE, export(&[link("l1", "commit", &id[..7]), link("l2", "branch", branch)], &[]))
            .verify("task.json --repo .")
            .codes(&[])
    };
    looked_up(&linked, "main").warns(&[]);
    looked_up(&plain, "main").warns(&["orcy-trailer-missing"]);
    looked_up("1234567", "gone").warns(&["commit-not-found", "orcy-branch-not-found"]);

    let item = |trailer, id| json!({"trailer": trailer, "id": id, "commits": [linked], "files": ["src/b"]});
    let all = scratch.run("evidence links --repo . --json").codes(&[]).json();
    assert_eq!(
        (&all["items"], &all["unlinked"]),
        (&json!([item("Orcy-Mission", "M-1"), item("Orcy-Task", "T-1")]), &json!([plain]))
    );
    let last = scratch.run("evidence links HEAD~1..HEAD --trailer ticket --json").json();
    assert_eq!((&last["items"][2], &last["unlinked"]), (&item("ticket", "7"), &json!([])));
    scratch.run("evidence links").exits(0).says(&linked).says("src/b");
    scratch.run("evidence links nowhere..HEAD --json").codes(&["repository-unreadable"]);
}
