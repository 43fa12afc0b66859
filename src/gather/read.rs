//! The read stage: every listed file is hashed, scanned and parsed.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{Gatherer, archives, documents};
use crate::formats::{Inventory, Labels, Loaded};
use crate::kinds::attestation::subjects::EntryNames;
use crate::kinds::{self, Context, EvidenceKind};
use crate::model::{Code, Finding, Inspection, Ledger, Severity, Waivability};
use crate::read::{self, ExpectedFile, FileResult, FileRole, HashedFile, Input, Loader, Parsing, ScanMode};
use crate::source::git::History;
use crate::source::{ReadError, Target};
use crate::util::digest::{Algorithm, Digest};
use crate::util::limits;
use crate::util::memory::Total;

/// Gives a result for each file of the inventory, whose paths are then spelled as they are on disk.
pub fn files(
    loaded: &dyn Loaded,
    inventory: &mut Inventory<'_>,
    loader: &Loader<'_>,
    scan: ScanMode,
    (keeps_items, target): (bool, &Target),
    gatherer: &Gatherer<'_>,
    ledger: &mut Ledger,
) -> Result<Vec<FileResult>, Box<Finding>> {
    let respelled = read::match_unicode_names(loader.root(), &mut inventory.files);
    let read_as = detect_kinds(inventory, loader, gatherer);
    let (version, commit) = (inventory.release.version.as_deref(), inventory.release.commit.as_deref());
    let repository = gatherer.repository.map(|repository| repository as &dyn History);
    let is_loose = inventory.labels == Labels::ByContent;
    let is_document = &|path: &str| !documents::patterns_for(path, target, gatherer).is_empty();
    let mut stage = Stage {
        loaded,
        files: &inventory.files,
        read_as,
        context: Context {
            version,
            commit,
            repository,
            keeps_items,
            keeps_messages: keeps_items && gatherer.needs.messages,
            keeps_statements: keeps_items && gatherer.needs.statements,
            is_document,
            names_unknown: gatherer.needs.unknown,
        },
        loader,
        scan,
        gatherer,
        errors: Total::within(limits::CONTENT_ERRORS),
        item_bytes: Total::within(limits::ITEM_BYTES),
        finding_bytes: Total::within(limits::FINDING_BYTES),
    };
    let mut results = stage.read_all();
    stage.read_reports_among_plain_files(&mut results);
    let admit = |inspection: &mut Inspection| stage.admit(inspection);
    archives::read(
        stage.files,
        &mut results,
        (&gatherer.reader, loader.root()),
        &stage.context,
        is_loose && gatherer.needs.unknown,
        admit,
        ledger,
    );
    if let Err(limit) = stage.is_within_limit() {
        // Which entries had been read by then depends on the threads, so none of them is reported.
        let help = if limit == limits::CONTENT_ERRORS {
            "Check that each entry is of the kind that it is listed as. Fewer entries at a time will show their errors."
        } else {
            "Judge fewer reports at a time."
        };
        return Err(Finding::past(limit, "the entries' content").help(help).into());
    }
    if stage.finding_bytes.check().is_err() {
        return Err(Finding::too_many("the target").into());
    }
    stage.keep_readers_out_of_the_hash(&mut results);
    read::try_other_algorithms(&gatherer.reader, loader.root(), &mut inventory.files, &mut results);
    for (index, warning) in respelled {
        if let Some(result) = results.get_mut(index) {
            result.findings.push(warning);
        }
    }
    for finding in results.iter_mut().flat_map(|result| &mut result.findings) {
        if finding.code == Code::EntryMissing && gatherer.ignore_missing && inventory.may_skip_missing {
            (finding.code, finding.severity) = (Code::EntrySkipped, Severity::Warning);
        }
    }
    Ok(results)
}

/// The kinds that files are read as because of their content, by their numbers in the inventory.
type ReadAs = HashMap<usize, &'static EvidenceKind>;

