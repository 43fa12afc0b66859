//! The certification of an elizaOS bundle: a reviewer's signed verdicts on a run.

use super::documents::{self, CERTIFICATION, TIERS};
use super::verdicts;
use crate::formats::{Options, ReadFiles, Signature, Signed, SignedItem};
use crate::json::{Document, Node, Quoting};
use crate::model::{Check, Code, Finding, Ledger, quote};
use crate::read::paths::{self, Role};
use crate::read::{JsonRules, Loader};
use crate::source::host::LoadedFile;
use crate::source::{ReadError, SafePath};
use crate::util::time;

const INVALID: Code = Code::CertificationSchemaInvalid;
pub const FILE: Role = Role { not_file: INVALID, missing: INVALID, unreadable: INVALID, ..paths::ENTRY };

/// Parses a certification that the caller named.
pub fn parse(file: &LoadedFile) -> Result<Document, Box<Finding>> {
    let bytes = file.bytes.as_ref().map_err(|error| FILE.refuse(&file.name, error))?;
    Document::parse(&file.name, bytes.clone(), Quoting::Never, INVALID)
}

/// The caller's certification or else the bundle's own, if there is one and it has the right shape.
pub(super) fn load(loader: &mut Loader<'_>, named: Option<&LoadedFile>) -> Option<Document> {
    let path = SafePath::fixed(CERTIFICATION);
    let document = match named {
        Some(file) => loader.ok(parse(file))?,
        None if loader.root().kind(&path) == Err(ReadError::Missing) => return None,
        None => loader.json(&path, &FILE, JsonRules::evidence(INVALID))?,
    };
    let findings = verdicts::check_shape(document.root());
    let is_usable = findings.is_empty();
    loader.report_all(findings);
    is_usable.then_some(document)
}

pub(super) fn signed(certification: Option<&Document>) -> Signed<'_> {
    let Some(document) = certification else {
        return Signed::No {
            help: "Put certification.json into the bundle, or name it with --certification FILE.".into(),
        };
    };
    let signature = document.root().get("signature");
    let (Some(key_id), Some(value)) = (signature.get("publicKeyFingerprint").str(), signature.get("value").str())
    else {
        return Signed::No { help: "Sign the bytes that `evidence payload` prints.".into() };
    };
    Signed::Yes(SignedItem {
        path: document.path(),
        signature: Signature::Ed25519 { key_id: key_id.to_owned(), base64: value.to_owned() },
        payload: Box::new(|| documents::signed_bytes(document.root())),
        identity: None,
    })
}

/// The run that a certification is about.
pub(super) struct Run<'a> {
    pub manifest: Node<'a>,
    pub meta: Option<Node<'a>>,
    pub read: &'a ReadFiles<'a>,
    pub options: Options<'a>,
}

impl Run<'_> {
    /// Checks as much of the certification as the caller asks for.
    pub fn check(&self, certification: Option<&Document>, ledger: &mut Ledger) -> Vec<Finding> {
        let mut findings = Vec::from_iter(self.check_tier(certification.map(Document::root), ledger));
        let Some(document) = certification else {
            findings.extend(self.check_uncertified(ledger));
            return findings;
        };
        let (certification, options) = (document.root(), self.options);
        findings.extend(verdicts::check_binding(certification, self.read.control_files.first(), self.meta));
        let is_asked_for = options.has_trusted_keys
            || options.elizaos.certification.as_deref().is_some()
            || options.elizaos.requirements.as_deref().is_some()
            || options.max_age.is_some();
        if !is_asked_for {
            ledger.skipped("the certification's verdicts and age (--trust)");
            return findings;
        }
        findings.extend(verdicts::check_age(certification, options.max_age, options.now));
        findings.extend(verdicts::failures(certification));
        if let Some(max_age) = options.max_age {
            ledger.done(Check::MaxAge, format!("{}: {}", Check::MaxAge, time::format_span(max_age)));
        }
        if !self.read.is_intact {
            let finding = Finding::new(Code::CertificationBundleTampered, "the bundle that is certified is not intact");
            findings.push(finding.in_file(document.path()));
            ledger.blocked(Check::Certification);
            ledger.blocked(Check::Requirements);
            return findings;
        }
        findings.extend(verdicts::check_coverage(
            certification,
            self.read,
            options.elizaos.requirements.as_deref().map(Document::root),
        ));
        ledger.done(Check::Certification, "the certification: its verdicts against the artifacts, and its age");
        if options.elizaos.requirements.as_deref().is_some() {
            ledger.done(Check::Requirements, "that it judges the lanes and artifacts of --requirements");
        }
        findings
    }

    fn check_tier(&self, certification: Option<Node<'_>>, ledger: &mut Ledger) -> Option<Finding> {
        let required = self.options.elizaos.required_tier.as_deref()?;
        let stated: Vec<_> = self.meta.into_iter().chain(certification).map(|document| document.get("tier")).collect();
        if stated.is_empty() {
            ledger.blocked(Check::RequiredTier);
            return None;
        }
        ledger.done(Check::RequiredTier, format!("{}: {required}", Check::RequiredTier));
        let rank = |name: Option<&str>| TIERS.iter().position(|tier| Some(*tier) == name);
        let too_low = stated.into_iter().find(|tier| rank(tier.str()) < rank(Some(required)))?;
        let message = format!("expected the tier {required} or higher, found {}", quote(too_low.str().unwrap_or("")));
        Some(too_low.finding(Code::CertificationTierInsufficient, message))
    }

    /// Without a certification, the age is that of the run itself.
    fn check_uncertified(&self, ledger: &mut Ledger) -> Vec<Finding> {
        let mut findings = Vec::new();
        ledger.blocked(Check::Certification);
        if let Some(max_age) = self.options.max_age
            && let Some(created) = self.manifest.get("createdAt").time()
        {
            ledger.done(Check::MaxAge, format!("{}: {}", Check::MaxAge, time::format_span(max_age)));
            if let Some(why) = time::staleness(created, Some(max_age), self.options.now) {
                findings.push(Finding::new(Code::CertificationStale, why));
            }
        }
        if self.options.elizaos.requirements.as_deref().is_some() {
            let message = "--requirements needs a certification, and there is none";
            let finding = Finding::new(Code::CertificationVerdictIncomplete, message);
            findings.push(ledger.cannot_check(Check::Requirements, finding));
        }
        findings
    }
}
