//! What `ruff check --output-format json` writes.

use super::advisories::objects;
use super::linter::{rating_of_level, text_if_set};
use super::{Collector, Found};
use crate::json::Node;
use crate::kinds::dialect::{Dialect, Syntax};
use crate::kinds::{Context, Invalid};
use crate::model::Inspection;

pub const DIALECT: Dialect = Dialect {
    name: "ruff",
    title: "Ruff",
    syntax: Syntax::Json { markers: &[&["[].code", "[].filename", "[].location", "[].end_location"]], read },
};

fn read(list: Node<'_>, context: &Context<'_>) -> Result<Inspection, Invalid> {
    let mut scan = Collector::of_list("ruff", context);
    for found in objects(list)? {
        scan.add(rating_of_level(text_if_set(found.get("severity"))?), false, || Found {
            // A syntax error may have only a name.
            rule: found.get("code").str().or(found.get("name").str()).unwrap_or_default(),
            path: found.get("filename").str().unwrap_or_default().into(),
            line: found.at("location.row").int(),
            end_line: found.at("end_location.row").int(),
            message: vec![found.get("message").str()],
            help_uri: found.get("url").str(),
            ..Found::default()
        });
    }
    Ok(scan.into_inspection())
}
