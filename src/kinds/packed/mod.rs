//! Reports inside an archive or a compressed file. They all belong to the archive's entry, whose status is the worst of theirs.

mod package;

use std::collections::BTreeMap;
use std::io::{self, Read};

use self::package::Signs;
use super::{Context, Detector, EvidenceKind, FILE, unknown};
use crate::model::items::ParsedReport;
use crate::model::{Code, Finding, Inspection, Status, Unknown, Waivability, quote};
use crate::read::members::{self, Visit};
use crate::read::{CHUNK, Content, Reader};
use crate::source::ReadError;
use crate::source::archive::contents::{self, Unread};
use crate::util::decoder::{Chunk, Decoder};
use crate::util::limits;

/// One is enough to refuse the archive, and the others only help to see why.
const MOST_UNKNOWN: usize = 100;

/// What an archive holds.
#[derive(Default)]
pub struct Survey {
    /// As in "a wheel". A package is not searched.
    pub package: Option<&'static str>,
    /// The path and the kind of each report, by its number among the members.
    pub reports: BTreeMap<usize, (String, &'static EvidenceKind)>,
    /// The same for the documents of the caller's rules.
    pub documents: BTreeMap<usize, String>,
    pub unknown: Vec<Unknown>,
    /// Why a part of it cannot be read.
    pub unread: Option<Unread>,
    /// Whether a member is named like a bundle's manifest or a checksum list.
    pub has_manifest: bool,
    has_deeper_report: bool,
}

/// Looks at every member, in constant memory. A package is only read until it shows that it is one.
pub fn survey(path: &str, content: &mut Content<'_>, context: &Context<'_>) -> Survey {
    survey_at(1, path, context, &mut |visit| members::each_member(content, false, visit))
}

type Walk<'a> = dyn FnMut(&mut Visit<'_>) -> Result<(), Unread> + 'a;

fn survey_at(level: u64, path: &str, context: &Context<'_>, walk: &mut Walk<'_>) -> Survey {
    let (mut survey, mut signs, mut number, mut has_program) = (Survey::default(), Signs::default(), 0, false);
    let mut path_bytes = 0;
    let walked = walk(&mut |name, bytes, budget| {
        number += 1;
        signs.add(name.unwrap_or_default());
        let member = name.map_or(path.to_owned(), |name| format!("{path}/{}", name.trim_start_matches("./")));
        // What `junit.xml.gz` holds is called `junit.xml`.
        let known_as = if name.is_some() { &member } else { without_ending(path) };
        let own_name = known_as.rsplit('/').next().unwrap_or_default();
        if signs.is_certain() || own_name.is_empty() || own_name.starts_with("._") {
            return Ok(!signs.is_certain());
        }
        survey.has_manifest |= name.is_some() && is_manifest(own_name);
        let mut head = Vec::new();
        bytes.take(CHUNK as u64).read_to_end(&mut head)?;
        has_program |= [&b"\x7fELF"[..], b"MZ\x90", b"\xcf\xfa\xed\xfe"].iter().any(|magic| head.starts_with(magic));
        let wants_unknown = context.names_unknown && survey.unknown.len() < MOST_UNKNOWN;
        let is_document = (context.is_document)(&member) && !contents::is_packed(&head);
        if is_document {
            path_bytes += member.len() + size_of::<(usize, String)>();
            limits::ALL_PATH_BYTES.check(path_bytes).map_err(contents::past_limit)?;
            survey.documents.insert(number, member.clone());
        }
        let why = if contents::is_packed(&head) {
            // A report further in is not read, but it must not pass unseen either.
            let walk = &mut |visit: &mut Visit<'_>| {
                members::each_inner_member(&head, &mut head.as_slice().chain(&mut *bytes), budget, visit)
            };
            let is_searched = wants_unknown && limits::SCANNED_LEVELS.check(level + 1).is_ok();
            let inner = is_searched.then(|| survey_at(level + 1, &member, context, walk));
            survey.has_deeper_report |= inner.as_ref().is_some_and(Survey::has_report);
            inner
                .filter(Survey::has_report)
                .map(|_| "holds a report, but reports are only read one archive deep".into())
        } else {
            let (detector, size) = look_at(head, bytes, context)?;
            let kind = detector.kind_for(own_name);
            if kind.name != FILE.name {
                if ["junit", "tests", "sarif", "findings"].contains(&kind.name) && size > 4 {
                    signs.add_report(name.unwrap_or_default());
                }
                path_bytes += member.len() + size_of::<(usize, String)>();
                limits::ALL_PATH_BYTES.check(path_bytes).map_err(contents::past_limit)?;
                survey.reports.insert(number, (member, kind));
                return Ok(true);
            }
            let is_left_empty = size == 0 && unknown::is_named_like_a_report(&own_name.to_ascii_lowercase());
            let crashed = is_left_empty.then(|| "is empty: the tool that writes it may have crashed".into());
            crashed.or_else(|| detector.why_unknown(known_as, size))
        };
        survey.unknown.extend(why.filter(|_| wants_unknown && !is_document).map(|why| Unknown { path: member, why }));
        Ok(true)
    });
    // A program comes with settings and data of its own.
    let is_named = |found: &Unknown| unknown::is_named_like_a_report(found.path.rsplit('/').next().unwrap_or_default());
    let is_program = has_program && !survey.has_report() && !survey.unknown.iter().any(is_named) && walked.is_ok();
    match signs.package().or(is_program.then_some("a packed program")) {
        Some(package) => Survey { package: Some(package), ..Survey::default() },
        None => Survey { unread: walked.err(), ..survey },
    }
}

