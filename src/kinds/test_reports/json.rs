//! Values of the reports that are JSON. A failure could hide in one of the wrong type, so that is an error.

use chrono::DateTime;

use crate::json::Node;
use crate::kinds::{Invalid, invalid};
use crate::util::time::Stamp;

/// As milliseconds this is in 1973, and as seconds it is thousands of years away.
const FEWEST_MILLISECONDS: f64 = 1e11;

pub fn list<'a>(node: Node<'a>, of: &str) -> Result<impl ExactSizeIterator<Item = Node<'a>> + use<'a>, Invalid> {
    if node.is_array() { Ok(node.items()) } else { Err(invalid(node, &format!("a list of {of}"))) }
}

pub fn optional_list<'a>(
    node: Node<'a>,
    of: &str,
) -> Result<impl ExactSizeIterator<Item = Node<'a>> + use<'a>, Invalid> {
    if node.is_set() { list(node, of).map(|_| node.items()) } else { Ok(node.items()) }
}

pub fn text(node: Node<'_>) -> Result<&str, Invalid> {
    node.str().ok_or_else(|| invalid(node, "a string"))
}

pub fn flag(node: Node<'_>) -> Result<Option<bool>, Invalid> {
    if node.is_set() && node.bool().is_none() { Err(invalid(node, "`true` or `false`")) } else { Ok(node.bool()) }
}

/// A count that the report does not state is 0.
pub fn count(node: Node<'_>) -> Result<u64, Invalid> {
    if !node.is_set() {
        return Ok(0);
    }
    let count = node.int().and_then(|count| count.try_into().ok());
    count.ok_or_else(|| invalid(node, "a whole number that is not negative"))
}

/// The formats ask for milliseconds, but some reporters write seconds, or 0 if they do not know.
pub fn time_since_epoch(node: Node<'_>) -> Option<Stamp> {
    let stated = node.float().filter(|stated| *stated > 0.0)?;
    DateTime::from_timestamp_millis(if stated < FEWEST_MILLISECONDS { stated * 1000.0 } else { stated } as i64)
        .map(Stamp::exact)
}
