//! The second pass, and the hash that both passes must give.

use std::io::{BufWriter, Write};

use serde::Serialize;
use serde_json::{Map, Value};

use crate::model::{Code, Entry, FileDigest, Finding, Outcome, Replay};
use crate::source::Root;
use crate::util::digest::{Algorithm, Digest, Hasher};

/// `pass` must read every file afresh each time that it is called.
pub fn run(root: &Root, pass: impl Fn() -> Outcome, twice: bool) -> Outcome {
    let mut first = pass();
    if first.replay_hash.is_none() {
        return first;
    }
    if !twice {
        first.not_checked.push("that a second pass gives the same result (--replay)".into());
    } else if fingerprint(&pass()) == fingerprint(&first) && !root.has_changed() {
        first.replay = Replay::Same;
        first.checked.push("a second pass from fresh reads".into());
    } else {
        first.replay = Replay::Differed;
        first.findings.push(Finding::new(
            Code::ReplayNondeterministic,
            "a second pass gave another result: files changed meanwhile",
        ));
    }
    first
}

/// The hash leaves out the free text of manifest and index, and files that nothing lists; a replay does not.
fn fingerprint(outcome: &Outcome) -> (&Option<Digest>, &[FileDigest], Vec<String>) {
    (&outcome.replay_hash, &outcome.control_files, outcome.codes())
}

/// For the formats of others: the files that list the digests, and which listed files did not have theirs.
/// No flag changes it, so one target has one hash.
pub fn hash_of_pins(outcome: &Outcome) -> Option<Digest> {
    let files: Vec<_> = outcome.control_files.iter().map(|file| (&file.path, &file.sha256)).collect();
    let intact =
        |entry: &&Entry| entry.bytes.is_some() && entry.codes.iter().all(|code| code == Code::SecretLikeContent.name());
    let broken: Vec<_> = outcome.entries.iter().filter(|entry| !intact(entry)).map(|entry| &entry.path).collect();
    let pins = serde_json::json!({"files": files, "notIntact": broken, "record": outcome.record});
    serde_json_canonicalizer::to_vec(&pins).ok().map(|bytes| Digest::sha256(&bytes))
}

/// The fields are in RFC 8785 order, and serde_json writes strings as RFC 8785 does.
#[derive(Serialize)]
struct Row<'a> {
    codes: &'a [String],
    hash: &'a Option<Digest>,
    id: &'a str,
    kind: &'a str,
    status: &'a str,
}

/// SHA-256 of the RFC 8785 form of `sections` with `entries` added, whose keys are all ASCII.
/// The entries are streamed, since there may be millions.
pub fn hash(sections: &Map<String, Value>, entries: &[Entry]) -> Option<Digest> {
    let mut keys: Vec<&str> = sections.keys().map(String::as_str).chain(["entries"]).collect();
    keys.sort_unstable();
    let mut out = BufWriter::new(Hasher::new([Algorithm::Sha256]));
    for (number, key) in keys.into_iter().enumerate() {
        write!(out, "{}\"{key}\":", if number == 0 { '{' } else { ',' }).ok()?;
        if let Some(section) = sections.get(key) {
            serde_json_canonicalizer::to_writer(section, &mut out).ok()?;
            continue;
        }
        let rows = entries.iter().map(|Entry { codes, sha256, id, kind, status, .. }| Row {
            codes,
            hash: sha256,
            id,
            kind,
            status: status.name(),
        });
        serde::Serializer::collect_seq(&mut serde_json::Serializer::new(&mut out), rows).ok()?;
    }
    out.write_all(b"}").ok()?;
    out.into_inner().ok()?.finish().pop()
}
