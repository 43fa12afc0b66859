//! One pass over a target, from fresh reads: load, read, cross-check and trust.

use std::collections::{HashMap, HashSet};
use std::mem::take;

use super::detect::Manifest;
use super::evidence::{Part, Statement};
use super::snapshot::{Listing, Snapshot};
use super::{
    Document, Evidence, Gatherer, attested, documents, further_signatures, read, record, replay, reports, trust,
    unlisted,
};
use crate::formats::{CrossCheck, Inventory, Loaded, Options, ReadFiles};
use crate::json::Node;
use crate::model::items::ReportFile;
use crate::model::{Extent, FileDigest, Finding, SignatureCheck, Status};
use crate::read::{ExpectedFile, FileResult, FileRole, HashedFile, Loader, MatchedDigest, ScanMode};
use crate::read::{explain_changes, point_to_listings};
use crate::source::{Root, SafePath, Target};

/// The evidence of a pass, and what the later stages need to know of it.
#[derive(Default)]
pub struct Pass {
    pub evidence: Evidence,
    /// Collected only if the caller has named a subject.
    pub matched: HashSet<MatchedDigest>,
    /// The files that were read although nothing pins them.
    pub unpinned: HashSet<String>,
    /// Whether it is known that the manifest's folder holds nothing but what the manifest accounts for.
    pub has_no_other_files: bool,
    /// Present if a second pass is wanted, and only has to hash the files again.
    pub snapshot: Option<Snapshot>,
    /// The findings that are held back until the replay hash is taken, since another scanner or reader would give others.
    unhashed: Vec<Finding>,
}

pub fn first(manifest: &Manifest, target: &Target, gatherer: &Gatherer<'_>) -> Pass {
    let by_format = if manifest.format.is_always_scanned_and_replayed() { ScanMode::On } else { ScanMode::Off };
    let mut pass = run(manifest, target, gatherer, gatherer.needs.scan.unwrap_or(by_format), true);
    reports::warn(&mut pass.evidence, gatherer);
    attested::find_signers(&mut pass.evidence, &pass.unpinned, gatherer);
    documents::read(&mut pass.evidence, target, gatherer);
    pass
}

/// Its findings are only compared with those of the first, so it needs neither secrets nor items.
pub fn again(manifest: &Manifest, target: &Target, gatherer: &Gatherer<'_>) -> Evidence {
    run(manifest, target, gatherer, ScanMode::Off, false).evidence
}

fn run(manifest: &Manifest, target: &Target, gatherer: &Gatherer<'_>, scan: ScanMode, is_first: bool) -> Pass {
    let (root, mut pass) = (&target.root, Pass { evidence: Evidence::begin(target), ..Pass::default() });
    pass.evidence.outcome.format = manifest.format.name();
    pass.evidence.has_items = is_first && gatherer.needs.items;

    // Load: the format reads its manifest and describes what that lists.
    let mut loader = Loader::new(root, &gatherer.reader, scan);
    let is_document = &|path: &str| !documents::patterns_for(path, target, gatherer).is_empty();
    let options =
        Options { left_out: &target.left_out, ignored: &target.ignored, is_document, ..gatherer.format_options() };
    let loaded = manifest.format.load(&mut loader, &manifest.path, options);
    let (secrets, others): (_, Vec<_>) = loader.take_findings().into_iter().partition(|found| found.secret.is_some());
    (pass.unhashed, pass.evidence.findings) = (secrets, others.into());
    pass.evidence.outcome.control_files = loader.control_files().to_vec();
    let Some(loaded) = loaded else { return pass.stop([]) };
    let mut inventory = loaded.inventory();
    pass.evidence.findings.extend(take(&mut inventory.findings));

    // Read: each file is hashed, scanned and parsed in one go.
    let read = read::files(
        &*loaded,
        &mut inventory,
        &loader,
        scan,
        (pass.evidence.has_items, target),
        gatherer,
        &mut pass.evidence.ledger,
    );
    pass.evidence.outcome.release = take(&mut inventory.release);
    let mut results = match read {
        Ok(results) => results,
        Err(past_limit) => return pass.stop([*past_limit]),
    };
    point_to_listings(&inventory.files, &mut results);
    if is_first {
        explain_changes(&gatherer.reader, root, &inventory.files, &mut results);
    }
    record::files(&inventory, &results, scan, gatherer, &mut pass.evidence);
    let further = further_signatures::load(&inventory, &mut loader, scan, gatherer);
    let unlisted = unlisted::check(&inventory, &further.control_files, target, &mut loader, &mut pass);
    let is_replayed = is_first && replay::is_wanted(manifest, gatherer);
    let listing = loader.take_listing().filter(|_| is_replayed).map(|found| Listing::of(&found));

    // Cross-check: the format applies its own rules to what was read.
    let matched = results.iter().filter(|result| result.file.as_ref().is_some_and(HashedFile::is_matched)).count();
    let verified = pass.cross_check(&*loaded, &inventory.files, results, unlisted, target, gatherer);
    pass.evidence.extent = Extent::of(matched + verified);

    // Trust: who signed, and whether that is enough.
    let (mut beside, part) = (Loader::new(root, &gatherer.reader, scan), part_of(&inventory, gatherer));
    let counted = trust::check(inventory.signed, &further.found, &mut beside, gatherer, &mut pass.evidence);

    // Signatures are added after the hash is taken, so that one more signer does not change it. Those beside a list that
    // count are a part of the target from then on, so `pack` keeps them.
    replay::set_replay_hash(&*loaded, &pass.unhashed, &mut pass.evidence);
    pass.finish(part);
    pass.add_signature_files(further.control_files, further.findings);
    let counted = beside.control_files().iter().filter(|file| counted.contains(&file.path));
    pass.add_signature_files(counted.cloned().collect(), beside.take_findings());
    if is_replayed && matched == inventory.files.len() && loader.has_read_only_control_files() {
        pass.snapshot = Snapshot::new(inventory.files, &pass.evidence.outcome.control_files, listing);
    }
    pass
}

