//! A manifest for a folder. The verifier's own rules read the files, so a draft holds what they will find.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

pub use super::ids::slug;
use super::ids::{self, ReleaseMarks};
pub use super::template::Release;
use super::template::SIGNATURE_NAME;
use super::{Exact, Refused, pretty, refused};
use crate::format::bundle::{MANIFEST_NAME, Manifest};
use crate::options::Options;
use crate::report::{Code, Entry, Finding, Outcome, Severity, quote};
use crate::rules::{MANIFEST_RULES, kinds, paths, regression, secrets, waivers};
use crate::schema::{self, Document, Quoting};
use crate::source::{Found, Root, SafePath};
use crate::verify::formats::bundle::entries;
use crate::verify::look::look_at;

/// `--entry ID[:KIND]=PATH`.
#[derive(Clone, Debug)]
pub struct Named {
    pub id: String,
    pub kind: Option<String>,
    pub path: String,
}

pub struct Request<'a> {
    pub release: Release,
    pub named: Vec<Named>,
    pub baseline: Option<Outcome>,
    /// Whether a file is the one that the manifest is being written to.
    pub is_output: &'a dyn Fn(&str) -> bool,
}

pub fn draft(root: &Root, request: &Request<'_>, options: &Options) -> Result<Exact, Refused> {
    let found = root.walk().map_err(|fault| refused([paths::ENTRY.refuse(".", &fault)]))?;
    let mut outcome = Outcome::default();
    let files = files(found, request, &mut outcome.findings);
    let planned = plan(root, &files, request, options, &mut outcome.findings);
    if planned.is_empty() && outcome.ok() {
        return Err(refused([Finding::new(Code::EntryMissing, "the folder holds no file to list")
            .help("Put the evidence into it first.")]));
    }

    let provisional = parse(pretty(&request.release.manifest(&planned, &[])))?;
    entries::check(&mut outcome, root, &Manifest::new(provisional.root()), options);
    outcome.findings.retain(|finding| finding.code != Code::StatusMismatch);
    for finding in &mut outcome.findings {
        // The manifest that a claim points into is never printed.
        finding.claim = None;
        finding.severity = if finding.code == Code::EntryNotPassing { Severity::Error } else { finding.severity };
    }
    let before = request.baseline.as_ref().map_or(&[][..], |baseline| &baseline.entries);
    let regressions = request.baseline.iter().flat_map(|_| regression::against_release(before, &mut outcome.entries));
    let regressions: Vec<_> = regressions
        .map(|finding| {
            finding
                .severity(Severity::Warning)
                .help("The bundle will be rejected for this, unless the policy waives it.")
        })
        .collect();
    outcome.findings.extend(regressions);
    waivers::apply(&mut outcome, options);
    outcome.findings.retain(|finding| finding.code != Code::WaiverUnused);
    if !outcome.ok() {
        return Err(refused(outcome.findings));
    }

    let bytes = pretty(&request.release.manifest(&outcome.entries, before));
    let document = parse(bytes.clone())?;
    let manifest = Manifest::new(document.root());
    outcome.findings.extend(schema::MANIFEST.check(manifest.root, Code::BundleSchemaInvalid));
    outcome.findings.extend(secrets::in_manifest(&document));
    outcome.findings.extend(MANIFEST_RULES.iter().flat_map(|rule| rule(&manifest, options)));
    Exact::unless(outcome.findings, bytes)
}

fn parse(bytes: Vec<u8>) -> Result<Document, Refused> {
    Document::parse("(draft)", bytes, Quoting::Masked, Code::BundleJsonInvalid).map_err(|finding| refused([*finding]))
}

fn files(found: Vec<Found>, request: &Request<'_>, findings: &mut Vec<Finding>) -> Vec<SafePath> {
    let mut files = Vec::new();
    for item in found {
        match paths::listable(item) {
            Err(finding) => findings.push(*finding),
            Ok(None) => {}
            // A fixture declares no signature, so one that lies there would be unlisted.
            Ok(Some(path)) if path.as_str() == SIGNATURE_NAME && !request.release.is_fixture() => {}
            Ok(Some(path)) if path.as_str() == MANIFEST_NAME || (request.is_output)(path.as_str()) => {}
            Ok(Some(path)) => files.push(path),
        }
    }
    files
}

/// An id and a kind for each file: as the caller says, else as in the baseline, else from its name and content.
fn plan(
    root: &Root,
    files: &[SafePath],
    request: &Request<'_>,
    options: &Options,
    findings: &mut Vec<Finding>,
) -> Vec<Entry> {
    let named: HashMap<_, _> = request.named.iter().map(|named| (named.path.as_str(), named)).collect();
    for absent in
        request.named.iter().filter(|named| files.binary_search_by_key(&named.path.as_str(), SafePath::as_str).is_err())
    {
        findings.push(Finding::new(
            Code::EntryMissing,
            format!("--entry names {}, which is no file in the folder", quote(&absent.path)),
        ));
    }
    let mut before = HashMap::new();
    if let Some(Outcome { claims, entries, .. }) = &request.baseline {
        let marks = ReleaseMarks::new(
            claims.version.as_deref().unwrap_or_default(),
            claims.commit.as_deref().unwrap_or_default(),
        );
        let chosen: HashSet<_> = request.named.iter().map(|named| &named.id).collect();
        before.extend(
            entries.iter().filter(|entry| !chosen.contains(&entry.id)).map(|entry| (marks.blank(&entry.path), entry)),
        );
    }
    let marks = ReleaseMarks::new(&request.release.version, &request.release.commit);
    let names: Vec<_> = files.iter().map(|path| marks.blank(path.as_str())).collect();
    let known = |(path, name): (&SafePath, &String)| match (named.get(path.as_str()), before.remove(name)) {
        (Some(named), _) => (Some(named.id.clone()), named.kind.clone()),
        (_, Some(old)) => (Some(old.id.clone()), old.kind.starts_with("x-").then(|| old.kind.to_string())),
        _ => (None, None),
    };
    let (mut ids, kinds): (Vec<_>, Vec<_>) = files.iter().zip(&names).map(known).unzip();
    ids::fill(&mut ids, &names);
    let looks = look_at(root, &files.iter().collect::<Vec<_>>(), options.jobs);
    let planned = files.iter().zip(ids).zip(kinds.into_iter().zip(looks)).map(|((path, id), (kind, look))| {
        let detected = look.ok().map(|look| kinds::detect(path.name(), &look.outline).name);
        let kind = kind.map_or(Cow::Borrowed(detected.unwrap_or("file")), Cow::Owned);
        Entry::unread(&id.unwrap_or_default(), path.as_str(), kind)
    });
    planned.collect()
}
