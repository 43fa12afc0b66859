//! A checksum list, such as `SHA256SUMS`.

mod parse;

use std::collections::{HashMap, HashSet};

use self::parse::Line;
use super::{Candidate, CrossCheck, Format, Inventory, Leftover, Loaded, Options, Purpose, Rank, ReadFiles, Signed};
use crate::model::{Code, Finding, Ledger, Place, Severity};
use crate::read::{ExpectedFile, Loader, Origin, paths};
use crate::source::SafePath;
use crate::util::{limits, text};

const SIGNATURE_ENDINGS: [&str; 4] = ["sig", "asc", "minisig", "gpg"];

pub struct Checksums;

impl Format for Checksums {
    fn name(&self) -> &'static str {
        "checksums"
    }

    fn description(&self) -> &'static str {
        "a checksum list (SHA256SUMS, NAME.sha256, or such lines under any name)"
    }

    fn rank(&self) -> Rank {
        Rank::List
    }

    fn is_suggested_by(&self, name: &str) -> bool {
        parse::is_usual_name(name)
    }

    fn detect<'a>(&self, file: &Candidate<'a>) -> Option<&'a str> {
        (parse::is_usual_name(file.name) || reads_like_a_list(file)).then_some(file.name)
    }

    fn leftover(&self, file: &Candidate<'_>) -> Option<Leftover> {
        if parse::unsupported_algorithm(file.name).is_some() && is_a_list_by_content(file) {
            return Some(Leftover { what: "is a list whose algorithm is not supported", severity: Severity::Warning });
        }
        let (list, ending) = file.name.rsplit_once('.')?;
        let is_signature = SIGNATURE_ENDINGS.iter().any(|known| ending.eq_ignore_ascii_case(known));
        // Some projects keep their signatures in a folder of their own, below the list's.
        let is_there = || file.root.has(list) || file.root.up().is_some_and(|(_, above)| above.has(list));
        if is_signature && parse::is_usual_name(list) && !is_there() {
            Some(Leftover::of_manifest(Severity::Error))
        } else {
            None
        }
    }

    fn load<'a>(&self, loader: &mut Loader<'_>, path: &SafePath, _: Options<'a>) -> Option<Box<dyn Loaded + 'a>> {
        let bytes = loader.bytes(path, &paths::MANIFEST);
        let bytes = loader.ok(bytes)?;
        let lines = parse::line_count(&text::decode(&bytes).text);
        if let Err(limit) = limits::ENTRIES.check(lines) {
            loader.report(Finding::past(limit, "the list").in_file(path.as_str()));
            return None;
        }
        Some(Box::new(List { path: path.clone(), bytes, lines }))
    }
}

/// For a file whose name does not say that it is a list.
fn reads_like_a_list(file: &Candidate<'_>) -> bool {
    let head = text::decode(file.head);
    let mut paths = parse::lines(&head).map(|(_, line)| line.ok().and_then(|line| line.path));
    match file.purpose {
        Purpose::Named => paths.any(|path| path.is_some()),
        // Among the files of a folder, a log that quotes a checksum is no list.
        Purpose::InFolder => paths.next().flatten().is_some(),
        // A list of BLAKE2 or SHA-3 digests would only be said to have changed files.
        Purpose::Search => parse::unsupported_algorithm(file.name).is_none() && is_a_list_by_content(file),
    }
}

/// Nobody has said that the file is evidence, so it must begin with a checksum, and either name a file that is there
/// or hold nothing but checksums.
fn is_a_list_by_content(file: &Candidate<'_>) -> bool {
    let head = text::decode(file.head);
    // Git writes a commit's id, one space and some words. sha1sum writes two spaces, or a space and a star.
    let is_git_log =
        head.text.split_once(' ').is_some_and(|(id, rest)| id.len() == 40 && !rest.starts_with([' ', '*']));
    let mut paths = parse::lines(&head).map(|(_, line)| line.ok().and_then(|line| line.path)).peekable();
    if is_git_log || !matches!(paths.peek(), Some(Some(_))) {
        return false;
    }
    let mut paths: Vec<_> = paths.collect();
    if paths.iter().flatten().any(|path| file.root.has(path)) {
        return true;
    }
    // We see only the start of a long file, which may end in the middle of a line.
    if !head.text.ends_with('\n') {
        paths.pop();
    }
    paths.iter().all(Option::is_some)
}

