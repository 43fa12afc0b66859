//! Reads the certification of an elizaOS bundle, and checks as much of it as the caller asks for.

use super::documents::CERTIFICATION;
use super::rollup::Subject;
use super::verdicts::{age, binding, coverage, failures, shape, signer, tier};
use crate::json::{Document, Node, Quoting};
use crate::model::{Clean, Code, Finding, Outcome};
use crate::pipeline::request::Request;
use crate::pipeline::{expectations, signatures};
use crate::policy::requirements::staleness;
use crate::read::control::Control;
use crate::read::paths;
use crate::source::{ReadError, Root, SafePath, host};

pub fn check(outcome: &mut Outcome, root: &Root, meta: Option<Node<'_>>, subjects: Vec<Subject>, request: &Request) {
    let intact = outcome.ok();
    let document = read(outcome, root, request);
    let certification = document.as_ref().map(Document::root);
    outcome
        .findings
        .extend([meta, certification].into_iter().flatten().find_map(|claim| tier(claim.get("tier"), request)));
    outcome
        .findings
        .extend(certification.or(meta).and_then(|claim| expectations::commit(claim.get("commit"), request)));
    let Some((document, certification)) = document.as_ref().zip(certification) else {
        signatures::absent(
            outcome,
            request,
            "Put certification.json into the bundle, or name it with --certification FILE.",
        );
        let stale = request.max_age.and_then(|most| staleness(outcome.claims.created, Some(most), request.now));
        outcome.findings.extend(stale.map(|why| Finding::new(Code::CertificationStale, why)));
        let unjudged = || {
            Finding::new(
                Code::CertificationVerdictIncomplete,
                "--requirements needs a certification, and there is none",
            )
        };
        return outcome.findings.extend(request.requirements.as_ref().map(|_| unjudged()));
    };
    outcome.findings.extend(binding(certification, outcome, meta));
    match certification.get("signature") {
        signature if !signature.exists() => {
            signatures::absent(outcome, request, "Sign the bytes that `evidence payload` prints.")
        }
        _ if request.keys.is_empty() => signatures::unchecked(outcome, document.path()),
        _ => signatures::record(outcome, document.path(), signer(certification, request)),
    }
    let asked = !request.keys.is_empty()
        || request.certification.is_some()
        || request.requirements.is_some()
        || request.max_age.is_some();
    if !asked {
        return outcome.not_checked.push("the certification's verdicts and age (--trust)".into());
    }
    if intact {
        outcome.findings.extend(coverage(certification, outcome, subjects, request));
    } else {
        outcome.findings.push(
            Finding::new(Code::CertificationBundleTampered, "the bundle that is certified is not intact")
                .in_file(document.path()),
        );
    }
    outcome.findings.extend(age(certification, request));
    outcome.findings.extend(failures(certification));
    outcome.checked.push("the certification: its verdicts against the artifacts, and its age".into());
}

/// The certification, if there is one and it has the right shape.
fn read(outcome: &mut Outcome, root: &Root, request: &Request) -> Option<Document> {
    let (name, bytes) = match &request.certification {
        Some(path) => {
            let name = Clean::typed_name(path).reopen();
            let bytes = host::read(path).map_err(|fault| paths::CERTIFICATION.refuse(&name, &fault).into());
            (name, outcome.accept(bytes)?)
        }
        None if root.kind(&SafePath::new(CERTIFICATION).ok()?) == Err(ReadError::Missing) => return None,
        None => (CERTIFICATION.to_owned(), outcome.read_named(root, CERTIFICATION, &paths::CERTIFICATION)?),
    };
    let document = outcome.accept(Document::parse(&name, bytes, Quoting::Never, Code::CertificationSchemaInvalid))?;
    let faults = shape(document.root());
    let usable = faults.is_empty();
    outcome.findings.extend(faults);
    usable.then_some(document)
}
