//! A checksum list, such as `SHA256SUMS`.

pub mod indexes;
pub mod names;
mod parse;
mod tools;

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::path::PathBuf;

pub use self::parse::Line;
use super::{
    Candidate, CrossCheck, Format, Inventory, Labels, Leftover, Loaded, Options, Purpose, Rank, ReadFiles, Signed,
    SignedFile,
};
use crate::model::{Code, Finding, FindingList, Ledger, Place, Severity};
use crate::read::{ExpectedFile, Loader, Origin, paths};
use crate::source::SafePath;
use crate::trust::inline::{self, InlineError};
use crate::trust::names::is_signature_ending;
use crate::util::text::Decoded;
use crate::util::{limits, parallel, text};

/// A long log may begin with a checksum, and its other lines must not use up the limit on findings.
const MOST_BAD_LINES: usize = 200_000;

/// From this many lines on, a list is read on two threads.
const LONG_LIST: usize = 5_000;

pub struct Checksums;

impl Format for Checksums {
    fn name(&self) -> &'static str {
        "checksums"
    }

    fn is_only_a_list(&self) -> bool {
        true
    }

    fn description(&self) -> &'static str {
        "a checksum list (SHA256SUMS, NAME.sha256, or such lines under any name)"
    }

    fn rank(&self) -> Rank {
        Rank::List
    }

    fn is_suggested_by(&self, name: &str) -> bool {
        names::is_usual_name(name)
    }

    fn detect<'a>(&self, file: &Candidate<'a>) -> Option<&'a str> {
        (names::is_usual_name(file.name) || reads_like_a_list(file)).then_some(file.name)
    }

    fn leftover(&self, file: &Candidate<'_>) -> Option<Leftover> {
        let (list, ending) = file.name.rsplit_once('.')?;
        let is_signature = is_signature_ending(ending);
        // Some projects keep their signatures in a folder of their own, below the list's.
        let is_there = || file.root.has(list) || file.root.up().is_some_and(|(_, above)| above.has(list));
        if is_signature && names::is_usual_name(list) && !is_there() {
            Some(Leftover::of_manifest(Severity::Error))
        } else {
            None
        }
    }

    fn load<'a>(&self, loader: &mut Loader<'_>, path: &SafePath, options: Options<'a>) -> Option<Box<dyn Loaded + 'a>> {
        let bytes = loader.bytes(path, &paths::MANIFEST);
        let bytes = loader.ok(bytes)?;
        let signed_text = signed_text(&bytes).map_err(|error| {
            let finding = Finding::bad_line(Code::SignatureInvalid, path.as_str(), error);
            finding
                .help("Only the text between the header and the signature may be there. Download the list again.")
                .into()
        });
        let signed_text = loader.ok(signed_text)?;
        let lines = parse::line_count(&text::decode(&bytes).text);
        if let Err(limit) = limits::ENTRIES.check(lines) {
            loader.report(Finding::past(limit, "the list").in_file(path.as_str()));
            return None;
        }
        let (root, is_neighbour) = (loader.root(), options.is_neighbour);
        let has_namesake =
            |folder: &PathBuf| folder.file_name().and_then(OsStr::to_str).is_some_and(|name| root.has(name));
        let folder =
            is_neighbour.then(|| root.real_path(&SafePath::root())).flatten().filter(|folder| !has_namesake(folder));
        Some(Box::new(List { path: path.clone(), bytes, signed_text, lines, is_neighbour, folder, jobs: options.jobs }))
    }
}

/// If a list holds its own signature, the text that this signs. Blank lines stand for the header, so that each line
/// keeps its number.
fn signed_text(bytes: &[u8]) -> Result<Option<Vec<u8>>, InlineError> {
    let inline = inline::split(bytes).transpose()?;
    Ok(inline.map(|inline| [vec![b'\n'; inline.lines_before], inline.message].concat()))
}

