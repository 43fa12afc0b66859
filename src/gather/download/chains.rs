//! Follows the chains that lead from one file, and decides whether they end at enough trusted signers.

use super::advice;
use super::compare::{self, Compared, Covering, Nearby};
use super::download::Download;
use super::exempt;
use super::folder::{self, Folder};
use super::judged::{Judged, Link};
use super::named::Named;
use super::ways::{self, Way};
use crate::gather::signatures::Checking;
use crate::gather::{Gatherer, builder};
use crate::model::{Code, Finding, quote};
use crate::trust::{self, Message, Role, SignatureError, Source};

/// `folders` go from the one that the caller typed down to the file's own.
pub fn judge(download: &Download<'_>, folders: &[&Folder<'_>], named: &Named<'_>, gatherer: &Gatherer<'_>) -> Judged {
    let judged = try_to_judge(download, folders, named, gatherer);
    judged.unwrap_or_else(|finding| Judged::refused(&download.path, *finding))
}

fn try_to_judge(
    download: &Download<'_>,
    folders: &[&Folder<'_>],
    named: &Named<'_>,
    gatherer: &Gatherer<'_>,
) -> Result<Judged, Box<Finding>> {
    let (mut own_lists, mut own_signatures) = (Vec::new(), Vec::new());
    if let Some((folder, name)) = download.place() {
        own_lists = folder.lists_of(name, gatherer)?;
        own_signatures = folder.signatures_of(name, gatherer);
    }
    let lists = Nearby::all(download, &own_lists, folders, named);
    let shared = folders.iter().flat_map(|folder| &folder.attestations);
    let mut signatures: Vec<_> = named.signatures.iter().chain(&own_signatures).chain(shared).collect();
    let Compared { mut hashed, covering, changed, changed_above, weak } =
        compare::compare(download, &lists, &signatures, gatherer)?;

    // The name under which `gh` saves an attestation is only known now.
    let saved = download
        .place()
        .map(|(folder, _)| folder.read_signatures(&folder.names.saved_by_gh(&hashed.digests), gatherer));
    let saved: Vec<_> = saved.iter().flatten().collect();
    let message = Message { digests: &hashed.digests, has_bytes: false };
    hashed.attempts.extend(Checking::start(&saved).finish(message, &folder::context(gatherer)));
    signatures.extend(saved);

    let is_disputed = || exempt::is_disputed(download, &hashed.digests, &signatures, folders);
    let (path, exempt_as) = (download.path.clone(), download.exempt_as.filter(|_| !is_disputed()));
    let mut judged = Judged {
        path,
        exempt_as,
        digests: hashed.digests,
        bytes: hashed.bytes,
        findings: changed,
        ..Judged::default()
    };
    if exempt_as.is_some() {
        // It needs no cover, but a trusted signer's word that it has changed still counts.
        hashed.attempts.retain(|attempt| {
            attempt.source == Source::Beside && matches!(attempt.result, Err(SignatureError::Mismatch))
        });
        judged.findings.extend(hashed.attempts.iter().map(|attempt| advice::mismatch(&attempt.path)));
    }
    if !judged.findings.is_empty() || exempt_as.is_some() {
        return Ok(judged);
    }
    if gatherer.allow_unsigned {
        let attestation = signatures.iter().find(|found| found.file.has_subject(&judged.digests));
        accept_unsigned(&covering, attestation.map(|found| found.path.clone()), &mut judged);
    } else {
        let ways = ways::all(download, hashed.attempts, &covering, named, gatherer, &mut judged);
        if gatherer.trust.trusts_nobody() {
            let claim = |way: &Way| Some((way.attempt.path.clone(), way.attempt.claim.clone()?));
            judged.claims = ways.iter().filter_map(claim).collect();
            if !ways.is_empty() || !covering.is_empty() {
                return Ok(judged);
            }
        }
        decide(&ways, gatherer, &mut judged);
    }
    if judged.chain.is_empty() && !judged.has_only_expired {
        judged.findings.extend(changed_above);
        if judged.findings.is_empty() {
            judged.findings.push(match covering.first() {
                Some(unsigned) => advice::unsigned_list(download, unsigned),
                None => advice::not_covered(download, weak, &signatures),
            });
        }
    }
    Ok(judged)
}

fn accept_unsigned(covering: &[Covering<'_>], attestation: Option<String>, judged: &mut Judged) {
    if let Some(Covering { nearby, other_name }) = covering.first() {
        judged.chain.push(Link { list: Some(nearby.list.path.clone()), signature: None, signer: None });
        judged.findings.extend(other_name.as_ref().map(|name| renamed(&judged.path, &nearby.list.path, name)));
    } else if attestation.is_some() {
        judged.chain.push(Link { list: attestation, signature: None, signer: None });
    }
}

fn decide(ways: &[Way], gatherer: &Gatherer<'_>, judged: &mut Judged) {
    if ways.is_empty() {
        return;
    }
    let attempts: Vec<_> = ways.iter().map(|way| way.attempt.clone()).collect();
    let decision = trust::decide(&attempts, Role::Release, &gatherer.trust);
    (judged.has_only_expired, judged.has_ignored_signatures) = (decision.has_only_expired, decision.ignored > 0);
    for mut finding in decision.findings {
        finding.place.path.get_or_insert_with(|| judged.path.clone());
        if finding.code == Code::SignatureInvalid {
            finding.help = Some(advice::INVALID.into());
        }
        judged.findings.push(finding);
    }
    for (number, signer) in decision.trusted.iter().flat_map(|trusted| trusted.signers()) {
        let Some(Way { attempt, list, other_name }) = ways.get(*number) else { continue };
        judged.chain.push(Link {
            list: list.clone(),
            signature: Some(attempt.path.clone()),
            signer: Some(signer.clone()),
        });
        let by = list.as_ref().unwrap_or(&attempt.path);
        judged.findings.extend(other_name.as_ref().map(|name| renamed(&judged.path, by, name)));
    }
    if gatherer.trust.requires_provenance() {
        match builder::builder_among(&attempts, &quote(&judged.path), &gatherer.trust) {
            Ok(builder) => judged.builder = Some(builder),
            Err(finding) => judged.findings.push(finding.in_file(&judged.path)),
        }
    }
}

fn renamed(path: &str, by: &str, other_name: &str) -> Finding {
    let message = format!("{} has the digest of {} under the name {}", quote(by), quote(path), quote(other_name));
    Finding::new(Code::ArtifactNameDiffers, message).in_file(path)
}