struct List {
    path: SafePath,
    bytes: Vec<u8>,
    lines: usize,
}

impl Loaded for List {
    fn inventory(&self) -> Inventory<'_> {
        let (mut files, mut findings) = (Vec::with_capacity(self.lines), Vec::new());
        for (number, line) in parse::lines(&text::decode(&self.bytes)) {
            match self.file_on(number, line) {
                Ok(file) => files.push(file),
                Err(finding) => findings.push(finding.at(Place::line(self.path.as_str(), number))),
            }
        }
        let files = merge_repeats(files, &mut findings);
        let mismatch_help = parse::unsupported_algorithm(self.path.name()).map(|algorithm| {
            format!("The list's name suggests {algorithm}, which is not supported. Use a list of SHA-2 digests.")
        });
        Inventory {
            may_skip_missing: true,
            mismatch_help,
            signed: Signed::Separately { payload: &self.bytes },
            findings,
            ..Inventory::of(files, "file")
        }
    }

    fn cross_check(&self, read: &ReadFiles<'_>, ledger: &mut Ledger) -> CrossCheck {
        let mut checked = CrossCheck::of(read.plain_rows());
        if read.is_intact && read.results.iter().all(|result| result.file.is_none()) {
            let why =
                if read.files.is_empty() { "the list names no file" } else { "none of the listed files is there" };
            let finding = Finding::new(Code::ChecksumListEmpty, format!("nothing was verified: {why}"));
            checked.findings.push(finding.in_file(self.path.as_str()));
        }
        ledger.skipped("files that the list does not name");
        checked
    }
}

impl List {
    fn file_on(&self, number: usize, line: Result<Line, &str>) -> Result<ExpectedFile<'_>, Box<Finding>> {
        let list = self.path.as_str();
        let unreadable = |why: &str| Finding::bad_line(Code::ChecksumLineInvalid, list, (number, why));
        let Line { digest, path } = line.map_err(unreadable)?;
        let name = path.as_deref().or_else(|| parse::subject_of(list));
        let name = name.ok_or_else(|| unreadable("a lone digest needs a list called NAME.sha256"))?;
        Ok(ExpectedFile::new(paths::ENTRY.admit(name)?, vec![digest], Origin::Line(list, number)))
    }
}

/// Makes one item of the lines for one file. A file may be listed once for each algorithm.
fn merge_repeats<'a>(lines: Vec<ExpectedFile<'a>>, findings: &mut Vec<Finding>) -> Vec<ExpectedFile<'a>> {
    if lines.iter().map(|line| &line.path).collect::<HashSet<_>>().len() == lines.len() {
        return lines;
    }
    let (mut files, mut numbers) = (Vec::<ExpectedFile<'a>>::new(), HashMap::new());
    for line in lines {
        let number = *numbers.entry(line.path.clone()).or_insert(files.len());
        let Some(earlier) = files.get_mut(number) else {
            files.push(line);
            continue;
        };
        for digest in line.digests {
            let Some(known) = earlier.digests.iter().find(|known| known.algorithm() == digest.algorithm()) else {
                earlier.digests.push(digest);
                continue;
            };
            let severity = if *known == digest { Severity::Warning } else { Severity::Error };
            let finding = paths::listed_twice(line.path.as_str()).severity(severity);
            findings.push(finding.at(line.origin.place("")).against(earlier.origin.place("")));
        }
    }
    files
}