/// The lines that can be read, for a caller to whom the others do not matter. If the list's own signature is broken,
/// they are those of the whole file, and that signature then covers none of them.
pub fn readable_lines(name: &str, bytes: &[u8]) -> Vec<(usize, Line)> {
    let signed = signed_text(bytes).ok().flatten();
    let text = text::decode(signed.as_deref().unwrap_or(bytes));
    parse::lines(name, &text).filter_map(|(number, line)| Some((number, line.ok()?))).collect()
}

/// Whether there is a checksum in the start of a file.
pub fn has_checksum(head: &[u8]) -> bool {
    parse::lines("", &text::decode(head)).any(|(_, line)| line.is_ok())
}

pub fn is_nothing_but_checksums(bytes: &[u8]) -> bool {
    has_only_lines("", bytes, |_| true)
}

/// Whether a list has at least one line, and all its lines can be read and pass the test.
pub fn has_only_lines(name: &str, bytes: &[u8], test: impl Fn(&Line) -> bool) -> bool {
    let Ok(signed) = signed_text(bytes) else { return false };
    let text = text::decode(signed.as_deref().unwrap_or(bytes));
    let mut lines = parse::lines(name, &text).peekable();
    lines.peek().is_some() && lines.all(|(_, line)| line.is_ok_and(|line| test(&line)))
}

/// For a file whose name does not say that it is a list.
fn reads_like_a_list(file: &Candidate<'_>) -> bool {
    let whole = text::decode(file.head);
    let head = Decoded { text: Cow::Borrowed(inline::preview(&whole.text)), is_malformed: whole.is_malformed };
    // Only the caller's word makes a lone digest in `app.b3` a list.
    let name = if file.purpose == Purpose::Named { file.name } else { "" };
    let mut paths = parse::lines(name, &head).map(|(_, line)| line.ok().and_then(|line| line.path));
    match file.purpose {
        Purpose::Named => paths.any(|path| path.is_some()),
        // Among the files of a folder, a log that quotes a checksum is no list.
        Purpose::InFolder => paths.next().flatten().is_some(),
        Purpose::Search => is_a_list_by_content(file, &head),
    }
}

/// Nobody has said that the file is evidence, so it must begin with a checksum, and either name a file that is there
/// or hold nothing but checksums.
fn is_a_list_by_content(file: &Candidate<'_>, head: &Decoded<'_>) -> bool {
    // Git writes a commit's id, one space and some words. sha1sum writes two spaces, or a space and a star.
    let is_git_log =
        head.text.split_once(' ').is_some_and(|(id, rest)| id.len() == 40 && !rest.starts_with([' ', '*']));
    let mut paths = parse::lines("", head).map(|(_, line)| line.ok().and_then(|line| line.path)).peekable();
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
    /// If there is one, nothing else is parsed.
    signed_text: Option<Vec<u8>>,
    lines: usize,
    is_neighbour: bool,
    /// Where a neighbour lies. It is often written from further up, as by `sha256sum dist/a.whl > dist/a.whl.sha256`.
    folder: Option<PathBuf>,
    jobs: usize,
}

