//! The files `evidence-bundle.NAME.sig`, in which more people sign a bundle. Nothing pins them, so each must be a
//! signature and nothing else.

use std::collections::HashSet;

use super::Gatherer;
use super::signatures::{self, Found};
use crate::formats::{Inventory, UnlistedFiles};
use crate::model::{FileDigest, Finding};
use crate::read::{Loader, ScanMode};
use crate::source::{Kind, SafePath};
use crate::trust::{Source, names};

#[derive(Default)]
pub struct FurtherSignatures<'p> {
    pub found: Vec<Found<'p>>,
    pub control_files: Vec<FileDigest>,
    pub findings: Vec<Finding>,
}

/// `loader` is the one that read the manifest.
pub fn load<'p>(
    inventory: &Inventory<'_>,
    loader: &mut Loader<'_>,
    scan: ScanMode,
    gatherer: &'p Gatherer<'_>,
) -> FurtherSignatures<'p> {
    let mut further = FurtherSignatures::default();
    let names = if inventory.takes_further_signatures { unlisted_names(inventory, loader) } else { Vec::new() };
    let mut loader = Loader::new(loader.root(), &gatherer.reader, scan);
    let mut refused = HashSet::new();
    for found in signatures::read(&names, &mut loader, &gatherer.trust, str::to_owned) {
        let Err(error) = found.file.check_shape() else {
            further.found.push(Found { source: Source::Target, ..found });
            continue;
        };
        // A bundle that need not list every file may hold anything under such a name.
        if inventory.unlisted == UnlistedFiles::Refused {
            let finding = Finding::new(error.code(), format!("the signature is refused: {error}"));
            further.findings.push(finding.in_file(&found.path));
        }
        refused.insert(found.path);
    }
    further.control_files = loader.control_files().to_vec();
    further.control_files.retain(|file| !refused.contains(&file.path));
    let is_about_signature =
        |finding: &Finding| !finding.place.path.as_ref().is_some_and(|path| refused.contains(path));
    further.findings.extend(loader.take_findings().into_iter().filter(is_about_signature));
    further
}

/// A folder that cannot be listed gives no names here. The check for unlisted files reports it.
fn unlisted_names(inventory: &Inventory<'_>, loader: &mut Loader<'_>) -> Vec<String> {
    let listing = match inventory.unlisted {
        UnlistedFiles::Refused => loader.walk(),
        _ => loader.root().found_in(&SafePath::root()).map(Into::into),
    };
    let files = listing.iter().flat_map(|listing| listing.iter()).filter(|item| item.kind == Kind::File);
    let mut names: Vec<_> =
        files.map(|item| &item.path).filter(|name| names::is_further_signature(name)).cloned().collect();
    if !names.is_empty() {
        let listed = inventory.files.iter().map(|file| file.path.as_str());
        let known: HashSet<_> = listed.chain(loader.control_files().iter().map(|file| file.path.as_str())).collect();
        names.retain(|name| !known.contains(name.as_str()));
    }
    names
}
