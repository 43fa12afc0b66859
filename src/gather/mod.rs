//! Reads manifests, loose reports, downloads and branches into [`Evidence`]. Gathering knows no rule of the policy, and
//! gives no verdict.

mod archives;
mod attested;
pub mod branch;
mod builder;
pub mod change;
pub mod detect;
pub mod discover;
mod documents;
pub mod download;
mod evidence;
mod further_signatures;
mod gatherer;
mod image;
mod location;
pub mod loose;
mod neighbours;
mod nested;
mod open;
mod pass;
mod pins;
mod read;
mod record;
mod replay;
mod reports;
mod repository;
mod signatures;
mod snapshot;
mod subjects;
mod trust;
pub mod unknown;
mod unlisted;

use self::detect::Manifest;
pub use self::documents::{Document, DocumentRule};
pub use self::evidence::{Evidence, Part};
pub use self::gatherer::{Gatherer, Needs, Subject};
pub use self::location::{Location, Store};
pub use self::open::{git_rejection, open, open_folder, open_repository, open_revision, unreachable_target};
pub use self::pass::draft;
use crate::model::Code;
use crate::source::Target;

/// A target that has a manifest, or that is an image.
pub fn target(target: &Target, gatherer: &Gatherer<'_>) -> Evidence {
    let target = detect::enter_nested(target, gatherer);
    let evidence = match detect::manifest(&target, gatherer) {
        Ok(manifest) => {
            let mut evidence = manifest_in(&target, &manifest, gatherer);
            image::intact::check_beside(&mut evidence, &target, gatherer);
            evidence
        }
        Err(findings) => {
            let has_none = findings.iter().any(|finding| finding.code == Code::BundleNotFound);
            if let Some(evidence) = has_none.then(|| image::intact::gather(&target, gatherer)).flatten() {
                return evidence;
            }
            Evidence { findings: findings.into(), ..Evidence::begin(&target) }
        }
    };
    evidence.with_findings_of_archive(&target)
}

/// Loads the manifest, reads the files, cross-checks them, and decides whom to trust. Then it does all that again. What
/// else the caller asks comes after the replay hash is taken, so that no flag changes the hash.
fn manifest_in(target: &Target, manifest: &Manifest, gatherer: &Gatherer<'_>) -> Evidence {
    let mut pass = pass::first(manifest, target, gatherer);
    if pass.is_complete() {
        replay::check(&mut pass, manifest, target, gatherer);
        neighbours::check(&mut pass, manifest, target, gatherer);
        repository::check(&mut pass.evidence, target, gatherer);
        subjects::check(&mut pass, gatherer);
        builder::check(&mut pass.evidence, &target.root, gatherer);
        pass.evidence.outcome.review.shipped = reports::shipped(&pass.evidence, gatherer);
    }
    pass.evidence
}

#[cfg(test)]
mod tests;
