//! Whether a file was published under another name. It may then be an older release, with that release's signature.

use super::compare::Covering;
use super::file::Download;
use super::name::Called;
use super::ways::Way;
use crate::model::{Code, Finding, Severity, quote};
use crate::trust::TrustPolicy;

/// What fails the file even if a chain that gives it no name, such as a plain signature, leads to a trusted signer.
///
/// A file may be published under two names, so a list's word is lifted by one that has the file's own. But anyone can
/// add a list, so only a trusted signer can lift the word of another.
pub fn objection(
    download: &Download<'_>,
    covering: &[Covering<'_>],
    ways: &[Way],
    trust: &TrustPolicy,
) -> Option<Finding> {
    let trusted = || ways.iter().filter(|way| way.attempt.is_trusted(trust));
    let mut signed = ways.iter().filter(|way| matches!(way.called, Called::Signed(_)));
    if let Some(way) = signed.find(|way| way.attempt.is_trusted(trust)) {
        return of_way(download, way);
    }
    let is_listed = covering.iter().any(|covering| covering.other_name.is_none());
    let objects = |covering: &&Covering<'_>| {
        let is_signed = || trusted().any(|way| way.list.as_ref() == Some(&covering.nearby.list.path));
        covering.misnames() && (!is_listed || is_signed())
    };
    let objecting = covering.iter().find(objects)?;
    if trusted().any(|way| way.called == Called::OwnName && way.expired.is_none()) {
        None
    } else {
        of_list(download, objecting)
    }
}

pub fn of_list(download: &Download<'_>, covering: &Covering<'_>) -> Option<Finding> {
    finding(download, &covering.nearby.list.path, &covering.called())
}

pub fn of_way(download: &Download<'_>, way: &Way) -> Option<Finding> {
    let list = way.list.as_ref().filter(|_| matches!(way.called, Called::Listed(_)));
    finding(download, list.unwrap_or(&way.attempt.path), &way.called)
}

/// `by` is the list, the attestation or the signature that calls the file so.
pub fn finding(download: &Download<'_>, by: &str, called: &Called) -> Option<Finding> {
    let (verb, name, severity) = match called {
        Called::Nothing | Called::OwnName => return None,
        Called::Attested(name) => ("attests", name, Severity::Warning),
        Called::Listed(name) => ("has the digest of", name, Severity::Error),
        Called::Signed(name) => ("signs", name, Severity::Error),
    };
    let mut message = format!("{} {verb} {} under the name {}", quote(by), quote(&download.path), quote(name));
    if let Some(published) = download.published {
        message = format!("{message}, and --name says {}", quote(published));
    }
    Some(Finding::new(Code::ArtifactNameDiffers, message).in_file(&download.path).severity(severity))
}