/// Only reads and cross-checks the entries of a manifest that has no digests yet.
pub fn draft(loaded: &dyn Loaded, root: &Root, gatherer: &Gatherer<'_>) -> Evidence {
    let (mut pass, mut inventory, target) = (Pass::default(), loaded.inventory(), &Target::of(root.clone()));
    let (loader, has_items) = (Loader::new(root, &gatherer.reader, ScanMode::Export), gatherer.needs.items);
    let results = match read::files(
        loaded,
        &mut inventory,
        &loader,
        ScanMode::Export,
        (has_items, target),
        gatherer,
        &mut pass.evidence.ledger,
    ) {
        Ok(results) => results,
        Err(past_limit) => return Evidence::stopped(past_limit),
    };
    pass.evidence.extent = Extent::of(results.iter().filter(|result| result.file.is_some()).count());
    (pass.evidence.outcome.release, pass.evidence.has_items) = (take(&mut inventory.release), has_items);
    pass.cross_check(loaded, &inventory.files, results, Vec::new(), target, gatherer);
    pass.finish(part_of(&inventory, gatherer));
    reports::warn(&mut pass.evidence, gatherer);
    attested::find_signers(&mut pass.evidence, &pass.unpinned, gatherer);
    documents::read(&mut pass.evidence, target, gatherer);
    pass.evidence
}

fn part_of(inventory: &Inventory<'_>, gatherer: &Gatherer<'_>) -> Part {
    let statement = |node: &Node<'_>| Some(Statement { value: node.str()?.to_owned(), place: node.place() });
    Part {
        version: inventory.version.as_ref().filter(|_| gatherer.expect.version.is_some()).and_then(statement),
        commits: inventory.commits.iter().filter(|_| gatherer.expect.commit.is_some()).filter_map(statement).collect(),
        ..Part::default()
    }
}

impl Pass {
    /// Whether the pass came to its end. If not, an error says why.
    pub fn is_complete(&self) -> bool {
        self.evidence.outcome.replay_hash.is_some()
    }

    fn stop(mut self, why: impl IntoIterator<Item = Finding>) -> Self {
        self.evidence.findings.extend(take(&mut self.unhashed).into_iter().chain(why));
        self
    }

