//! A bundle's entries: admitted, read by their kind, and held against the manifest.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::manifest::{Listing, Manifest, Version};
use super::rules::entries;
use crate::kinds::{self, Context, Inspection};
use crate::model::{Code, Entry, Finding, Outcome, Status};
use crate::pipeline::request::Request;
use crate::read::content::Content;
use crate::read::files::{self, ExpectedFile, FileResult};
use crate::read::{paths, scan};
use crate::source::{ReadError, Root, SafePath};
use crate::util::limits;

/// Findings by the number of their entry.
type Early = BTreeMap<usize, Vec<Finding>>;

/// Adds a row for each entry, and gives the paths that are listed. Nothing past the limit on faults.
pub fn check(outcome: &mut Outcome, root: &Root, manifest: &Manifest<'_>, request: &Request) -> Option<Vec<SafePath>> {
    let mut early = Early::new();
    let (numbers, mut listed) = admit(manifest, &mut early);
    let (listings, version, commit) =
        (manifest.root.get("entries"), manifest.current_version.str(), manifest.source_commit());
    let faults = AtomicUsize::new(0);
    let within_limit = || limits::FAULTS.check(faults.load(Ordering::Relaxed));
    let mut seen = files::check(root, &mut listed, request, |index, path, content| {
        within_limit()?;
        let entry = Listing(listings.item(numbers.get(index).copied().unwrap_or_default()));
        let context = Context { path: path.as_str(), version, commit, request };
        let mut reading = read(entry, content, &context, manifest.version)?;
        reading.findings.extend(
            reading.status.into_iter().flat_map(|status| entries::status(manifest, entry, path.as_str(), status)),
        );
        faults.fetch_add(reading.findings.iter().filter(|finding| finding.is_error()).count(), Ordering::Relaxed);
        Ok(reading)
    });
    if let Err(limit) = within_limit() {
        // Which entries were read by then depends on the threads, so none is reported.
        let help = "Check that each entry is of the kind that it is listed as. Fewer entries at a time will show their faults.";
        outcome.findings.push(Finding::past(limit, "the entries' content").help(help));
        return None;
    }
    crate::kinds::attestation::subjects::check(outcome, root, &listed, &mut seen, request);
    let binary = seen.iter().flat_map(|seen| &seen.file).filter(|file| file.value.unscanned).count();
    let mut seen = numbers.into_iter().zip(seen.into_iter().zip(&listed)).peekable();
    outcome.entries.reserve_exact(manifest.entries().len());
    for (number, entry) in manifest.entries().enumerate() {
        let read = seen.next_if(|(next, _)| *next == number).map(|(_, (seen, file))| (seen, &file.path));
        add_row(outcome, entry, read, early.remove(&number).unwrap_or_default());
    }
    scan::note_unscanned(outcome, binary);
    Some(listed.into_iter().map(|file| file.path).collect())
}

fn read(
    entry: Listing<'_>,
    content: &mut Content<'_>,
    context: &Context<'_>,
    version: Version,
) -> Result<Inspection, ReadError> {
    let name = entry.kind().str().unwrap_or_default();
    if let Some(kind) = kinds::named(name, version) {
        return (kind.read)(content, context);
    }
    if let Some(own) = context.request.policy.kinds.iter().find(|own| own.name == name && version >= Version::V1_3) {
        return kinds::custom::read(content, context, own);
    }
    let finding = entry
        .kind()
        .expected(Code::UnsupportedEntryKind, "a kind of this bundle version, or one that the policy defines");
    let leaks = scan::in_stream(context.path, content, |_| {});
    let unscanned = leaks.is_none();
    Ok(Inspection {
        findings: leaks.into_iter().flatten().chain([finding]).collect(),
        unscanned,
        ..Inspection::default()
    })
}

/// The files that may be opened, each once, with the numbers of their entries.
fn admit<'a>(manifest: &Manifest<'a>, early: &mut Early) -> (Vec<usize>, Vec<ExpectedFile<'a>>) {
    let mut refuse = |number, finding| early.entry(number).or_default().push(finding);
    entries::repeated_ids(manifest).into_iter().for_each(|(number, finding)| refuse(number, finding));
    let endings: &[&str] = if manifest.version < Version::V1_3 { &[".json"] } else { &[] };
    let (mut numbers, mut listed) = (Vec::new(), Vec::with_capacity(manifest.entries().len()));
    for (number, entry) in manifest.entries().enumerate() {
        match paths::ENTRY.admit_node(entry.path(), endings) {
            Ok(path) => {
                listed.push(ExpectedFile::of(entry.0, path));
                numbers.push(number);
            }
            Err(finding) => refuse(number, *finding),
        }
    }
    let mut repeated = files::repeated(&listed).into_iter().peekable();
    if repeated.peek().is_none() {
        return (numbers, listed);
    }
    let first_mentions = numbers.into_iter().zip(listed).enumerate().filter(|(index, (number, _))| {
        repeated.next_if(|(again, _)| again == index).map(|(_, finding)| refuse(*number, finding)).is_none()
    });
    first_mentions.map(|(_, kept)| kept).unzip()
}

fn add_row(
    outcome: &mut Outcome,
    entry: Listing<'_>,
    read: Option<(FileResult<Inspection>, &SafePath)>,
    mut findings: Vec<Finding>,
) {
    let kind = entry.kind().str().unwrap_or_default();
    let path = read.as_ref().map_or(entry.path().str().unwrap_or_default(), |(_, path)| path.as_str());
    let kind = kinds::named(kind, Version::V1_3)
        .map_or_else(|| Cow::Owned(kind.to_owned()), |known| Cow::Borrowed(known.name));
    let mut row = Entry::unread(entry.id(), path, kind);
    if let Some((seen, _)) = read {
        findings.extend(seen.findings);
        if let Some(file) = seen.file {
            (row.sha256, row.bytes, row.counts) = (file.sha256, Some(file.size), file.value.counts);
            row.status = file.value.status.unwrap_or(Status::Fail);
            findings.extend(file.value.findings);
        }
    }
    // Whether a failed entry is acceptable is for the caller to say, so it stays out of the replay hash.
    row.codes = Finding::error_codes(findings.iter().filter(|finding| finding.code != Code::EntryNotPassing));
    outcome.findings.extend(findings.into_iter().map(|finding| finding.for_entry(entry.id())));
    outcome.entries.push(row);
}
