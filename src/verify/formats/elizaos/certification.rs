//! Reads the certification of an elizaOS bundle, and checks as much of it as the caller asks for.

use crate::format::elizaos::CERTIFICATION;
use crate::options::Options;
use crate::report::{Clean, Code, Finding, Outcome};
use crate::rules::elizaos::certification::{age, binding, coverage, failures, shape, signer, tier};
use crate::rules::elizaos::rollup::Subject;
use crate::rules::policy::staleness;
use crate::rules::{expectations, paths, signatures};
use crate::schema::{Document, Node, Quoting};
use crate::source::{Fault, Root, SafePath, host};
use crate::verify::formats::control::Control;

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
    outcome.findings.extend(failures(certification));
    outcome.checked.push("the certification: its verdicts against the artifacts, and its age".into());
}

/// The certification, if there is one and it has the right shape.
fn read(outcome: &mut Outcome, root: &Root, options: &Options) -> Option<Document> {
    let (name, bytes) = match &options.certification {
        Some(path) => {
            let name = Clean::typed_name(path).reopen();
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