    /// Gives the number of things that the format's own rules have verified.
    fn cross_check(
        &mut self,
        loaded: &dyn Loaded,
        files: &[ExpectedFile<'_>],
        results: Vec<FileResult>,
        unlisted: Vec<Finding>,
        target: &Target,
        gatherer: &Gatherer<'_>,
    ) -> usize {
        let evidence = &mut self.evidence;
        let mut so_far = results.iter().flat_map(|result| &result.findings).chain(&*evidence.findings).chain(&unlisted);
        let is_intact = !so_far.any(Finding::is_error);
        let read = ReadFiles { files, results: &results, control_files: &evidence.outcome.control_files, is_intact };
        let CrossCheck { entries, findings, unhashed, statuses, regressions, verified, details, facts, record } =
            loaded.cross_check(&read, &mut evidence.ledger);
        (evidence.outcome.entries, evidence.outcome.facts) = (entries, facts);
        (evidence.statuses, evidence.regressions, evidence.record) = (statuses, regressions, record);
        evidence.outcome.details.extend(details);
        self.take_results(files, results, target, gatherer);
        self.evidence.findings.extend(findings.finish("the target").into_iter().chain(unlisted));
        self.unhashed.extend(unhashed.finish("the target"));
        verified
    }

    fn take_results(
        &mut self,
        files: &[ExpectedFile<'_>],
        results: Vec<FileResult>,
        target: &Target,
        gatherer: &Gatherer<'_>,
    ) {
        let evidence = &mut self.evidence;
        let loaded: HashSet<_> = evidence.outcome.control_files.iter().map(|file| file.path.clone()).collect();
        let secrets_of_loading = self.unhashed.len();
        let folder =
            target.root.real_path(&SafePath::root()).filter(|_| target.root.disk_path(&SafePath::root()).is_some());
        for (expected, FileResult { file, findings, unhashed }) in files.iter().zip(results) {
            let for_entry = |finding| Finding { entry: expected.entry_id().map(str::to_owned), ..finding };
            evidence.findings.extend(findings.into_iter().map(for_entry));
            self.unhashed.extend(unhashed.into_iter().map(for_entry));
            let (path, Some(mut file)) = (expected.path.as_str(), file) else { continue };
            // A tag file may be pinned by a tag manifest that nobody has signed.
            let may_be_unsigned = expected.role == FileRole::Control && gatherer.trust.requires_signature();
            if !gatherer.subjects.is_empty() && !may_be_unsigned {
                self.matched.extend(file.matched_digests());
            }
            // What a broken report says is not evidence of anything.
            let mut read = file.take_inspection().filter(|found| found.status.is_some() && !target.leaves_out(path));
            if read.as_ref().is_some_and(|found| found.facts.has_manifest) {
                evidence.archives_with_manifests.push(expected.path.clone());
            }
            for (path, bytes) in read.iter_mut().flat_map(|found| take(&mut found.facts.documents)) {
                evidence.documents.push(Document::of(&path, expected.entry_id(), Ok(bytes), target, gatherer));
            }
            for unknown in read.iter_mut().flat_map(|found| take(&mut found.facts.unknown)) {
                evidence.unknown.push((path.to_owned(), unknown));
            }
            for (number, report) in read.into_iter().flat_map(|found| found.facts.reports).enumerate() {
                let (id, path) = (
                    expected.entry_id().unwrap_or_default().to_owned(),
                    [path, report.member.as_deref().unwrap_or_default()].concat(),
                );
                let (sha256, on_disk) = (file.sha256().cloned(), folder.as_ref().map(|folder| folder.join(&path)));
                evidence.reports.push(ReportFile { id, path, sha256, on_disk, number, report });
            }
            if expected.digests.is_empty() && !loaded.contains(path) {
                self.unpinned.insert(path.to_owned());
            }
            if let (FileRole::Control, Some(sha256)) = (expected.role, file.sha256())
                && !loaded.contains(path)
            {
                let digest = FileDigest { path: path.to_owned(), sha256: sha256.clone(), bytes: file.size };
                evidence.outcome.control_files.push(digest);
            }
        }
        // An entry that the format had to read while it loaded was scanned then, before it was known to be one.
        for finding in self.unhashed.iter_mut().take(secrets_of_loading) {
            if finding.place.path.as_ref().is_some_and(|path| self.unpinned.contains(path)) {
                finding.entry.clone_from(&finding.place.path);
            }
        }
    }

    /// Once the replay hash is taken, the rows show what today's readers and today's scan have found.
    fn finish(&mut self, part: Part) {
        let Evidence { outcome, findings, statuses, parts, .. } = &mut self.evidence;
        for content in statuses {
            if let Some(row) = outcome.entries.get_mut(content.row) {
                row.status = content.status.unwrap_or(Status::Fail);
            }
        }
        let mut errors: HashMap<_, Vec<_>> = HashMap::new();
        for finding in self.unhashed.iter().filter(|finding| finding.is_error()) {
            if let Some(id) = &finding.entry {
                errors.entry(id).or_default().push(finding);
            }
        }
        for row in &mut outcome.entries {
            for error in errors.get(&row.id).into_iter().flatten() {
                row.add_code(&error.full_code());
            }
        }
        findings.extend(take(&mut self.unhashed));
        let is_signed = matches!(outcome.signature, SignatureCheck::Verified { .. });
        parts.push(Part { release: outcome.release.clone(), is_signed, ..part });
    }

    /// A file that was read before, as an entry or a tag file, has been recorded and scanned then.
    fn add_signature_files(&mut self, files: Vec<FileDigest>, found: Vec<Finding>) {
        let Evidence { outcome, findings, .. } = &mut self.evidence;
        for file in files {
            let paths = outcome.control_files.iter().map(|known| &known.path);
            if !paths.chain(outcome.entries.iter().map(|entry| &entry.path)).any(|path| *path == file.path) {
                outcome.control_files.push(file);
            }
        }
        for finding in found {
            if !findings.iter().any(|known| (known.code, &known.place) == (finding.code, &finding.place)) {
                findings.push(finding);
            }
        }
    }
}
