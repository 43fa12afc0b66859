//! SPDX lists what a document describes among its packages. This tells the two apart.

use std::collections::HashSet;

/// Takes the described packages out of the list, and says whether there were any.
///
/// Some tools say that the document describes each of its packages. Those all stay, or no gate would see any.
pub fn remove_roots<'a, P>(
    packages: &mut Vec<P>,
    described: &HashSet<&'a str>,
    id_of: impl Fn(&P) -> Option<&'a str>,
) -> bool {
    if described.is_empty() {
        return false;
    }
    let count = packages.len();
    if count > 1 && packages.iter().all(|package| id_of(package).is_some_and(|id| described.contains(id))) {
        return true;
    }
    // An id names one package, so a second package cannot hide behind the id of a root.
    let mut unseen = described.clone();
    packages.retain(|package| !id_of(package).is_some_and(|id| unseen.remove(id)));
    packages.len() < count
}

/// The element that a relationship of SPDX 2 says the document describes.
pub fn described_by<'a>(document_id: Option<&str>, from: &'a str, relationship: &str, to: &'a str) -> Option<&'a str> {
    let is_document = |id: &str| id == "SPDXRef-DOCUMENT" || Some(id) == document_id;
    if relationship.eq_ignore_ascii_case("DESCRIBES") && is_document(from) {
        Some(to)
    } else if relationship.eq_ignore_ascii_case("DESCRIBED_BY") && is_document(to) {
        Some(from)
    } else {
        None
    }
}
