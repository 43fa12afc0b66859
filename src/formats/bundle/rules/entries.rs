//! What holds for every entry of a manifest, whatever its kind.

use crate::formats::bundle::manifest::ListedEntry;
use crate::json::Node;
use crate::model::{Code, Finding, Place, Status, quote};

/// How much is said of where a value stands.
pub type PlaceOf = fn(Node<'_>) -> Place;

pub fn repeated_id(id: Node<'_>) -> Finding {
    Finding::new(Code::DuplicateEntryId, format!("an earlier entry has the id {} too", id.found()))
}

/// For a status that stands in the file, or that of a file which has changed. Neither can be put down to a new reader.
pub fn must_equal_record(entry: ListedEntry<'_>, path: &str, found: Status, place_of: PlaceOf) -> Option<Finding> {
    let expected = entry.expected_status();
    if expected.is(found.name()) {
        return None;
    }
    let message = format!("{}: expected the status {}, found `{found}`", quote(path), expected.found());
    Some(Finding::new(Code::StatusMismatch, message).in_file(path).against(place_of(expected)))
}
