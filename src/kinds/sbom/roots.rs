//! SPDX lists what a document describes among its packages. This tells the two apart.

use std::collections::HashSet;

/// Takes the described packages out of the list. It says whether there were any, and gives them.
///
/// Some tools say that the document describes each of its packages. Those all stay, or no gate would see any.
pub fn remove_roots<'a, P>(
    packages: &mut Vec<P>,
    described: &HashSet<&'a str>,
    id_of: impl Fn(&P) -> Option<&'a str>,
) -> (bool, Vec<P>) {
    if packages.len() > 1 && packages.iter().all(|package| id_of(package).is_some_and(|id| described.contains(id))) {
        return (true, Vec::new());
    }
    // An id names one package, so a second package cannot hide behind the id of a root.
    let mut unseen = described.clone();
    let roots: Vec<_> = packages.extract_if(.., |package| id_of(package).is_some_and(|id| unseen.remove(id))).collect();
    (!roots.is_empty(), roots)
}
