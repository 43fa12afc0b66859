//! Source files, and how much of each is covered.

use serde_json::{Map, Value, json};

use super::with_known;
use crate::model::items::{FileCoverage, Ratio};
use crate::model::shown_path;

pub fn ratios(mut object: Map<String, Value>, lines: Ratio, branches: Option<Ratio>) -> Value {
    object.insert("lines".into(), json!(lines));
    if let Some(branches) = branches {
        object.insert("branches".into(), json!(branches));
    }
    object.into()
}

pub fn covered_file(file: &FileCoverage) -> Value {
    let uncovered: Option<Vec<_>> = file
        .line_spans()
        .map(|spans| spans.iter().filter(|span| !span.is_covered).map(|span| [span.first, span.last]).collect());
    let object = ratios(Map::from_iter([("path".into(), shown_path(&file.path).into())]), file.lines, file.branches);
    with_known(object, [("uncovered", json!(uncovered))])
}