fn detect_kinds(inventory: &mut Inventory<'_>, loader: &Loader<'_>, gatherer: &Gatherer<'_>) -> ReadAs {
    if inventory.labels == Labels::Given || (inventory.labels == Labels::OnRequest && !gatherer.needs.listed_reports) {
        return ReadAs::new();
    }
    inventory.release.has_entry_statuses = true;
    let entries: Vec<_> = inventory.files.iter_mut().enumerate().filter(|(_, file)| file.is_entry()).collect();
    let paths: Vec<_> = entries.iter().map(|(_, file)| file.path.clone()).collect();
    let mut read_as = ReadAs::new();
    for ((number, file), kind) in entries.into_iter().zip(kinds::detect_each(&gatherer.reader, loader.root(), &paths)) {
        file.parsing = kind.parsing;
        read_as.insert(number, kind);
    }
    read_as
}

/// Files are known here by their numbers in the inventory.
struct Stage<'a> {
    loaded: &'a dyn Loaded,
    files: &'a [ExpectedFile<'a>],
    read_as: ReadAs,
    context: Context<'a>,
    loader: &'a Loader<'a>,
    scan: ScanMode,
    gatherer: &'a Gatherer<'a>,
    /// The errors that the parsers have found so far.
    errors: Total,
    /// The size of the items that they have kept.
    item_bytes: Total,
    finding_bytes: Total,
}

