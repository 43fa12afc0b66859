//! What Ruff, Gitleaks and others write if they have found nothing. It does not say which of them has run.

use super::Collector;
use crate::json::Node;
use crate::kinds::dialect::{Dialect, Syntax};
use crate::kinds::{Context, Invalid, invalid};
use crate::model::Inspection;

pub const DIALECT: Dialect =
    Dialect { name: "empty-list", title: "an empty list", syntax: Syntax::Json { markers: &[&["[]"]], read } };

fn read(list: Node<'_>, context: &Context<'_>) -> Result<Inspection, Invalid> {
    if !list.is_array() || list.items().len() > 0 {
        return Err(invalid(list, "the report of a scanner that we know"));
    }
    Ok(Collector::of_list("", context).into_inspection())
}