impl Survey {
    pub fn has_anything_to_read(&self) -> bool {
        !self.reports.is_empty() || !self.documents.is_empty()
    }

    fn has_report(&self) -> bool {
        self.has_anything_to_read() || self.has_deeper_report
    }
}

fn is_manifest(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let stem = name.trim_end_matches(".txt");
    ["evidence-bundle.json", "bagit", "sums", "sum", ".sha256", ".sha512"].iter().any(|ending| stem.ends_with(ending))
        && stem != "go.sum"
}

fn without_ending(name: &str) -> &str {
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// `chunk` is the member's start, and `rest` what follows. It also gives how many bytes it has looked at.
fn look_at(mut chunk: Vec<u8>, rest: &mut dyn Read, context: &Context<'_>) -> io::Result<(Detector, u64)> {
    let (mut detector, mut decoder, mut size) = (Detector::new(context.names_unknown), Decoder::default(), 0);
    while !chunk.is_empty() {
        size += chunk.len() as u64;
        let (Chunk::Plain(text) | Chunk::Decoded(text)) = decoder.decode(&chunk) else { break };
        detector.feed(text, size < CHUNK as u64);
        chunk.clear();
        rest.take(CHUNK as u64).read_to_end(&mut chunk)?;
    }
    Ok((detector, size))
}

/// Reads the reports that the survey has found.
pub fn inspect(
    path: &str,
    survey: &Survey,
    content: &mut Content<'_>,
    reader: &Reader,
    context: &Context<'_>,
) -> Result<Inspection, ReadError> {
    let (mut whole, mut number, mut failure) = (Inspection::of(Status::Pass, Vec::new()), 0, Ok(()));
    let (archive, mut item_bytes) = (path, 0);
    let walked = members::each_member(content, true, &mut |_, member, _| {
        number += 1;
        let (report, document, mut bytes) = (survey.reports.get(&number), survey.documents.get(&number), Vec::new());
        if report.is_some() || document.is_some() {
            member.take(limits::PARSED_BYTES.max + 1).read_to_end(&mut bytes)?;
        }
        if let Some(path) = document {
            item_bytes += (size_of::<Inspection>() + bytes.len()) as u64;
            failure = limits::ITEM_BYTES.check(item_bytes).map_err(ReadError::from);
            whole.facts.documents.extend(failure.is_ok().then(|| (path.clone(), bytes.clone())));
        }
        let Some((path, kind)) = report.filter(|_| failure.is_ok()) else { return Ok(failure.is_ok()) };
        failure = members::as_input(reader, path, &bytes, |input| kind.inspect(input, context)).and_then(|found| {
            item_bytes += found.item_bytes() + size_of::<Inspection>() as u64;
            include(&mut whole, found, archive, path);
            Ok(limits::ITEM_BYTES.check(item_bytes).and(limits::CONTENT_ERRORS.check(whole.findings.len()))?)
        });
        Ok(failure.is_ok())
    });
    failure?;
    // The damage may have taken the report that failed.
    if let Err(why) = walked {
        let message = format!("the archive holds reports, but cannot be read whole: {why}");
        whole.findings.push(Finding::new(Code::EntryContentInvalid, message).in_file(path));
        whole.status = None;
    }
    Ok(whole)
}

fn include(whole: &mut Inspection, mut member: Inspection, archive: &str, path: &str) {
    super::refuse_other_kinds(&mut member, path);
    let Inspection { status, facts, findings } = member;
    whole.status =
        whole.status.zip(status).map(|(one, other)| std::cmp::min_by_key(one, other, |status| status.rank()));
    whole.findings.extend(findings);
    // Only items can be excused, so a failure without any must not depend on those of the other members.
    if let Some(status) = status.filter(|status| !status.is_passing() && facts.reports.is_empty()) {
        let finding = Finding::new(Code::EntryNotPassing, format!("{} has the status `{status}`", quote(path)));
        whole.findings.push(Finding { waivability: Waivability::ByAccepting, ..finding.in_file(path) });
    }
    whole.facts.reports.extend(
        facts
            .reports
            .into_iter()
            .map(|report| ParsedReport { member: path.strip_prefix(archive).map(str::to_owned), ..report }),
    );
    whole.facts.unknown.extend(facts.unknown);
    // The row shows the kind of the first report, and the sums of all that are of that kind.
    if whole.facts.kind.get_or_insert(facts.kind.unwrap_or(FILE.name)) != &facts.kind.unwrap_or(FILE.name) {
        return;
    }
    for (name, amount) in facts.counts {
        match whole.facts.counts.iter_mut().find(|(known, _)| *known == name) {
            Some((_, sum)) => *sum = sum.saturating_add(amount),
            None => whole.facts.counts.push((name, amount)),
        }
    }
}
