//! The readers of reports, and what is done with their items.

use std::sync::{Arc, LazyLock};

use crate::facts::{self, Combined, Reading};
use crate::kinds::{self, Context};
use crate::model::Inspection;
use crate::model::items::{License, ReportFile};
use crate::read::{ExpectedFile, Origin, Reader, ScanMode, read_files};
use crate::source::{Body, Memory, Root, SafePath};

static READER: LazyLock<Reader> = LazyLock::new(|| Reader::on_all_cores().with_jobs(1));

fn root_of(bytes: &[u8]) -> (Root, SafePath) {
    let (mut memory, path) = (Memory::default(), SafePath::fixed("report"));
    memory.add(path.clone(), Body::Bytes(bytes.to_vec()));
    (Root::new(Arc::new(memory)), path)
}

fn inspect(kind: &str, bytes: &[u8], keeps_items: bool) -> Inspection {
    let (root, path) = root_of(bytes);
    let context = Context {
        version: None,
        commit: Some("0"),
        repository: None,
        keeps_items,
        keeps_messages: keeps_items,
        keeps_statements: true,
        is_document: &|path| path.ends_with("a"),
        names_unknown: true,
    };
    let file = ExpectedFile::new(path, Vec::new(), Origin::Found);
    let read = |_, input: &mut crate::read::Input<'_>| kinds::named(kind).unwrap().inspect(input, &context).map(Some);
    let finding_bytes = crate::util::memory::Total::within(crate::util::limits::FINDING_BYTES);
    let result = read_files(&READER, &root, &[&file], ScanMode::Off, &finding_bytes, |_| [], read).remove(0);
    let inspection = *result.file.unwrap().take_inspection().unwrap();
    assert!(inspection.status.is_some() || result.findings.iter().any(|finding| finding.is_error()));
    inspection
}

/// Any file may be an archive, or a report that we do not know.
pub fn loose(bytes: &[u8]) {
    let (root, path) = root_of(bytes);
    let context = Context {
        version: None,
        commit: None,
        repository: None,
        keeps_items: true,
        keeps_messages: true,
        keeps_statements: true,
        is_document: &|path| path.ends_with("a"),
        names_unknown: true,
    };
    let mut survey = READER.each(
        &root,
        &[&path],
        |_| Default::default(),
        |_, mut file| Ok(kinds::packed::survey("a", &mut file, &context)),
    );
    let survey = survey.remove(0).unwrap();
    READER.each(
        &root,
        &[&path],
        |_| Default::default(),
        |_, mut file| kinds::packed::inspect("a", &survey, &mut file, &READER, &context),
    );
    let file = ExpectedFile::new(path, Vec::new(), Origin::Found);
    let read = |_, input: &mut crate::read::Input<'_>| kinds::FILE.inspect(input, &context).map(Some);
    let finding_bytes = crate::util::memory::Total::within(crate::util::limits::FINDING_BYTES);
    read_files(&READER, &root, &[&file], ScanMode::Off, &finding_bytes, |_| [], read);
}

struct NoWaivers;

impl facts::Waivers for NoWaivers {
    fn has_test(&self, _: &facts::test_results::JoinedTest<'_>) -> bool {
        false
    }

    fn has_result(&self, _: &crate::model::items::ScanResult, _: &ReportFile) -> bool {
        false
    }

    fn has_package(&self, _: &facts::components::Package<'_>) -> bool {
        false
    }
}

/// A report has the same status whether or not its items are kept, and nothing changes from a report to itself.
pub fn read(kind: &str, bytes: &[u8]) {
    let (root, path) = root_of(bytes);
    kinds::detect_each(&READER, &root, &[path]);
    let (totals, first) = (inspect(kind, bytes, false), inspect(kind, bytes, true));
    assert_eq!((totals.status, &totals.facts.counts), (first.status, &first.facts.counts));
    let file = |found: Inspection| {
        Some(ReportFile {
            id: "a".into(),
            path: "a".into(),
            sha256: None,
            on_disk: None,
            number: 0,
            report: found.facts.reports.into_iter().next()?,
        })
    };
    let files: Vec<_> = [first, inspect(kind, bytes, true)].into_iter().filter_map(file).collect();
    let Some(first) = files.get(..1) else { return };

    let reading = Reading { retries: true, ..Reading::default() };
    let [once, twice] = [first, &files].map(|files| Combined::of(files, reading, &NoWaivers, &Default::default()));
    let tests = facts::test_results::TestChanges::between(&once, &twice);
    let findings = facts::findings::FindingChanges::between(once.findings.as_ref(), twice.findings.as_ref(), None);
    let packages = [&once, &twice].map(|combined| combined.components.as_deref().unwrap_or(&[]));
    let components = facts::components::ComponentChanges::between(packages[0], packages[1]);
    for list in tests.lists().into_iter().chain(findings.lists(&NoWaivers)).chain(components.lists()) {
        assert_eq!(list.count, 0, "{}", list.label);
    }
    let exclusions = facts::coverage::Exclusions::new(&[]);
    let [old, new] = [&once, &twice].map(|side| side.coverage.join(&side.coverage.place(None, &exclusions)).all);
    for shift in facts::coverage::CoverageChanges::between(&old, &new, None).shifts {
        assert_eq!(shift.points_lost(), 0.0);
    }
}

/// Licence expressions and purls go to crates that we did not write.
pub fn names(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    for license in [License::expression(&text), License::name(&text)] {
        assert!(!facts::licenses::Tree::of(&license).terms().is_empty());
    }
    if let Ok(pattern) = facts::package_pattern::PackagePattern::parse(&text) {
        assert_eq!(facts::package_pattern::PackagePatterns::new(vec![pattern]).written().count(), 1);
    }
    facts::components::Purl::parse(&text);
}

/// The tests of a kind hold a small report for each trap, as raw strings.
pub fn seeds(parser: &str) -> Vec<Vec<u8>> {
    let source = match parser {
        "tests" => concat!(include_str!("../tests/cli/test_reports.rs"), include_str!("../tests/cli/runners.rs")),
        "coverage" => {
            concat!(include_str!("../tests/cli/coverage_reports.rs"), include_str!("../tests/cli/runners.rs"))
        }
        "findings" => {
            concat!(include_str!("../tests/cli/linter_reports.rs"), include_str!("../tests/cli/package_scans.rs"))
        }
        "sbom" | "vex" => {
            concat!(
                include_str!("../tests/cli/sbom_reports.rs"),
                include_str!("../tests/cli/sbom_items.rs"),
                include_str!("../tests/cli/vex.rs")
            )
        }
        "sarif" => return vec![include_bytes!("../tests/fixtures/tools/ruff-fail.sarif").to_vec()],
        "attestation" => return vec![include_bytes!("../tests/fixtures/trust/made/keyless/build.json").to_vec()],
        "licenses" => {
            return [
                "(MIT OR GPL-2.0+ WITH x) AND LicenseRef-a/b+",
                "pkg:npm/%40a/b@1?c=d#e",
                "pkg:pypi/a@>=1!2.0rc1,<3+x",
            ]
            .map(Vec::from)
            .into();
        }
        _ => return Vec::new(),
    };
    let raw = source.split("r#\"").skip(1).filter_map(|rest| Some(rest.split_once("\"#")?.0.to_owned()));
    let plain = source.split('"').filter(|piece| piece.contains("\\n")).map(|piece| piece.replace("\\n", "\n"));
    raw.chain(plain).map(String::into_bytes).collect()
}
