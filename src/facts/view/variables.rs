//! What the caller's own rules see: an item's fields, and what only the judge knows of it.

use super::attestations;
use super::components::{self, ComponentTotals};
use super::coverage::{self, Ratios};
use super::fields::{Fields, Object, Sort, Wanted};
use super::findings::{self, FindingItem, FindingTotals};
use super::test_runs::{self, RunTotals, TestItem};
use crate::model::Entry;
use crate::model::items::{Attestation, Bom, Component, FileCoverage, ReportFile};
use crate::util::time;

/// What a rule is judged for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Each {
    Test,
    Finding,
    Component,
    Attestation,
    Source,
    Sbom,
    Entry,
    Document,
    /// Once, on the totals.
    Once,
}

impl Each {
    pub fn named(name: &str) -> Option<Self> {
        use Each::*;
        [Test, Finding, Component, Attestation, Source, Sbom, Entry, Document]
            .into_iter()
            .find(|each| each.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Test => "test",
            Self::Finding => "finding",
            Self::Component => "component",
            Self::Attestation => "attestation",
            Self::Source => "source",
            Self::Sbom => "sbom",
            Self::Entry => "entry",
            Self::Document => "document",
            Self::Once => "totals",
        }
    }
}

/// One item, with where it stands.
#[derive(Clone, Copy)]
pub struct Seen<'a, T> {
    pub item: T,
    pub file: &'a ReportFile,
    pub is_new: bool,
    pub is_changed: bool,
}

/// The totals over all reports. A part is absent without a report of its kind.
#[derive(Default)]
pub struct Totals<'a> {
    pub tests: Option<RunTotals>,
    pub findings: Option<FindingTotals<'a>>,
    pub coverage: Option<Ratios>,
    pub components: Option<ComponentTotals<'a>>,
}

/// What one evaluation is about. Without the item, it only shows which variables and fields there are.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Test(Option<Seen<'a, TestItem<'a>>>),
    Finding(Option<Seen<'a, FindingItem<'a>>>),
    Component(Option<Seen<'a, &'a Component>>),
    Attestation(Option<(&'a Attestation, &'a ReportFile)>),
    /// Its path, its coverage, and whether it has changed.
    Source(Option<(&'a str, &'a FileCoverage, bool)>),
    Sbom(Option<(&'a Bom, &'a ReportFile)>),
    Entry(Option<&'a Entry>),
    Document(Option<&'a str>),
    /// Those of this run, and those of the baseline.
    Totals(Option<&'a Totals<'a>>, Option<&'a Totals<'a>>),
}

const STATUSES: Sort = Sort::OneOf(&["pass", "warn", "fail", "blocked", "complete", "partial", "failed"]);

impl<'a> Subject<'a> {
    pub fn blank(each: Each) -> Self {
        match each {
            Each::Test => Self::Test(None),
            Each::Finding => Self::Finding(None),
            Each::Component => Self::Component(None),
            Each::Attestation => Self::Attestation(None),
            Each::Source => Self::Source(None),
            Each::Sbom => Self::Sbom(None),
            Each::Entry => Self::Entry(None),
            Each::Document => Self::Document(None),
            Each::Once => Self::Totals(None, None),
        }
    }

    /// Each field of the result is a variable.
    pub fn variables(self, wanted: Wanted<'_>) -> Object<'a> {
        let one = Fields::of(Some(()), wanted);
        match self {
            Self::Test(of) => one.object("test", test, |()| of),
            Self::Finding(of) => one.object("finding", finding, |()| of),
            Self::Component(of) => one.object("component", component, |()| of),
            Self::Attestation(of) => one.object("attestation", attestation, |()| of),
            Self::Source(of) => one.object("source", source, |()| of),
            Self::Sbom(of) => one.object("sbom", sbom, |()| of),
            Self::Entry(of) => one.object("entry", entry, |()| of),
            Self::Document(of) => one.json("document", |()| of),
            Self::Totals(now, before) => {
                Fields::after(totals(now, wanted), Some(()), wanted).object("baseline", totals, |()| before)
            }
        }
        .finish()
    }
}

fn seen<'a, 'w, T: Copy>(own: Object<'a>, of: Option<Seen<'a, T>>, wanted: Wanted<'w>) -> Fields<'a, 'w, Seen<'a, T>> {
    Fields::after(own, of, wanted).text("report", Sort::Path, |it| Some(&it.file.path)).flag("isNew", |it| it.is_new)
}

fn test<'a>(of: Option<Seen<'a, TestItem<'a>>>, wanted: Wanted<'_>) -> Object<'a> {
    seen(test_runs::test(of.map(|it| it.item), wanted), of, wanted).finish()
}

/// No rule sees a suppressed finding, so one that forbade them could only pass.
fn finding<'a>(of: Option<Seen<'a, FindingItem<'a>>>, wanted: Wanted<'_>) -> Object<'a> {
    let own = findings::finding(of.map(|it| it.item), &|name| name != "suppressed" && wanted(name));
    seen(own, of, wanted).flag("isChanged", |it| it.is_changed).finish()
}

fn component<'a>(of: Option<Seen<'a, &'a Component>>, wanted: Wanted<'_>) -> Object<'a> {
    seen(components::component(of.map(|it| it.item), wanted), of, wanted).finish()
}

fn attestation<'a>(of: Option<(&'a Attestation, &'a ReportFile)>, wanted: Wanted<'_>) -> Object<'a> {
    Fields::after(attestations::attestation(of.map(|(it, _)| it), wanted), of, wanted)
        .text("report", Sort::Path, |(_, file)| Some(&file.path))
        .text("signer", Sort::Name, |(it, _)| {
            it.signer.as_ref().map(|signer| signer.name.as_ref().unwrap_or(&signer.id))
        })
        .json("predicate", |(it, _)| it.predicate.as_deref())
        .finish()
}

fn source<'a>(of: Option<(&'a str, &'a FileCoverage, bool)>, wanted: Wanted<'_>) -> Object<'a> {
    let own = coverage::source(of.map(|(path, file, _)| (path, file)), wanted);
    Fields::after(own, of, wanted).flag("isChanged", |(.., is_changed)| is_changed).finish()
}

fn sbom<'a>(of: Option<(&'a Bom, &'a ReportFile)>, wanted: Wanted<'_>) -> Object<'a> {
    Fields::after(components::sbom(of.map(|(it, _)| it), wanted), of, wanted)
        .text("created", Sort::Name, |(_, file)| file.report.created.map(|stamp| time::format(stamp.time)))
        .text("report", Sort::Path, |(_, file)| Some(&file.path))
        .flag("signed", |(_, file)| file.report.is_signed)
        .finish()
}

fn entry<'a>(of: Option<&'a Entry>, wanted: Wanted<'_>) -> Object<'a> {
    Fields::of(of, wanted)
        .text("path", Sort::Path, |it| Some(&it.path))
        .text("kind", Sort::Name, |it| Some(&*it.kind))
        .text("status", STATUSES, |it| Some(it.status.name()))
        .text("sha256", Sort::Name, |it| it.sha256.as_ref().map(|digest| digest.hex()))
        .whole("bytes", |it| it.bytes)
        .finish()
}

fn totals<'a>(of: Option<&'a Totals<'a>>, wanted: Wanted<'_>) -> Object<'a> {
    Fields::of(of, wanted)
        .object("tests", test_runs::totals, |it| it.tests)
        .object("findings", findings::totals, |it| it.findings.as_ref())
        .object("coverage", coverage::totals, |it| it.coverage)
        .object("components", components::totals, |it| it.components.as_ref())
        .finish()
}