impl Stage<'_> {
    fn is_within_limit(&self) -> Result<(), limits::Limit> {
        self.errors.check().and(self.item_bytes.check())
    }

    /// Attestations come first, since they say with which further algorithms the other files must be hashed.
    fn read_all(&self) -> Vec<FileResult> {
        let (mut early, mut attestations, mut others) = (BTreeMap::new(), Vec::new(), Vec::new());
        for (number, file) in self.files.iter().enumerate() {
            match (file.parsing, self.loader.result_for(file)) {
                (Parsing::None, Some(read_while_loading)) => _ = early.insert(number, read_while_loading),
                (Parsing::Attestation, _) => attestations.push(number),
                _ => others.push(number),
            }
        }
        // One attestation may be the subject of another, by any algorithm.
        let all = || Algorithm::COMMON.into_iter().chain(Algorithm::SHA3).collect();
        early.extend(attestations.iter().copied().zip(self.read(&attestations, |_| all())));
        let attested = self.attested_by(early.values());
        let results = self.read(&others, |number| attested.get(&number).cloned().unwrap_or_default());
        if early.is_empty() {
            return results;
        }
        let mut all: Vec<_> = others.into_iter().zip(results).chain(early).collect();
        all.sort_by_key(|(number, _)| *number);
        all.into_iter().map(|(_, result)| result).collect()
    }

    /// The algorithms by which the attestations among these results name each file.
    fn attested_by<'r>(&self, results: impl Iterator<Item = &'r FileResult>) -> HashMap<usize, BTreeSet<Algorithm>> {
        let mut subjects =
            results.filter_map(FileResult::inspection).flat_map(|found| found.facts.subjects()).peekable();
        if subjects.peek().is_none() {
            return HashMap::new();
        }
        EntryNames::of(self.files.iter().map(|file| file.path.as_str())).algorithms_for(subjects)
    }

    /// A plain file is read as a stream, and may show only at its end that it is a report. It is then read again, as that.
    fn read_reports_among_plain_files(&mut self, results: &mut [FileResult]) {
        let mut reports = Vec::new();
        for (number, result) in results.iter().enumerate() {
            if let Some(facts) = result.inspection().map(|found| &found.facts).filter(|facts| facts.is_plain_file)
                && let Some(kind) = facts.shown_kinds.first().and_then(|name| kinds::named(name))
            {
                self.read_as.insert(number, kind);
                reports.push(number);
            }
        }
        if reports.is_empty() {
            return;
        }
        self.read_again(&reports, results);
        // A plain file may have any size. Unless its items are needed, one that is too large is a report that cannot be read.
        for number in reports.iter().filter(|_| !self.context.keeps_items) {
            for finding in results.get_mut(*number).into_iter().flat_map(|result| &mut result.findings) {
                if finding.code == Code::LimitExceeded {
                    (finding.code, finding.waivability) = (Code::EntryContentInvalid, Waivability::IfEntryIsAccepted);
                }
            }
        }
        // The attestations among them may name files by algorithms that those were not hashed with.
        let lacks = |number: usize, wanted: &BTreeSet<Algorithm>| {
            let file = results.get(number).and_then(|result| result.file.as_ref());
            file.is_some_and(|file| !wanted.is_subset(&file.digests.iter().map(Digest::algorithm).collect()))
        };
        let attested = self.attested_by(results.iter()).into_iter();
        let lacking: BTreeSet<_> =
            attested.filter(|(number, wanted)| lacks(*number, wanted)).map(|(number, _)| number).collect();
        self.read_again(&Vec::from_iter(lacking), results);
    }

    /// A file that cannot be read in the new way keeps its digest, and fails.
    fn read_again(&self, numbers: &[usize], results: &mut [FileResult]) {
        let attested = self.attested_by(results.iter());
        let again = self.read(numbers, |number| attested.get(&number).cloned().unwrap_or_default());
        for (number, again) in numbers.iter().zip(again) {
            match (results.get_mut(*number), &again.file) {
                (Some(result), Some(_)) => *result = again,
                (Some(result), None) => result.findings.extend(again.findings),
                (None, _) => {}
            }
        }
    }

    /// A file that has its digest has no findings but those of its reader. If the manifest did not choose that reader, or
    /// records that the file passed, they come from a later reader than the one that a stored hash was taken with.
    fn keep_readers_out_of_the_hash(&self, results: &mut [FileResult]) {
        for (number, (file, result)) in self.files.iter().zip(results).enumerate() {
            if result.findings.is_empty() || !result.file.as_ref().is_some_and(HashedFile::is_matched) {
                continue;
            }
            let is_broken = result.inspection().is_none_or(|found| found.status.is_none());
            let had_passed = self.loaded.recorded_status(file).is_some_and(|status| status.is_passing());
            if self.read_as.contains_key(&number) || (is_broken && had_passed) {
                // The list moves as it is, since a new one would have room for four findings in every broken file.
                result.findings.append(&mut result.unhashed);
                result.unhashed = std::mem::take(&mut result.findings);
            }
        }
    }

    fn read(&self, numbers: &[usize], attested: impl Fn(usize) -> BTreeSet<Algorithm> + Sync) -> Vec<FileResult> {
        let Self { gatherer, loader, .. } = self;
        let always_sha256 =
            gatherer.needs.sha256 || !gatherer.subjects.is_empty() || gatherer.trust.requires_provenance();
        let files: Vec<_> = numbers.iter().filter_map(|number| self.files.get(*number)).collect();
        let also_hash = |index: usize| {
            let needs_sha256 = |file: &&ExpectedFile<'_>| file.digests.is_empty() || file.role == FileRole::Control;
            let sha256 = (always_sha256 || files.get(index).is_some_and(needs_sha256)).then_some(Algorithm::Sha256);
            numbers.get(index).map(|number| attested(*number)).into_iter().flatten().chain(sha256)
        };
        let inspect = |index: usize, input: &mut Input<'_>| match numbers.get(index) {
            Some(number) => self.inspect(*number, input),
            None => Ok(None),
        };
        read::read_files(&gatherer.reader, loader.root(), &files, self.scan, &self.finding_bytes, also_hash, inspect)
    }

    fn inspect(&self, number: usize, input: &mut Input<'_>) -> Result<Option<Inspection>, ReadError> {
        let Some(file) = self.files.get(number).filter(|file| file.parsing != Parsing::None) else { return Ok(None) };
        self.is_within_limit()?;
        let inspection = match self.read_as.get(&number) {
            Some(kind) => Some(kind.inspect(input, &self.context)?),
            None => self.loaded.inspect(file, input, &self.context)?,
        };
        let Some(mut inspection) = inspection else { return Ok(None) };
        kinds::refuse_other_kinds(&mut inspection, file.path.as_str());
        self.admit(&mut inspection).map(|()| Some(inspection))
    }

    /// Counts what an inspection keeps against the limits.
    fn admit(&self, inspection: &mut Inspection) -> Result<(), ReadError> {
        inspection.treat_broken_as_failed();
        self.errors.add(inspection.findings.iter().filter(|finding| finding.is_error()).count())?;
        let item_bytes = inspection.item_bytes();
        self.item_bytes.add(item_bytes).and(self.gatherer.reader.allowance.take(item_bytes))?;
        Ok(())
    }
}
