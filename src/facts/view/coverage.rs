//! Source files, and how much of each is covered.

use serde_json::{Value, json};

use super::fields::{ALL, Fields, Object, Sort, Wanted};
use super::with_known;
use crate::model::items::{FileCoverage, Ratio};

/// Of the lines, and of the branches if those were measured.
pub type Ratios = (Ratio, Option<Ratio>);

pub fn totals<'a>(of: Option<Ratios>, wanted: Wanted<'_>) -> Object<'a> {
    with_ratios(Object::default(), of, wanted)
}

/// The file is known by this path.
pub fn source<'a>(of: Option<(&'a str, &FileCoverage)>, wanted: Wanted<'_>) -> Object<'a> {
    let named = Fields::of(of, wanted).text("path", Sort::Path, |(path, _)| Some(path)).finish();
    with_ratios(named, of.map(|(_, file)| (file.lines, file.branches)), wanted)
}

fn with_ratios<'a>(object: Object<'a>, of: Option<Ratios>, wanted: Wanted<'_>) -> Object<'a> {
    Fields::after(object, of, wanted)
        .object("lines", ratio, |(lines, _)| Some(lines))
        .object("branches", ratio, |(_, branches)| branches)
        .finish()
}

fn ratio<'a>(of: Option<Ratio>, wanted: Wanted<'_>) -> Object<'a> {
    Fields::of(of, wanted)
        .count("covered", |it| it.covered)
        .count("total", |it| it.total)
        .fraction("percent", Ratio::percent)
        .unprinted()
        .finish()
}

pub fn covered_file(file: &FileCoverage) -> Value {
    let uncovered: Option<Vec<_>> = file
        .line_spans()
        .map(|spans| spans.iter().filter(|span| !span.is_covered).map(|span| [span.first, span.last]).collect());
    with_known(source(Some((&file.path, file)), ALL).to_json(), [("uncovered", json!(uncovered))])
}
