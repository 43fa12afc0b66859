//! The findings of scanners.

use std::collections::BTreeSet;

use super::fields::{Fields, Object, Sort, Wanted};
use crate::model::items::{AffectedPackage, Fix, ScanResult, ScanTotals};

pub struct FindingTotals<'a> {
    pub counts: ScanTotals,
    pub tools: BTreeSet<&'a str>,
}

pub fn totals<'a>(of: Option<&'a FindingTotals<'_>>, wanted: Wanted<'_>) -> Object<'a> {
    Fields::of(of, wanted)
        .count("critical", |it| it.counts.critical)
        .count("high", |it| it.counts.high)
        .count("medium", |it| it.counts.medium)
        .count("low", |it| it.counts.low)
        .count("suppressed", |it| it.counts.suppressed)
        .texts("tools", Sort::Name, |it| Some(it.tools.iter().copied()))
        .finish()
}

#[derive(Clone, Copy)]
pub struct FindingItem<'a> {
    pub result: &'a ScanResult,
    pub path: &'a str,
    pub package: Option<&'a AffectedPackage>,
}

impl<'a> FindingItem<'a> {
    pub fn of(result: &'a ScanResult) -> Self {
        Self { result, path: &result.path, package: result.package.as_deref() }
    }
}

pub fn finding<'a>(of: Option<FindingItem<'a>>, wanted: Wanted<'_>) -> Object<'a> {
    let aliases =
        |it: FindingItem<'a>| Some(&it.result.about.aliases).filter(|all| !all.is_empty() || it.package.is_some());
    let fixed_in = |it: FindingItem<'a>| match &it.package?.fix {
        Fix::In(versions) => Some(versions.as_slice()),
        Fix::None => Some(&[][..]),
        Fix::Unstated => None,
    };
    Fields::of(of, wanted)
        .text("tool", Sort::Name, |it| Some(&*it.result.tool))
        .text("rule", Sort::Name, |it| Some(&*it.result.rule))
        .text("path", Sort::Path, |it| Some(it.path))
        .whole("line", |it| it.result.line.map(u64::from))
        .or_null()
        .text("severity", Sort::OneOf(&["critical", "high", "medium", "low"]), |it| Some(it.result.rating.name()))
        .flag("suppressed", |it| it.result.is_suppressed)
        .whole("endLine", |it| it.result.end_line.map(u64::from))
        .text("description", Sort::Name, |it| it.result.about.description.as_deref())
        .text("helpUri", Sort::Name, |it| it.result.about.help_uri.as_deref())
        .texts("aliases", Sort::Name, aliases)
        .text("package", Sort::Name, |it| Some(&it.package?.name))
        .text("packageVersion", Sort::Version, |it| it.package?.version.as_deref())
        .text("purl", Sort::Name, |it| it.package?.purl.as_deref())
        .texts("fixedIn", Sort::Version, fixed_in)
        .finish()
}
