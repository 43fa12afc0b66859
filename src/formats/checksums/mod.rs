//! A checksum list, such as `SHA256SUMS`.

pub mod parse;

use std::collections::{HashMap, HashSet};

use self::parse::Line;
use super::{Candidate, Format, files};
use crate::model::{Clean, Code, Finding, Outcome, Place, Severity};
use crate::pipeline::request::Request;
use crate::pipeline::signatures;
use crate::read::control::Control;
use crate::read::files::{ExpectedFile, Origin};
use crate::read::paths;
use crate::source::{Root, SafePath, host};
use crate::trust::{self, SignatureError};
use crate::util::limits;
use crate::util::text::{self, count};

pub const FORMAT: Format = Format {
    name: "checksums",
    looks_for: "a checksum list (SHA256SUMS, NAME.sha256, or such lines under any name)",
    rank: 3,
    suggested_by: parse::is_usual_name,
    claims,
    verify,
    flags: &["--signature", "--trust"],
    ..Format::DEFAULTS
};

fn claims<'a>(file: &Candidate<'a>) -> Option<&'a str> {
    let head = text::to_utf8(file.head);
    // Among the files of a folder, a log that quotes a checksum is no list.
    let mut lines = parse::lines(&head).take(if file.is_target { usize::MAX } else { 1 });
    let listing = lines.any(|(_, line)| line.is_ok_and(|line| line.path.is_some()));
    (listing || parse::is_usual_name(file.name)).then_some(file.name)
}

fn verify(root: &Root, path: &SafePath, request: &Request) -> Outcome {
    let mut outcome = Outcome::default();
    let Some(bytes) = outcome.read_control(root, path, &paths::MANIFEST) else { return outcome };
    let Some(mut listed) = parse(&mut outcome, path.as_str(), &text::to_utf8(&bytes)) else { return outcome };
    let mut seen = files::read(root, &mut listed, request);
    let missing = seen
        .iter_mut()
        .flat_map(|seen| &mut seen.findings)
        .filter(|finding| request.ignore_missing && finding.code == Code::EntryMissing);
    let skipped = missing
        .map(|finding| *finding = Finding { code: Code::EntrySkipped, severity: Severity::Warning, ..finding.clone() })
        .count();
    files::add_rows(&mut outcome, &listed, seen, request);
    if let Some(algorithm) = parse::unsupported_algorithm(path.name()) {
        let help =
            format!("The list's name suggests {algorithm}, which is not supported. Use a list of SHA-2 digests.");
        for mismatch in outcome.findings.iter_mut().filter(|finding| finding.code == Code::HashMismatch) {
            mismatch.help.get_or_insert_with(|| help.clone());
        }
    }
    if listed.len() == skipped && outcome.ok() {
        let found = if skipped == 0 { "the list names no file" } else { "none of the listed files is there" };
        outcome.findings.push(
            Finding::new(Code::ChecksumListEmpty, format!("nothing was verified: {found}")).in_file(path.as_str()),
        );
    }
    let algorithms = files::algorithms(&mut outcome, &listed);
    outcome.checked.push(format!("{algorithms} of {}", count(listed.len() - skipped, "file")));
    outcome
        .not_checked
        .extend((skipped > 0).then(|| format!("{} that --ignore-missing skipped", count(skipped, "file"))));
    outcome.not_checked.push("files that the list does not name".into());
    check_signature(&mut outcome, &bytes, request);
    files::set_replay_hash(outcome, request)
}

/// One item for each file, with all of its digests. Nothing past the limit on entries.
fn parse<'a>(outcome: &mut Outcome, list: &'a str, text: &[u8]) -> Option<Vec<ExpectedFile<'a>>> {
    let lines = parse::line_count(text);
    if let Err(limit) = limits::ENTRIES.check(lines) {
        outcome.findings.push(Finding::past(limit, "the list").in_file(list));
        return None;
    }
    let mut listed = Vec::with_capacity(lines);
    for (number, line) in parse::lines(text) {
        let here = || Place::line(list, number);
        let unreadable = |why: &str| Box::new(Finding::bad_line(Code::ChecksumLineInvalid, list, (number, why)));
        let admitted = line.map_err(unreadable).and_then(|Line { digest, path }| {
            let name = path.as_deref().or_else(|| parse::subject_of(list));
            Ok((
                digest,
                paths::ENTRY.admit(name.ok_or_else(|| unreadable("a lone digest needs a list called NAME.sha256"))?)?,
            ))
        });
        let Some((digest, path)) = outcome.accept(admitted.map_err(|finding| finding.at(here()).into())) else {
            continue;
        };
        listed.push(ExpectedFile { path, digests: vec![digest], size: None, origin: Origin::Line(list, number) });
    }
    Some(merge_repeats(outcome, listed))
}

/// A file may be listed once for each algorithm.
fn merge_repeats<'a>(outcome: &mut Outcome, lines: Vec<ExpectedFile<'a>>) -> Vec<ExpectedFile<'a>> {
    if lines.iter().map(|line| &line.path).collect::<HashSet<_>>().len() == lines.len() {
        return lines;
    }
    let (mut listed, mut numbers) = (Vec::<ExpectedFile<'a>>::new(), HashMap::new());
    for line in lines {
        let index = *numbers.entry(line.path.clone()).or_insert(listed.len());
        let Some((earlier, digest)) = listed.get_mut(index).zip(line.digests.first()) else {
            listed.push(line);
            continue;
        };
        match earlier.digests.iter().find(|known| known.algorithm() == digest.algorithm()) {
            Some(known) => {
                let severity = if known == digest { Severity::Warning } else { Severity::Error };
                let finding = paths::listed_twice(line.path.as_str());
                outcome
                    .findings
                    .push(finding.at(line.origin.place("")).against(earlier.origin.place("")).severity(severity));
            }
            None => earlier.digests.push(digest.clone()),
        }
    }
    listed
}

/// The signature covers the list's raw bytes.
fn check_signature(outcome: &mut Outcome, list: &[u8], request: &Request) {
    let Some(path) = &request.signature else {
        return signatures::absent(outcome, request, "Name the list's signature with --signature FILE.");
    };
    let name = Clean::typed_name(path);
    let bytes = host::read(path).map_err(|fault| SignatureError::Invalid(format!("its file {fault}")));
    signatures::record(
        outcome,
        &name,
        bytes
            .and_then(|bytes| trust::verify(list, &trust::Signature::File(bytes), &request.keys, None, request.now))
            .map(|trusted| trusted.key_id().to_owned()),
    );
}
