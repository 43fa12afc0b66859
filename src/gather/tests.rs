//! What only a source or a format that misbehaves can show.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::*;
use crate::Verifier;
use crate::commands::archive_report;
use crate::formats::{Candidate, CrossCheck, Format, Inventory, Loaded, Options, ReadFiles};
use crate::model::{Audit, Ledger, Verdict};
use crate::options::Job;
use crate::read::Loader;
use crate::source::{File, Folder, Kind, Member, Memory, ReadError, Root, SafePath, Source, Visit};
use crate::util::time;

/// The valid fixture, with a say over what the n-th read of one file gives.
struct Unsteady<F> {
    folder: Folder,
    name: &'static str,
    reads: AtomicUsize,
    serve: F,
}

impl<F: Fn(usize, Vec<u8>, &dyn Fn(Result<File<'_>, ReadError>)) + Send + Sync> Source for Unsteady<F> {
    fn read_each(&self, paths: &[&SafePath], jobs: usize, visit: &Visit<'_>) {
        self.folder.read_each(paths, jobs, &|index, file| match file {
            Ok(file) if paths[index].as_str() == self.name => {
                let mut bytes = Vec::new();
                file.reader.read_to_end(&mut bytes).unwrap();
                (self.serve)(self.reads.fetch_add(1, Ordering::SeqCst), bytes, &|file| visit(index, file));
            }
            other => visit(index, other),
        });
    }

    fn list(&self, folder: &SafePath) -> Result<Vec<Member>, ReadError> {
        self.folder.list(folder)
    }

    fn kind(&self, path: &SafePath) -> Result<Kind, ReadError> {
        self.folder.kind(path)
    }
}

fn verifier() -> Verifier {
    Verifier::at(time::parse("2026-12-01T00:00:00Z").unwrap())
}

fn verdict(verifier: Verifier, source: impl Source + 'static, audit: Option<Audit>) -> Verdict {
    let run = verifier.run(Job::Verify);
    run.audited_verdict(run.gather(&Target::of(Root::new(Arc::new(source))), &run.options.reader), audit)
}

fn unsteady<F>(name: &'static str, serve: F) -> Unsteady<F> {
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/evidence-bundles/valid-1.2.0");
    Unsteady { folder: Folder::open(&fixture).unwrap(), name, reads: AtomicUsize::new(0), serve }
}

fn run(
    name: &'static str,
    replay: bool,
    serve: impl Fn(usize, Vec<u8>, &dyn Fn(Result<File<'_>, ReadError>)) + Send + Sync + 'static,
) -> Verdict {
    verdict(verifier().replay(replay), unsteady(name, serve), None)
}

fn file(reader: &mut dyn std::io::Read, size: usize) -> Result<File<'_>, ReadError> {
    Ok(File { reader, size: size as u64, hard_linked: false })
}

fn gains_a_line_later(read: usize, mut bytes: Vec<u8>, visit: &dyn Fn(Result<File<'_>, ReadError>)) {
    if read > 0 {
        bytes.push(b'\n');
    }
    visit(file(&mut bytes.as_slice(), bytes.len()));
}

const ENTRY: &str = "evidence/build.json";

#[test]
fn a_file_that_changes_between_the_passes_fails_the_replay() {
    for name in [ENTRY, "archive/index.json", "evidence-bundle.json"] {
        assert_eq!(run(name, true, gains_a_line_later).codes(), ["replay-nondeterministic"], "{name}");
        assert!(run(name, false, gains_a_line_later).ok(), "{name}");
    }
}

/// A folder that has one more file when it is listed for the n-th time, and from then on.
struct Growing {
    folder: Folder,
    listings: Arc<AtomicUsize>,
    grows_at: usize,
}

impl Source for Growing {
    fn read_each(&self, paths: &[&SafePath], jobs: usize, visit: &Visit<'_>) {
        self.folder.read_each(paths, jobs, visit);
    }

    fn list(&self, folder: &SafePath) -> Result<Vec<Member>, ReadError> {
        let mut members = self.folder.list(folder)?;
        if folder.as_str() == "archive" && self.listings.fetch_add(1, Ordering::SeqCst) + 1 >= self.grows_at {
            members.push(Member { name: "late".into(), kind: Kind::File, exact: true });
        }
        Ok(members)
    }

    fn kind(&self, path: &SafePath) -> Result<Kind, ReadError> {
        self.folder.kind(path)
    }
}

#[test]
fn a_file_that_appears_between_the_passes_fails_the_replay() {
    let codes = |grows_at| {
        let folder = Folder::open(Path::new("tests/fixtures/evidence-bundles/valid-1.3.0")).unwrap();
        let listings = Arc::new(AtomicUsize::new(0));
        let source = Growing { folder, listings: listings.clone(), grows_at };
        (verdict(verifier(), source, None).codes(), listings.load(Ordering::SeqCst))
    };
    let (unchanged, listings) = codes(usize::MAX);
    assert_eq!(unchanged, [""; 0]);
    assert_eq!(codes(1).0, ["unlisted-file"]);
    assert_eq!(codes(listings).0, ["replay-nondeterministic"]);
}

#[test]
fn a_failed_replay_fails_the_archive_report() {
    let report = verdict(verifier(), unsteady(ENTRY, gains_a_line_later), Some(archive_report::audit));
    assert_eq!(report.codes(), ["archive-report-nondeterministic", "replay-nondeterministic"]);
}

#[test]
fn a_file_that_vanishes_or_turns_into_something_else_fails_the_replay() {
    for error in [ReadError::Missing, ReadError::Symlink, ReadError::NotFile(Kind::Special)] {
        let outcome = run(ENTRY, true, move |read, bytes, visit| match read {
            0 => visit(file(&mut bytes.as_slice(), bytes.len())),
            _ => visit(Err(error.clone())),
        });
        assert_eq!(outcome.codes(), ["replay-nondeterministic"]);
    }
}

#[test]
fn a_read_that_goes_wrong_is_a_finding() {
    use std::io::Read;
    struct Broken;
    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> std::io::Result<usize> {
            Err(std::io::Error::other("bad sector"))
        }
    }
    let outcomes = [
        run(ENTRY, false, |_, bytes, visit| {
            visit(file(&mut bytes.as_slice().chain(std::io::repeat(b' ')), bytes.len()))
        }),
        run(ENTRY, false, |_, bytes, visit| visit(file(&mut bytes.as_slice(), bytes.len() + 1))),
        run(ENTRY, false, |_, bytes, visit| visit(file(&mut bytes.as_slice().chain(Broken), bytes.len()))),
        run(ENTRY, false, |_, _, _| {}),
    ];
    for outcome in outcomes {
        assert_eq!(outcome.codes(), ["entry-unreadable", "status-regression"]);
    }
}

/// A format that accepts any file, lists nothing and checks nothing.
struct Careless;

impl Format for Careless {
    fn name(&self) -> &'static str {
        "careless"
    }

    fn description(&self) -> &'static str {
        "anything"
    }

    fn detect<'a>(&self, file: &Candidate<'a>) -> Option<&'a str> {
        Some(file.name)
    }

    fn load<'a>(&self, _: &mut Loader<'_>, _: &SafePath, _: Options<'a>) -> Option<Box<dyn Loaded + 'a>> {
        Some(Box::new(Self))
    }
}

impl Loaded for Careless {
    fn inventory(&self) -> Inventory<'_> {
        Inventory::of(Vec::new(), "file")
    }

    fn cross_check(&self, _: &ReadFiles<'_>, _: &mut Ledger) -> CrossCheck {
        CrossCheck::default()
    }
}

#[test]
fn a_format_that_verifies_nothing_cannot_pass() {
    let manifest = detect::Manifest { format: &Careless, path: SafePath::fixed("list") };
    let (target, verifier) =
        (Target::of_file(Root::new(Arc::new(Memory::default())), manifest.path.clone()), verifier());
    let run = verifier.run(Job::Verify);
    let verdict = run.verdict(manifest_in(&target, &manifest, &run.gatherer()));
    assert_eq!(verdict.codes(), ["nothing-listed"]);
    assert!(!verdict.findings()[0].is_waivable());
}
