//! The replay hash, and the second pass that must give it again. Users store these hashes, so they never change.

use std::collections::HashSet;
use std::io::{self, BufWriter, Write};

use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};

use super::detect::Manifest;
use super::pass::{self, Pass};
use super::{Evidence, Gatherer};
use crate::formats::Loaded;
use crate::model::{Check, Code, Entry, FINDINGS_BUDGET, FileDigest, Finding, Outcome, Replay};
use crate::source::Target;
use crate::util::digest::{Algorithm, Digest, Hasher};

pub fn is_wanted(manifest: &Manifest, gatherer: &Gatherer<'_>) -> bool {
    gatherer.replay.unwrap_or(manifest.format.is_always_scanned_and_replayed())
}

pub fn check(pass: &mut Pass, manifest: &Manifest, target: &Target, gatherer: &Gatherer<'_>) {
    let (first, root) = (&mut pass.evidence, &target.root);
    if !is_wanted(manifest, gatherer) {
        return first.ledger.skipped("that a second pass gives the same result (--replay)");
    }
    // A second pass could not change the verdict, and would hold as many findings again.
    if first.findings.len() > FINDINGS_BUDGET && first.findings.has_unwaivable_error() {
        first.ledger.blocked(Check::Replay);
        return first.ledger.skipped("that a second pass gives the same result, since the first has too many findings");
    }
    // A name that has come or gone may be one that does not count, which only a whole pass can tell.
    let is_same = match pass.snapshot.take().filter(|snapshot| snapshot.has_same_names(root)) {
        Some(snapshot) => snapshot.has_same_bytes(root, gatherer),
        None => summary(&pass::again(manifest, target, gatherer)) == summary(first),
    };
    first.ledger.done(Check::Replay, "a second pass from fresh reads");
    if is_same && !root.has_changed() {
        first.outcome.replay = Replay::Same;
    } else {
        first.outcome.replay = Replay::Differed;
        let message = "a second pass gave another result: files changed meanwhile";
        first.findings.push(Finding::new(Code::ReplayNondeterministic, message));
    }
}

/// What both passes must agree on. The hash alone would miss the free text of a manifest, and unlisted files.
fn summary(Evidence { outcome, findings, .. }: &Evidence) -> (&Option<Digest>, &[FileDigest], Vec<String>) {
    let codes = Finding::error_codes(findings.iter().filter(|finding| finding.secret.is_none()));
    (&outcome.replay_hash, &outcome.control_files, codes)
}

/// The report's sections show the codes of the `unhashed` findings, although the hash does not take them.
pub fn set_replay_hash(loaded: &dyn Loaded, unhashed: &[Finding], evidence: &mut Evidence) {
    let Evidence { outcome, findings, regressions, record, .. } = evidence;
    let mut hasher = BufWriter::new(Hasher::new([Algorithm::Sha256]));
    let written = match loaded.hashed_sections(findings, regressions) {
        Some(mut sections) => {
            let written = write_report(&mut hasher, &sections, &outcome.entries);
            if unhashed.iter().any(Finding::is_error) {
                // The sections only show codes, so one finding of each will do.
                let mut seen = HashSet::new();
                let all = findings.iter().chain(unhashed);
                let samples = all.filter(|finding| seen.insert((finding.code, finding.severity, &finding.detail)));
                let samples: Vec<_> = samples.cloned().collect();
                sections.extend(loaded.hashed_sections(&samples, regressions).into_iter().flatten());
            }
            sections.append(&mut outcome.details);
            outcome.details = sections;
            written
        }
        None => write_pins(&mut hasher, outcome, record),
    };
    match written.and_then(|()| Ok(hasher.into_inner().map_err(io::IntoInnerError::into_error)?.finish())) {
        Ok(mut digests) => outcome.replay_hash = digests.pop(),
        Err(error) => {
            let message = format!("the replay hash cannot be computed: {error}");
            findings.push(Finding::new(Code::ReplayNondeterministic, message));
        }
    }
}

/// For the other formats: the files that list the digests, and which listed files did not have theirs.
fn write_pins(out: &mut impl Write, outcome: &Outcome, record: &Value) -> io::Result<()> {
    let files: Vec<_> = outcome.control_files.iter().map(|file| (&file.path, &file.sha256)).collect();
    let is_intact = |entry: &Entry| entry.bytes.is_some() && entry.codes.is_empty();
    let broken: Vec<_> = outcome.entries.iter().filter(|entry| !is_intact(entry)).map(|entry| &entry.path).collect();
    let pins = json!({"files": files, "notIntact": broken, "record": record});
    Ok(serde_json_canonicalizer::to_writer(&pins, out)?)
}

/// The fields are in the order of RFC 8785, and serde_json writes strings as RFC 8785 does.
#[derive(Serialize)]
struct Row<'a> {
    codes: &'a [String],
    hash: &'a Option<Digest>,
    id: &'a str,
    kind: &'a str,
    status: &'a str,
}

/// Writes the RFC 8785 form of `sections` with `entries` added. The keys are all ASCII, so their order is that of
/// their bytes. The entries are streamed, since there may be millions.
fn write_report(out: &mut impl Write, sections: &Map<String, Value>, entries: &[Entry]) -> io::Result<()> {
    let mut keys: Vec<&str> = sections.keys().map(String::as_str).chain(["entries"]).collect();
    keys.sort_unstable();
    for (number, key) in keys.into_iter().enumerate() {
        write!(out, "{}\"{key}\":", if number == 0 { '{' } else { ',' })?;
        if let Some(section) = sections.get(key) {
            serde_json_canonicalizer::to_writer(section, &mut *out)?;
            continue;
        }
        let rows = entries.iter().map(|Entry { codes, sha256, id, kind, status, .. }| Row {
            codes,
            hash: sha256,
            id,
            kind,
            status: status.name(),
        });
        serde_json::Serializer::new(&mut *out).collect_seq(rows)?;
    }
    out.write_all(b"}")
}
