//! Says why nothing covers a file, and what to download. None of this changes a verdict.

use super::compare::Covering;
use super::file::Download;
use super::folder::Folder;
use super::judged::Judged;
use super::steps::Steps;
use super::terms::{Scope, Terms};
use crate::formats::checksums::names::may_be_list;
use crate::gather::signatures::Found;
use crate::model::{Code, Finding, quote};
use crate::trust::{SignatureError, Source, names};

/// The table's own advice for this code is for someone who can sign again.
pub const INVALID: &str = "Check that you trust the right key, and download the file, its list and its signature again. \
                           If it still fails, do not use the file.";

const DEBIAN: &str = "A package is signed through its suite, which `apt-cache policy NAME` shows. Put the `Packages` and the \
                      `InRelease` of that suite beside it, both from one update, or name them with --checksums.";

pub fn mismatch(signature: &str) -> Finding {
    let message = format!("the signature is refused: {}", SignatureError::Mismatch);
    Finding::new(Code::SignatureInvalid, message).in_file(signature).help(INVALID)
}

pub fn missed_scope(shown: &str, scope: &str, path: &str) -> Finding {
    let (shown_path, scope, path) = (quote(shown), quote(scope), quote(path));
    let message = format!("{shown_path} is in no scope, but as {path} it would have the signers and gates of {scope}");
    Finding::new(Code::ScopeNotMatched, message).in_file(shown)
}

/// The usual advice is to trust the key with a flag, which under scopes would trust it for the wrong files.
pub fn add_scope(judged: &mut Judged, scope: &Scope, terms: &Terms<'_>) {
    for finding in judged.findings.iter_mut().filter(|finding| finding.help.is_none() && terms.has_scoped_trust) {
        let help = match (finding.code, scope.trust.own_lists().next(), &scope.name) {
            (Code::ArtifactNotCovered, Some((list, _)), _) => {
                format!("Once you have checked the file, add it to {}.", quote(&list.path))
            }
            (Code::ArtifactNotCovered, None, _) => {
                "Download its signature or its signed list too. If it needs none, add its path to `ignore`.".into()
            }
            (Code::SignatureUntrustedKey, _, Some(name)) => {
                format!("The file is in the scope {}. Check its `paths` and its signers.", quote(name))
            }
            (Code::SignatureUntrustedKey, _, None) => {
                "The file is in no scope, so no scope's signers count for it. Check their `paths`.".into()
            }
            _ => continue,
        };
        finding.help = Some(help.into());
    }
}

/// `weak` is a list that has only the file's MD5 or SHA-1. `signatures` are all that were tried on the file itself.
/// `is_explained` says whether a finding about a signature is there already.
pub fn no_chain(
    download: &Download<'_>,
    covering: &[Covering<'_>],
    weak: Option<&str>,
    signatures: &[&Found<'_>],
    steps: Steps<'_>,
    is_explained: bool,
) -> Vec<Finding> {
    let ends: Vec<_> =
        covering.iter().map(|covering| steps.ends(covering.nearby.list, covering.nearby.folder)).collect();
    let mut findings = Vec::from_iter(ends.iter().find_map(|ends| ends.broken.clone()));
    if findings.is_empty() && !is_explained {
        findings.push(match covering.first().zip(ends.first()) {
            Some((first, ends)) => unsigned_list(download, &first.nearby.list.path, ends.unsigned.as_deref()),
            None => not_covered(download, weak, signatures),
        });
        // An index that cannot be read may be the one that would have covered the file.
        let folders = steps.folders.iter().rev().copied().chain(&steps.named.repositories);
        let mut with_suites = folders.flat_map(|folder| std::iter::once(folder).chain(&folder.suites));
        findings.extend(with_suites.find_map(|folder| folder.shelf.fault.clone()));
    }
    findings
}

fn not_covered(download: &Download<'_>, weak: Option<&str>, signatures: &[&Found<'_>]) -> Finding {
    let finding = |why: &str| {
        let message = format!("nothing covers {}: {why}", quote(&download.path));
        Finding::new(Code::ArtifactNotCovered, message).in_file(&download.path)
    };
    let name = download.place().map(|(_, name)| name);
    let is_meant_for_it = |found: &&&Found<'_>| {
        let is_named_for_it = found.path.starts_with(&format!("{}.", download.path));
        found.source == Source::Caller || is_named_for_it || name.is_some_and(|name| found.file.names_file(name))
    };
    if let Some(found) = signatures.iter().filter(|found| found.file.has_statement()).find(is_meant_for_it) {
        let why = format!("{} attests a file with another digest", quote(&found.path));
        return finding(&why).help("Download it again. If it still differs, do not use it.");
    }
    if let Some(list) = weak {
        return finding(&format!("{} has only its MD5 or SHA-1, which can be forged", quote(list)));
    }
    if let Some(found) = signatures.iter().find(|found| !found.file.has_statement() && !is_junk(found)) {
        let why = format!("no list has its digest, and {} counts only under a trusted signer", quote(&found.path));
        return finding(&why).help("Leave --allow-unsigned out, to see who claims to have signed it.");
    }
    let finding = finding("no signature is named for it, and no list or attestation has its digest");
    let Some((folder, name)) = download.place() else {
        return finding
            .help("Nothing lies beside a digest. Name its signature with --signature, or its list with --checksums.");
    };
    if names::is_signature_name(name) {
        return finding.help("Its name is that of a signature. Name only the file that it signs.");
    }
    if name.ends_with(".deb") {
        return finding.help(DEBIAN);
    }
    match missing_list(folder) {
        Some((signature, list)) => {
            finding.help(format!("{} is here, so download {} too.", quote(signature), quote(list)))
        }
        None => finding,
    }
}

fn is_junk(found: &Found<'_>) -> bool {
    matches!(found.file.only_error(), Some(SignatureError::Damaged(_)))
}

/// The signature of a list that is not in the folder, and that list's name.
fn missing_list<'a>(folder: &'a Folder<'_>) -> Option<(&'a str, &'a str)> {
    let mut candidates =
        folder.named_like_lists.iter().filter(|name| folder.lists.iter().all(|list| list.name != **name));
    candidates.find_map(|name| {
        let list = names::signed_by(name).filter(|list| may_be_list(list) && !folder.names.has(list))?;
        Some((name.as_str(), list))
    })
}

/// For a file that only an unsigned list covers. `last` is the last of the lists that pin that one.
fn unsigned_list(download: &Download<'_>, list: &str, last: Option<&str>) -> Finding {
    let mut message =
        format!("{} has no signature, and nor has {}, which lists it", quote(&download.path), quote(list));
    if let Some(last) = last {
        message = format!("{message}, or {}, which pins that", quote(last));
    }
    let usual = "Download the signature of the file or of the list into the same folder, or name it with --signature.";
    let help = if download.path.ends_with(".deb") && list.contains("Packages") { DEBIAN } else { usual };
    Finding::new(Code::SignatureRequired, message).in_file(&download.path).help(help)
}
