//! A reviewer's signed verdicts, against the bundle that they are about.

use std::collections::{HashMap, HashSet};

use super::documents::{self, TIERS};
use super::rollup::{self, Subject};
use crate::json::{self, Document, Node};
use crate::model::{Code, Finding, Outcome, quote};
use crate::pipeline::expectations;
use crate::pipeline::request::Request;
use crate::policy::requirements::staleness;
use crate::trust::{self, Signature, SignatureError};
use crate::util::text;

pub fn shape(certification: Node<'_>) -> Vec<Finding> {
    const INVALID: Code = Code::CertificationSchemaInvalid;
    let mut findings = json::ELIZAOS_CERTIFICATION.check(certification, INVALID);
    if json::gave_up(&findings) {
        return findings;
    }
    let mut subjects = HashSet::new();
    for verdict in certification.get("verdicts").items() {
        let (subject, notes) = (verdict.get("subject"), verdict.get("notes"));
        findings.extend(
            (!subjects.insert(subject.str())).then(|| subject.expected(INVALID, "a subject that no other verdict has")),
        );
        let unexplained =
            verdict.get("verdict").is("waived") && notes.str().is_none_or(|notes| notes.trim().is_empty());
        findings.extend(unexplained.then(|| notes.expected(INVALID, "notes that say why it is waived")));
    }
    let expires = certification.get("expiresAt");
    let backwards = expires.time().zip(certification.get("createdAt").time()).is_some_and(|(end, start)| end <= start);
    findings.extend(backwards.then(|| expires.expected(INVALID, "a time after createdAt")));
    findings
}

pub fn tier(tier: Node<'_>, request: &Request) -> Option<Finding> {
    let rank = |name: Option<&str>| TIERS.iter().position(|tier| Some(*tier) == name);
    let required = request.required_tier.as_deref().filter(|required| rank(tier.str()) < rank(Some(required)))?;
    Some(tier.finding(
        Code::CertificationTierInsufficient,
        format!("expected the tier {required} or higher, found {}", quote(tier.str().unwrap_or_default())),
    ))
}

/// Whether it certifies this manifest and this run.
pub fn binding(certification: Node<'_>, outcome: &Outcome, meta: Option<Node<'_>>) -> Vec<Finding> {
    let pinned = certification.get("bundleSha");
    let foreign = outcome.control_files.first().is_none_or(|manifest| !pinned.is(&manifest.sha256.hex()));
    let mut findings =
        Vec::from_iter(foreign.then(|| {
            pinned.finding(Code::CertificationBundleTampered, "bundleSha is not the SHA-256 of this manifest")
        }));
    for (key, meta) in ["commit", "branch", "tier"].into_iter().zip(meta.into_iter().cycle()) {
        let [certified, ran] = [certification, meta].map(|side| side.get(key).str().unwrap_or_default());
        if certified != ran && !(key == "commit" && expectations::same_commit(certified, ran)) {
            let message = format!("expected the {key} {} as in meta.json, found {}", quote(ran), quote(certified));
            findings.push(certification.get(key).finding(Code::CertificationMetaMismatch, message));
        }
    }
    findings
}

pub fn signer(certification: Node<'_>, request: &Request) -> Result<String, SignatureError> {
    let field = |name| certification.get("signature").get(name).str().unwrap_or_default().to_owned();
    let signature = Signature::Ed25519 { key_id: field("publicKeyFingerprint"), base64: field("value") };
    let payload = documents::signed_bytes(certification).unwrap_or_default();
    trust::verify(&payload, &signature, &request.keys, None, request.now).map(|trusted| trusted.key_id().to_owned())
}

pub fn coverage(certification: Node<'_>, outcome: &Outcome, subjects: Vec<Subject>, request: &Request) -> Vec<Finding> {
    const INCOMPLETE: Code = Code::CertificationVerdictIncomplete;
    let verdicts = certification.get("verdicts");
    let listed: HashSet<String> = outcome.entries.iter().map(|entry| text::nfc(&entry.path)).collect();
    let cited = verdicts
        .items()
        .flat_map(|verdict| verdict.get("evidence").items())
        .filter_map(|path| Some((path, path.str()?)));
    let strangers = cited.filter(|(_, path)| !listed.contains(&text::nfc(path)));
    let mut findings: Vec<_> = strangers
        .map(|(node, path)| node.finding(INCOMPLETE, format!("a verdict cites {}, which is no artifact", quote(path))))
        .collect();
    let judged: HashMap<_, _> =
        verdicts.items().map(|verdict| (verdict.get("subject").str(), verdict.get("verdict"))).collect();
    for (subject, passes) in
        rollup::with_requirements(subjects, &outcome.entries, request.requirements.as_deref().map(Document::root))
    {
        findings.extend(match judged.get(&Some(subject.as_str())) {
            None => Some(verdicts.finding(INCOMPLETE, format!("there is no verdict on {}", quote(&subject)))),
            Some(verdict) if verdict.is("pass") && !passes => Some(verdict.finding(
                INCOMPLETE,
                format!("{} is signed as passed, but its artifacts do not show that", quote(&subject)),
            )),
            Some(_) => None,
        });
    }
    findings
}

pub fn age(certification: Node<'_>, request: &Request) -> Option<Finding> {
    let (created, expires) = (certification.get("createdAt"), certification.get("expiresAt"));
    let expired = expires
        .time()
        .filter(|end| request.now > *end)
        .map(|end| expires.finding(Code::CertificationStale, format!("it expired on {}", end.date_naive())));
    expired.or_else(|| {
        Some(created.finding(Code::CertificationStale, staleness(created.time(), request.max_age, request.now)?))
    })
}

pub fn failures(certification: Node<'_>) -> Vec<Finding> {
    let finding = |verdict: Node<'_>| {
        let subject = quote(verdict.get("subject").str().unwrap_or_default());
        verdict.get("verdict").finding(Code::CertificationVerdictFailures, format!("the reviewer failed {subject}"))
    };
    certification.get("verdicts").items().filter(|verdict| verdict.get("verdict").is("fail")).map(finding).collect()
}
