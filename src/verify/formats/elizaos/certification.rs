//! A reviewer's signed verdicts on an elizaOS bundle.

use std::collections::{HashMap, HashSet};

use unicode_normalization::UnicodeNormalization;

use super::rollup::{self, Subject};
use crate::base::text;
use crate::format::elizaos::{self, CERTIFICATION, TIERS};
use crate::options::Options;
use crate::report::{Clean, Code, Finding, Outcome, quote};
use crate::rules::policy::staleness;
use crate::rules::{expectations, paths, signatures};
use crate::schema::{self, Document, Node, Quoting};
use crate::signature::{self, Key, Refusal};
use crate::source::{Fault, Root, SafePath, host};

pub fn check(outcome: &mut Outcome, root: &Root, meta: Option<Node<'_>>, subjects: Vec<Subject>, options: &Options) {
    let intact = outcome.ok();
    let document = read(outcome, root, options);
    let certification = document.as_ref().map(Document::root);
    outcome
        .findings
        .extend([meta, certification].into_iter().flatten().find_map(|claim| tier(claim.get("tier"), options)));
    outcome
        .findings
        .extend(certification.or(meta).and_then(|claim| expectations::commit(claim.get("commit"), options)));
    let Some((document, certification)) = document.as_ref().zip(certification) else {
        signatures::absent(
            outcome,
            options,
            "Put certification.json into the bundle, or name it with --certification FILE.",
        );
        let stale = options.max_age.and_then(|most| staleness(outcome.claims.created, Some(most), options.now));
        outcome.findings.extend(stale.map(|why| Finding::new(Code::CertificationStale, why)));
        let unjudged = || {
            Finding::new(
                Code::CertificationVerdictIncomplete,
                "--requirements needs a certification, and there is none",
            )
        };
        return outcome.findings.extend(options.requirements.as_ref().map(|_| unjudged()));
    };
    outcome.findings.extend(binding(certification, outcome, meta));
    match certification.get("signature") {
        signature if !signature.exists() => {
            signatures::absent(outcome, options, "Sign the bytes that `evidence payload` prints.")
        }
        _ if options.keys.is_empty() => signatures::unchecked(outcome, document.path()),
        _ => signatures::record(outcome, document.path(), signer(certification, options)),
    }
    let asked = !options.keys.is_empty()
        || options.certification.is_some()
        || options.requirements.is_some()
        || options.max_age.is_some();
    if !asked {
        return outcome.not_checked.push("the certification's verdicts and age (--trust)".into());
    }
    if intact {
        outcome.findings.extend(coverage(certification, outcome, subjects, options));
    } else {
        outcome.findings.push(
            Finding::new(Code::CertificationBundleTampered, "the bundle that is certified is not intact")
                .in_file(document.path()),
        );
    }
    outcome.findings.extend(age(certification, options));
    let failed = certification.get("verdicts").items().filter(|verdict| verdict.get("verdict").is("fail"));
    outcome.findings.extend(failed.map(|verdict| {
        verdict
            .get("verdict")
            .finding(Code::CertificationVerdictFailures, format!("the reviewer failed {}", name(verdict)))
    }));
    outcome.checked.push("the certification: its verdicts against the artifacts, and its age".into());
}

fn name(verdict: Node<'_>) -> String {
    quote(verdict.get("subject").str().unwrap_or_default())
}

/// The certification, if there is one and it has the right shape.
fn read(outcome: &mut Outcome, root: &Root, options: &Options) -> Option<Document> {
    let (name, bytes) = match &options.certification {
        Some(path) => {
            let name = Clean::typed_path(path.file_name().map_or(path, std::path::Path::new)).reopen();
            let bytes = host::read(path).map_err(|fault| paths::CERTIFICATION.refuse(&name, &fault).into());
            (name, outcome.accept(bytes)?)
        }
        None if root.kind(&SafePath::new(CERTIFICATION).ok()?) == Err(Fault::Missing) => return None,
        None => (CERTIFICATION.to_owned(), outcome.read_named(root, CERTIFICATION, &paths::CERTIFICATION)?),
    };
    let document = outcome.accept(Document::parse(&name, bytes, Quoting::Never, Code::CertificationSchemaInvalid))?;
    let faults = shape(document.root());
    let usable = faults.is_empty();
    outcome.findings.extend(faults);
    usable.then_some(document)
}

fn shape(certification: Node<'_>) -> Vec<Finding> {
    const INVALID: Code = Code::CertificationSchemaInvalid;
    let mut findings = schema::ELIZAOS_CERTIFICATION.check(certification, INVALID);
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

fn tier(tier: Node<'_>, options: &Options) -> Option<Finding> {
    let rank = |name: Option<&str>| TIERS.iter().position(|tier| Some(*tier) == name);
    let required = options.required_tier.as_deref().filter(|required| rank(tier.str()) < rank(Some(required)))?;
    Some(tier.finding(
        Code::CertificationTierInsufficient,
        format!("expected the tier {required} or higher, found {}", quote(tier.str().unwrap_or_default())),
    ))
}

/// Whether it certifies this manifest and this run.
fn binding(certification: Node<'_>, outcome: &Outcome, meta: Option<Node<'_>>) -> Vec<Finding> {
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

fn signer(certification: Node<'_>, options: &Options) -> Result<String, Refusal> {
    let named =
        |key: &&Key| signature::ed25519_fingerprint(key) == certification.at("signature.publicKeyFingerprint").str();
    let keys: Vec<_> = options.keys.iter().filter(named).collect();
    let value =
        certification.at("signature.value").str().and_then(|value| text::base64(value.as_bytes())).unwrap_or_default();
    let payload = elizaos::signed_bytes(certification).unwrap_or_default();
    if !keys.iter().all(|key| signature::verifies_ed25519(key, &payload, &value)) {
        return Err(signature::does_not_fit());
    }
    signature::admit(keys, None, options.now)
}

fn coverage(certification: Node<'_>, outcome: &Outcome, subjects: Vec<Subject>, options: &Options) -> Vec<Finding> {
    const INCOMPLETE: Code = Code::CertificationVerdictIncomplete;
    let verdicts = certification.get("verdicts");
    let listed: HashSet<String> = outcome.entries.iter().map(|entry| entry.path.nfc().collect()).collect();
    let cited = verdicts
        .items()
        .flat_map(|verdict| verdict.get("evidence").items())
        .filter_map(|path| Some((path, path.str()?)));
    let strangers = cited.filter(|(_, path)| !listed.contains(&path.nfc().collect::<String>()));
    let mut findings: Vec<_> = strangers
        .map(|(node, path)| node.finding(INCOMPLETE, format!("a verdict cites {}, which is no artifact", quote(path))))
        .collect();
    let judged: HashMap<_, _> =
        verdicts.items().map(|verdict| (verdict.get("subject").str(), verdict.get("verdict"))).collect();
    for (subject, passes) in
        rollup::with_requirements(subjects, &outcome.entries, options.requirements.as_deref().map(Document::root))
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

fn age(certification: Node<'_>, options: &Options) -> Option<Finding> {
    let (created, expires) = (certification.get("createdAt"), certification.get("expiresAt"));
    let expired = expires
        .time()
        .filter(|end| options.now > *end)
        .map(|end| expires.finding(Code::CertificationStale, format!("it expired on {}", end.date_naive())));
    expired.or_else(|| {
        Some(created.finding(Code::CertificationStale, staleness(created.time(), options.max_age, options.now)?))
    })
}
