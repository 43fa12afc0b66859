//! The rules of a certification: its shape, the run that it is bound to, and its verdicts against the artifacts.

use std::collections::{HashMap, HashSet};

use chrono::TimeDelta;

use super::rollup;
use crate::formats::ReadFiles;
use crate::json::{self, Node};
use crate::model::{Code, FileDigest, Finding, quote, same_commit};
use crate::util::text::nfc;
use crate::util::time::{self, Time};

pub fn check_shape(certification: Node<'_>) -> Vec<Finding> {
    const INVALID: Code = Code::CertificationSchemaInvalid;
    let mut findings = json::ELIZAOS_CERTIFICATION.check(certification, INVALID);
    if json::gave_up(&findings) {
        return findings;
    }
    let mut subjects = HashSet::new();
    for verdict in certification.get("verdicts").items() {
        let (subject, notes) = (verdict.get("subject"), verdict.get("notes"));
        if !subjects.insert(subject.str()) {
            findings.push(subject.expected(INVALID, "a subject that no other verdict has"));
        }
        if verdict.get("verdict").is("waived") && notes.str().is_none_or(|notes| notes.trim().is_empty()) {
            findings.push(notes.expected(INVALID, "notes that say why it is waived"));
        }
    }
    let expires = certification.get("expiresAt");
    if let (Some(start), Some(end)) = (certification.get("createdAt").time(), expires.time())
        && end <= start
    {
        findings.push(expires.expected(INVALID, "a time after createdAt"));
    }
    findings
}

/// Checks that it certifies this manifest and this run.
pub fn check_binding(certification: Node<'_>, manifest: Option<&FileDigest>, meta: Option<Node<'_>>) -> Vec<Finding> {
    let mut findings = Vec::new();
    let pinned = certification.get("bundleSha");
    if !manifest.is_some_and(|manifest| pinned.is(&manifest.sha256.hex())) {
        let message = "bundleSha is not the SHA-256 of this manifest";
        findings.push(pinned.finding(Code::CertificationBundleTampered, message));
    }
    let Some(meta) = meta else { return findings };
    for key in ["commit", "branch", "tier"] {
        let [certified, ran] = [certification, meta].map(|side| side.get(key).str().unwrap_or_default());
        if certified != ran && !(key == "commit" && same_commit(certified, ran)) {
            let message = format!("expected the {key} {} as in meta.json, found {}", quote(ran), quote(certified));
            findings.push(certification.get(key).finding(Code::CertificationMetaMismatch, message));
        }
    }
    findings
}

/// Checks that the verdicts cite only artifacts, judge every subject, and pass only what the artifacts show passing.
pub fn check_coverage(certification: Node<'_>, read: &ReadFiles<'_>, requirements: Option<Node<'_>>) -> Vec<Finding> {
    const INCOMPLETE: Code = Code::CertificationVerdictIncomplete;
    let verdicts = certification.get("verdicts");
    let artifacts: HashSet<String> = read.files.iter().map(|file| nfc(file.path.as_str())).collect();
    let (mut findings, mut judged) = (Vec::new(), HashMap::new());
    for verdict in verdicts.items() {
        judged.insert(verdict.get("subject").str(), verdict.get("verdict"));
        for cited in verdict.get("evidence").items() {
            if let Some(path) = cited.str()
                && !artifacts.contains(&nfc(path))
            {
                let message = format!("a verdict cites {}, which is no artifact", quote(path));
                findings.push(cited.finding(INCOMPLETE, message));
            }
        }
    }
    for (subject, passes) in rollup::subjects(read, requirements) {
        match judged.get(&Some(subject.as_str())) {
            None => findings.push(verdicts.finding(INCOMPLETE, format!("there is no verdict on {}", quote(&subject)))),
            Some(verdict) if verdict.is("pass") && !passes => {
                let message = format!("{} is signed as passed, but its artifacts do not show that", quote(&subject));
                findings.push(verdict.finding(INCOMPLETE, message));
            }
            Some(_) => {}
        }
    }
    findings
}

pub fn check_age(certification: Node<'_>, max_age: Option<TimeDelta>, now: Time) -> Option<Finding> {
    let (created, expires) = (certification.get("createdAt"), certification.get("expiresAt"));
    if let Some(end) = expires.time().filter(|end| now > *end) {
        return Some(expires.finding(Code::CertificationStale, format!("it expired on {}", end.date_naive())));
    }
    let Some(made) = created.time() else {
        return Some(created.expected(Code::CertificationStale, "a date to tell the age from").unwaivable());
    };
    time::staleness(made, max_age, now).map(|why| created.finding(Code::CertificationStale, why))
}

pub fn failures(certification: Node<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for verdict in certification.get("verdicts").items() {
        if verdict.get("verdict").is("fail") {
            let message = format!("the reviewer failed {}", quote(verdict.get("subject").str().unwrap_or_default()));
            findings.push(verdict.get("verdict").finding(Code::CertificationVerdictFailures, message));
        }
    }
    findings
}
