//! A manifest for a folder. The verifier's own rules read the files, so a draft holds what they will find.

pub mod ids;
pub mod template;

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use self::ids::ReleaseMarks;
pub use self::ids::slug;
pub use self::template::Release;
use self::template::SIGNATURE_NAME;
use super::{Rejection, ScannedBytes, pretty, refused};
use crate::formats::bundle::entries;
use crate::formats::bundle::manifest::{MANIFEST_NAME, Manifest};
use crate::formats::bundle::rules::{MANIFEST_RULES, regression};
use crate::formats::probe::probe_files;
use crate::json::{self, Document, Quoting};
use crate::kinds;
use crate::model::{Code, Entry, Finding, Outcome, Severity, quote};
use crate::pipeline::request::Request;
use crate::policy::waivers;
use crate::read::{paths, scan};
use crate::source::{Root, SafePath, WalkEntry};

/// `--entry ID[:KIND]=PATH`.
#[derive(Clone, Debug)]
pub struct EntryChoice {
    pub id: String,
    pub kind: Option<String>,
    pub path: String,
}

pub struct DraftInput<'a> {
    pub release: Release,
    pub named: Vec<EntryChoice>,
    pub baseline: Option<Outcome>,
    /// Whether a file is the one that the manifest is being written to.
    pub is_output: &'a dyn Fn(&str) -> bool,
}

pub fn draft(root: &Root, input: &DraftInput<'_>, request: &Request) -> Result<ScannedBytes, Rejection> {
    let found = root.walk().map_err(|fault| refused([paths::ENTRY.refuse(".", &fault)]))?;
    let mut outcome = Outcome::default();
    let files = files(found, input, &mut outcome.findings);
    let planned = plan(root, &files, input, request, &mut outcome.findings);
    if planned.is_empty() && outcome.ok() {
        return Err(refused([Finding::new(Code::EntryMissing, "the folder holds no file to list")
            .help("Put the evidence into it first.")]));
    }

    let provisional = parse(pretty(&input.release.manifest(&planned, &[])))?;
    entries::check(&mut outcome, root, &Manifest::new(provisional.root()), request);
    outcome.findings.retain(|finding| finding.code != Code::StatusMismatch);
    for finding in &mut outcome.findings {
        // The manifest that a claim points into is never printed.
        finding.claim = None;
        finding.severity = if finding.code == Code::EntryNotPassing { Severity::Error } else { finding.severity };
    }
    let before = input.baseline.as_ref().map_or(&[][..], |baseline| &baseline.entries);
    let regressions = input.baseline.iter().flat_map(|_| regression::against_release(before, &mut outcome.entries));
    let regressions: Vec<_> = regressions
        .map(|finding| {
            finding
                .severity(Severity::Warning)
                .help("The bundle will be rejected for this, unless the policy waives it.")
        })
        .collect();
    outcome.findings.extend(regressions);
    waivers::apply(&mut outcome, request);
    outcome.findings.retain(|finding| finding.code != Code::WaiverUnused);
    if !outcome.ok() {
        return Err(refused(outcome.findings));
    }

    let bytes = pretty(&input.release.manifest(&outcome.entries, before));
    let document = parse(bytes.clone())?;
    let manifest = Manifest::new(document.root());
    outcome.findings.extend(json::MANIFEST.check(manifest.root, Code::BundleSchemaInvalid));
    outcome.findings.extend(scan::in_manifest(&document));
    outcome.findings.extend(MANIFEST_RULES.iter().flat_map(|rule| rule(&manifest, request)));
    ScannedBytes::unless(outcome.findings, bytes)
}

fn parse(bytes: Vec<u8>) -> Result<Document, Rejection> {
    Document::parse("(draft)", bytes, Quoting::Masked, Code::BundleJsonInvalid).map_err(|finding| refused([*finding]))
}

fn files(found: Vec<WalkEntry>, input: &DraftInput<'_>, findings: &mut Vec<Finding>) -> Vec<SafePath> {
    let mut files = Vec::new();
    for item in found {
        match paths::listable(item) {
            Err(finding) => findings.push(*finding),
            Ok(None) => {}
            // A fixture declares no signature, so one that lies there would be unlisted.
            Ok(Some(path)) if path.as_str() == SIGNATURE_NAME && !input.release.is_fixture() => {}
            Ok(Some(path)) if path.as_str() == MANIFEST_NAME || (input.is_output)(path.as_str()) => {}
            Ok(Some(path)) => files.push(path),
        }
    }
    files
}

/// An id and a kind for each file: as the caller says, else as in the baseline, else from its name and content.
fn plan(
    root: &Root,
    files: &[SafePath],
    input: &DraftInput<'_>,
    request: &Request,
    findings: &mut Vec<Finding>,
) -> Vec<Entry> {
    let named: HashMap<_, _> = input.named.iter().map(|named| (named.path.as_str(), named)).collect();
    for absent in
        input.named.iter().filter(|named| files.binary_search_by_key(&named.path.as_str(), SafePath::as_str).is_err())
    {
        findings.push(Finding::new(
            Code::EntryMissing,
            format!("--entry names {}, which is no file in the folder", quote(&absent.path)),
        ));
    }
    let mut before = HashMap::new();
    if let Some(Outcome { claims, entries, .. }) = &input.baseline {
        let marks = ReleaseMarks::new(
            claims.version.as_deref().unwrap_or_default(),
            claims.commit.as_deref().unwrap_or_default(),
        );
        let chosen: HashSet<_> = input.named.iter().map(|named| &named.id).collect();
        before.extend(
            entries.iter().filter(|entry| !chosen.contains(&entry.id)).map(|entry| (marks.blank(&entry.path), entry)),
        );
    }
    let marks = ReleaseMarks::new(&input.release.version, &input.release.commit);
    let names: Vec<_> = files.iter().map(|path| marks.blank(path.as_str())).collect();
    let known = |(path, name): (&SafePath, &String)| match (named.get(path.as_str()), before.remove(name)) {
        (Some(named), _) => (Some(named.id.clone()), named.kind.clone()),
        (_, Some(old)) => (Some(old.id.clone()), old.kind.starts_with("x-").then(|| old.kind.to_string())),
        _ => (None, None),
    };
    let (mut ids, kinds): (Vec<_>, Vec<_>) = files.iter().zip(&names).map(known).unzip();
    ids::fill(&mut ids, &names);
    let looks = probe_files(root, &files.iter().collect::<Vec<_>>(), request.jobs);
    let planned = files.iter().zip(ids).zip(kinds.into_iter().zip(looks)).map(|((path, id), (kind, look))| {
        let detected = look.ok().map(|look| kinds::detect(path.name(), &look.sniffer).name);
        let kind = kind.map_or(Cow::Borrowed(detected.unwrap_or("file")), Cow::Owned);
        Entry::unread(&id.unwrap_or_default(), path.as_str(), kind)
    });
    planned.collect()
}
