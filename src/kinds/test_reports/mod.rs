//! `junit` and `tests`: test reports. A run is judged as its runner judged it.

mod ctrf;
mod failure_text;
mod first_tags;
mod gotest;
mod jest;
mod json;
mod junit;
mod mocha;
mod nunit;
mod playwright;
mod suites;
mod tap;
mod testng;
mod trx;
mod values;
mod xunit;

use super::sniffer::Sniffer;
use super::{Context, EvidenceKind, Reader};
use crate::model::items::{Items, ParsedReport, TestRun};
use crate::model::{BundleVersion, Inspection};
use crate::util::time::Stamp;

pub const JUNIT: EvidenceKind = EvidenceKind {
    name: "junit",
    suggested_by: suggests_junit,
    reader: Reader::Dialects(&[junit::DIALECT]),
    ..super::file::KIND
};

/// JUnit is among these too, though a file of it is given the kind `junit`.
pub const TESTS: EvidenceKind = EvidenceKind {
    name: "tests",
    since: BundleVersion::V1_4,
    suggested_by: suggests_tests,
    reader: Reader::Dialects(&[
        junit::DIALECT,
        trx::DIALECT,
        nunit::VERSION_2,
        nunit::VERSION_3,
        xunit::DIALECT,
        testng::DIALECT,
        tap::DIALECT,
        ctrf::DIALECT,
        jest::DIALECT,
        mocha::DIALECT,
        playwright::DIALECT,
        gotest::DIALECT,
    ]),
    ..super::file::KIND
};

/// Well-formed XML with another root is something else, whatever it is called.
fn suggests_junit(name: &str, sniffer: &Sniffer) -> bool {
    let usual = name.contains("junit") || name.starts_with("test-") || name.contains("results");
    usual && name.ends_with(".xml") && sniffer.root_element().is_none()
}

fn suggests_tests(name: &str, sniffer: &Sniffer) -> bool {
    name.ends_with(".tap") || (name.ends_with(".trx") && sniffer.root_element().is_none_or(|root| root == "TestRun"))
}

fn new_run(context: &Context<'_>) -> TestRun {
    TestRun::new(context.keeps_items).with_messages(context.keeps_messages)
}

fn inspection(run: TestRun, created: Option<Stamp>) -> Inspection {
    Inspection::of_report(ParsedReport::of(Items::Tests(run), created))
}
