//! Reports inside an archive or a compressed file. They all belong to the archive's entry, whose status is the worst of theirs.

mod package;

use std::collections::BTreeMap;
use std::io::{self, Read};

use self::package::Signs;
use super::{Context, Detector, EvidenceKind, FILE, unknown};
use crate::model::{Code, Finding, Inspection, Status, Unknown};
use crate::read::{CHUNK, Content, Reader, members};
use crate::source::ReadError;
use crate::source::archive::contents::{self, Unread};
use crate::source::archive::has_package_name;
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
    pub unknown: Vec<Unknown>,
    /// Why a part of it cannot be read.
    pub unread: Option<Unread>,
}

/// Looks at every member, in constant memory. A package is only read until it shows that it is one.
pub fn survey(path: &str, content: &mut Content<'_>, context: &Context<'_>) -> Survey {
    let (mut survey, mut signs, mut number, mut has_program) = (Survey::default(), Signs::default(), 0, false);
    let mut path_bytes = 0;
    let walked = members::each_member(content, false, &mut |name, bytes| {
        number += 1;
        signs.add(name.unwrap_or_default());
        let member = name.map_or(path.to_owned(), |name| format!("{path}/{}", name.trim_start_matches("./")));
        // What `junit.xml.gz` holds is called `junit.xml`.
        let known_as = if name.is_some() { &member } else { without_ending(path) };
        let own_name = known_as.rsplit('/').next().unwrap_or_default();
        if signs.package().is_some() || own_name.is_empty() || own_name.starts_with("._") {
            return Ok(signs.package().is_none());
        }
        let (detector, head, size) = look_at(bytes, context)?;
        has_program |= [&b"\x7fELF"[..], b"MZ\x90", b"\xcf\xfa\xed\xfe"].iter().any(|magic| head.starts_with(magic));
        let kind = detector.kind_for(own_name);
        if kind.name != FILE.name {
            path_bytes += member.len() + size_of::<(usize, String)>();
            limits::ALL_PATH_BYTES.check(path_bytes).map_err(contents::past_limit)?;
            survey.reports.insert(number, (member, kind));
        } else if context.names_unknown && survey.unknown.len() < MOST_UNKNOWN {
            let why = why_unknown(&detector, &head, known_as, size);
            survey.unknown.extend(why.map(|why| Unknown { path: member.clone(), why }));
        }
        Ok(true)
    });
    if signs.package().is_some() {
        return Survey { package: signs.package(), ..Survey::default() };
    }
    // A program comes with settings and data of its own.
    if has_program && survey.reports.is_empty() && walked.is_ok() {
        return Survey { package: Some("a packed program"), ..Survey::default() };
    }
    Survey { unread: walked.err(), ..survey }
}

fn without_ending(name: &str) -> &str {
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// Also gives the member's first bytes, and its size.
fn look_at(member: &mut dyn Read, context: &Context<'_>) -> io::Result<(Detector, Vec<u8>, u64)> {
    let (mut detector, mut decoder) = (Detector::new(context.names_unknown), Decoder::default());
    let (mut head, mut chunk, mut size) = (Vec::new(), Vec::new(), 0);
    while member.take(CHUNK as u64).read_to_end(&mut chunk)? > 0 {
        let is_first = size == 0;
        size += chunk.len() as u64;
        let is_text = match decoder.decode(&chunk) {
            Chunk::Plain(text) | Chunk::Decoded(text) => {
                detector.feed(text, size < CHUNK as u64);
                true
            }
            Chunk::Binary => false,
        };
        if is_first {
            head = std::mem::take(&mut chunk);
        }
        if !is_text {
            break;
        }
        chunk.clear();
    }
    Ok((detector, head, size))
}

fn why_unknown(detector: &Detector, head: &[u8], path: &str, size: u64) -> Option<String> {
    let name = path.rsplit('/').next().unwrap_or_default().to_ascii_lowercase();
    if size == 0 && unknown::is_named_like_a_report(&name) {
        return Some("is empty: the tool that writes it may have crashed".into());
    }
    let is_shipped =
        contents::is_package(head) || (has_package_name(&name) && !unknown::has_report_ending(without_ending(&name)));
    if contents::is_packed(head) && !is_shipped {
        return Some("is an archive within an archive, in which no report is looked for".into());
    }
    detector.why_unknown(path, size)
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
    let mut item_bytes = 0;
    let walked = members::each_member(content, true, &mut |_, member| {
        number += 1;
        let Some((path, kind)) = survey.reports.get(&number) else { return Ok(true) };
        let mut bytes = Vec::new();
        member.take(limits::PARSED_BYTES.max + 1).read_to_end(&mut bytes)?;
        failure = members::as_input(reader, path, &bytes, |input| kind.inspect(input, context)).and_then(|found| {
            item_bytes += found.item_bytes() + size_of::<Inspection>() as u64;
            include(&mut whole, found, path);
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

fn include(whole: &mut Inspection, mut member: Inspection, path: &str) {
    super::refuse_other_kinds(&mut member, path);
    let Inspection { status, facts, findings } = member;
    whole.status =
        whole.status.zip(status).map(|(one, other)| std::cmp::min_by_key(one, other, |status| status.rank()));
    whole.findings.extend(findings);
    whole.facts.reports.extend(facts.reports);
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