impl Loaded for List {
    fn inventory(&self) -> Inventory<'_> {
        let mut findings = FindingList::default();
        let text = text::decode(self.signed_text.as_ref().unwrap_or(&self.bytes));
        let files = self.in_halves(&text).unwrap_or_else(|| self.line_by_line(&text, &mut findings));
        let files = merge_repeats(files, &mut findings);
        let is_about_one_file = names::subject_of(self.path.name()).is_some();
        let signed = SignedFile { path: self.path.as_str(), bytes: &self.bytes, is_about_one_file };
        Inventory {
            labels: Labels::OnRequest,
            may_skip_missing: true,
            signed: Signed::Separately { files: vec![signed], help: None },
            findings: findings.finish("the list"),
            ..Inventory::of(files, "file")
        }
    }

    fn cross_check(&self, read: &ReadFiles<'_>, ledger: &mut Ledger) -> CrossCheck {
        let mut checked = read.rows_by_content();
        // It is the target that must have verified something, not its neighbour.
        let is_all_skipped = self.is_neighbour && !read.files.is_empty();
        if read.is_intact && !is_all_skipped && read.results.iter().all(|result| result.file.is_none()) {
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
    /// No file can be read until the list is, so a long one is worth two cores. Nothing, unless every line is right.
    fn in_halves(&self, text: &Decoded<'_>) -> Option<Vec<ExpectedFile<'_>>> {
        let (first, lines_before, second) = (self.lines >= LONG_LIST).then(|| parse::halves(text))??;
        let read = |half: &Decoded<'_>, lines_before: usize| {
            let mut files = Vec::with_capacity(self.lines - lines_before);
            for (number, line) in parse::lines(self.path.name(), half) {
                files.push(self.file_on(lines_before + number, line).ok()?);
            }
            Some(files)
        };
        let (first, second) = parallel::both(self.jobs, || read(&first, 0), || read(&second, lines_before));
        let mut files = first?;
        files.append(&mut second?);
        Some(files)
    }

    fn line_by_line(&self, text: &Decoded<'_>, findings: &mut FindingList) -> Vec<ExpectedFile<'_>> {
        let mut files = Vec::with_capacity(self.lines);
        // A neighbour that only its content shows to be a list may be notes or a log, with other lines among its checksums.
        let (mut bad_lines, may_have_prose) = (0, self.is_neighbour && !names::is_usual_name(self.path.name()));
        for (number, line) in parse::lines(self.path.name(), text) {
            match self.file_on(number, line) {
                Ok(file) => files.push(file),
                Err(finding) if may_have_prose && finding.code == Code::ChecksumLineInvalid => {}
                Err(finding) => {
                    let is_bad_line = finding.code == Code::ChecksumLineInvalid;
                    bad_lines += usize::from(is_bad_line);
                    if !is_bad_line || bad_lines <= MOST_BAD_LINES {
                        findings.push(finding.at(Place::line(self.path.as_str(), number)));
                    }
                }
            }
        }
        if bad_lines > MOST_BAD_LINES {
            let message = format!("{} cannot be read", text::count(bad_lines - MOST_BAD_LINES, "more line"));
            findings.push(Finding::new(Code::ChecksumLineInvalid, message).in_file(self.path.as_str()));
        }
        files
    }

    fn file_on(&self, number: usize, line: Result<Line, &str>) -> Result<ExpectedFile<'_>, Box<Finding>> {
        let list = self.path.as_str();
        let unreadable = |why: &str| Finding::bad_line(Code::ChecksumLineInvalid, list, (number, why));
        let Line { digest, path, is_guessed } = line.map_err(unreadable)?;
        let name = path.ok_or_else(|| unreadable("a lone digest needs a list called NAME.sha256"))?;
        let is_own_folder =
            |above: &str| self.folder.as_ref().is_some_and(|own| own.ends_with(above.trim_start_matches("./")));
        let mut slashes = name.rmatch_indices('/').filter_map(|(at, _)| Some((name.get(..at)?, name.get(at + 1..)?)));
        let name =
            slashes.find(|(above, _)| !above.is_empty() && is_own_folder(above)).map_or(&*name, |(_, rest)| rest);
        let file = ExpectedFile::new(paths::ENTRY.admit(name)?, [digest], Origin::Line(list, number));
        Ok(ExpectedFile { is_algorithm_guessed: is_guessed, ..file })
    }
}

/// Makes one item of the lines for one file. A file may be listed once for each algorithm.
fn merge_repeats<'a>(lines: Vec<ExpectedFile<'a>>, findings: &mut FindingList) -> Vec<ExpectedFile<'a>> {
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
        earlier.is_algorithm_guessed |= line.is_algorithm_guessed;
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
