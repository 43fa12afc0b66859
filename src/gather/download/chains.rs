//! Follows the chains that lead from one file, and decides whether they end at enough trusted signers.

use super::compare::{self, Compared, Covering, Nearby};
use super::exempt;
use super::file::Download;
use super::folder::{self, Folder};
use super::judged::Judged;
use super::name::{Called, Name};
use super::named::Named;
use super::renamed;
use super::steps::Steps;
use super::ways::{self, Way};
use super::{advice, attested};
use crate::gather::signatures::{Checking, Found};
use crate::gather::{Gatherer, builder};
use crate::model::artifact::Link;
use crate::model::{Code, Finding, SignerInfo, quote};
use crate::trust::{self, Attempt, Message, Role, SignatureError, Signer, Source};
use crate::util::digest::{Algorithm, Digest};

/// `folders` go from the one that the caller typed down to the file's own.
pub fn judge(download: &Download<'_>, folders: &[&Folder<'_>], named: &Named<'_>, gatherer: &Gatherer<'_>) -> Judged {
    let judged = try_to_judge(download, folders, named, gatherer);
    judged.unwrap_or_else(|finding| Judged::refused(&download.path, *finding))
}

/// Whether a list names the file, and a chain leads from that list to a trusted signer. The file is not opened.
pub fn is_listed(download: &Download<'_>, folders: &[&Folder<'_>], named: &Named<'_>, gatherer: &Gatherer<'_>) -> bool {
    let Some((folder, name)) = download.place() else { return false };
    // A list that cannot be read is reported when the file is judged.
    let Ok(own_lists) = folder.lists_of(name, gatherer) else { return true };
    let (lists, steps) =
        (Nearby::all(download, &own_lists, folders, named), Steps::of(download, folders, named, gatherer));
    let mut naming = lists.iter().filter(|nearby| nearby.names_file());
    naming.any(|nearby| gatherer.allow_unsigned || steps.may_be_trusted(nearby.list, nearby.folder))
}

/// For a part of an image, which needs no chain. Nothing, unless a list has another digest for it.
pub fn contradicted(
    download: &Download<'_>,
    folders: &[&Folder<'_>],
    named: &Named<'_>,
    gatherer: &Gatherer<'_>,
) -> Option<Judged> {
    let mut lists = Nearby::all(download, &[], folders, named);
    lists.retain(Nearby::names_file);
    if lists.is_empty() {
        return None;
    }
    let findings = compare::compare(download, &lists, &[], gatherer).map_or_else(|error| vec![*error], |it| it.changed);
    (!findings.is_empty()).then(|| Judged { findings, is_read: true, ..Judged::of(&download.path) })
}

fn try_to_judge(
    download: &Download<'_>,
    folders: &[&Folder<'_>],
    named: &Named<'_>,
    gatherer: &Gatherer<'_>,
) -> Result<Judged, Box<Finding>> {
    let (mut own_lists, mut own_signatures) = (Vec::new(), Vec::new());
    if let Some((folder, _)) = download.place() {
        for name in download.names_in_folder() {
            own_lists.extend(folder.lists_of(name, gatherer)?);
            own_signatures.extend(folder.signatures_of(name, gatherer));
        }
    }
    let lists = Nearby::all(download, &own_lists, folders, named);
    let shared = folders.iter().flat_map(|folder| &folder.attestations);
    let mut signatures: Vec<_> = named.signatures.iter().chain(&own_signatures).chain(shared).collect();
    let Compared { mut hashed, covering, changed, weak } = compare::compare(download, &lists, &signatures, gatherer)?;

    // The name under which `gh` saves an attestation is only known now.
    let saved = download
        .place()
        .map(|(folder, _)| folder.read_signatures(&folder.names.saved_by_gh(&hashed.digests), gatherer));
    let saved: Vec<_> = saved.iter().flatten().collect();
    let message = Message { digests: &hashed.digests, has_bytes: false };
    hashed.attempts.extend(Checking::start(&saved).finish(message, &folder::context(gatherer)));
    signatures.extend(saved);
    if let Some(tally) = &named.tally {
        for nearby in &lists {
            tally.meet(&nearby.list.path, nearby.names_met(&hashed.digests));
        }
        for found in &signatures {
            tally.meet(&found.path, found.file.subject_names(&hashed.digests).iter().map(|name| Name::of(name)));
        }
    }
    let steps = Steps::of(download, folders, named, gatherer);

    let is_disputed = || {
        hashed.attempts.iter().any(|attempt| attempt.condemns(&download.scope.trust))
            || exempt::is_disputed(download, &hashed.digests, &signatures, folders)
    };
    let exempt_as = download.exempt_as.filter(|_| !is_disputed());
    let mut judged = Judged { exempt_as, is_read: true, findings: changed, ..Judged::of(&download.path) };
    judged.row.sha256 = hashed.digests.iter().find(|digest| digest.algorithm() == Algorithm::Sha256).cloned();
    judged.row.bytes = hashed.bytes;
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
    let renamed = if gatherer.allow_unsigned {
        accept_unsigned(download, &hashed.digests, &covering, &signatures, &mut judged)
    } else {
        let ways = ways::all(download, hashed.attempts, hashed.own.attempts, &covering, steps, &mut judged);
        if gatherer.trust.trusts_nobody() {
            let claim = |way: &Way| Some((way.attempt.path.clone(), way.attempt.claim.clone()?));
            judged.claims = ways.iter().filter_map(claim).collect();
            if !ways.is_empty() || !covering.is_empty() {
                return Ok(judged);
            }
        }
        let objection = renamed::objection(download, &covering, &ways, &download.scope.trust);
        objection.or(accept_signed(download, &ways, &mut judged))
    };
    if judged.row.chain.is_empty() && !judged.row.has_only_expired {
        let why = advice::no_chain(download, &covering, weak, &signatures, steps, !judged.findings.is_empty());
        judged.findings.extend(why);
    }
    if hashed.own.has_comment && judged.row.chain.iter().any(|link| link.signature.as_ref() == Some(&download.path)) {
        judged.ledger.skipped("the comments in the signature of a clear-signed file, which nobody has signed");
    }
    // A `Release` file that has run out does not vouch for itself either.
    let as_index = download.place().and_then(|(folder, name)| folder.shelf.about(&[]).find(|list| list.name == name));
    judged.findings.extend(as_index.and_then(|list| list.expired(gatherer.now)));
    judged.findings.extend(renamed);
    judged.statements =
        attested::among(&signatures, &hashed.digests, &folder::context(gatherer), &download.scope.trust);
    Ok(judged)
}

/// Gives the finding of a chain that knows the file by another name.
fn accept_unsigned(
    download: &Download<'_>,
    digests: &[Digest],
    covering: &[Covering<'_>],
    signatures: &[&Found<'_>],
    judged: &mut Judged,
) -> Option<Finding> {
    let mut ends: Vec<_> = covering.iter().map(|covering| (&covering.nearby.list.path, covering.called())).collect();
    for found in signatures {
        let names = found.file.subject_names(digests);
        if !names.is_empty() {
            ends.push((&found.path, Called::in_subjects(&names, download.name())));
        }
    }
    let (path, called) =
        ends.into_iter().min_by_key(|(_, called)| (*called != Called::OwnName, called.is_refused()))?;
    judged.row.chain.push(Link { list: Some(path.clone()), ..Link::default() });
    let objection =
        renamed::objection(download, covering, &[], &download.scope.trust).filter(|_| called != Called::OwnName);
    objection.or(renamed::finding(download, path, &called))
}

/// A way through a list that has run out, or that gives the file another name, is taken only if the others are not
/// enough. It then gives a finding that fails the file, so that a waiver of that finding leaves a whole chain.
fn accept_signed(download: &Download<'_>, ways: &[Way], judged: &mut Judged) -> Option<Finding> {
    let is_misnamed = |way: &&Way| way.called.is_refused() && way.attempt.is_trusted(&download.scope.trust);
    let is_expired = |way: &&Way| way.expired.is_some() && way.attempt.is_trusted(&download.scope.trust);
    let (misnamed, others): (Vec<_>, Vec<_>) = ways.iter().partition(is_misnamed);
    let (expired, mut taken): (Vec<_>, Vec<_>) = others.into_iter().partition(is_expired);
    let is_enough = |ways: &[&Way]| {
        let decision = trust::decide(&attempts_of(ways), Role::Release, &download.scope.trust);
        decision.trusted.is_some() || decision.has_only_expired
    };
    if !expired.is_empty() && !is_enough(&taken) {
        taken.extend(expired);
    }
    let needed = misnamed.first().filter(|_| !is_enough(&taken));
    if needed.is_some() {
        taken.extend(&misnamed);
    }
    decide(download, &taken, judged);
    judged.findings.extend(taken.into_iter().filter(is_expired).filter_map(|way| way.expired.clone()).take(1));
    renamed::of_way(download, needed?)
}

fn attempts_of(ways: &[&Way]) -> Vec<Attempt> {
    ways.iter().map(|way| way.attempt.clone()).collect()
}

pub fn decide(download: &Download<'_>, ways: &[&Way], judged: &mut Judged) {
    if ways.is_empty() {
        return;
    }
    let attempts = attempts_of(ways);
    let decision = trust::decide(&attempts, Role::Release, &download.scope.trust);
    judged.accepts_any_ref = decision.accepts_any_ref;
    (judged.row.has_only_expired, judged.has_ignored_signatures) = (decision.has_only_expired, decision.ignored > 0);
    for mut finding in decision.findings {
        finding.place.path.get_or_insert_with(|| judged.row.path.clone());
        if finding.code == Code::SignatureInvalid {
            finding.help = Some(advice::INVALID.into());
        }
        judged.findings.push(finding);
    }
    for (number, signer) in decision.trusted.iter().flat_map(|trusted| trusted.signers()) {
        let Some(way) = ways.get(*number) else { continue };
        judged.row.chain.push(Link {
            list: way.list.clone(),
            pinned_by: way.pinned_by.clone(),
            signature: (signer.scheme != SignerInfo::OWN_LIST).then(|| way.attempt.path.clone()),
            predicate_type: way.attempt.result.as_ref().ok().and_then(Signer::predicate_type).map(str::to_owned),
            signer: Some(signer.clone()),
        });
        if matches!(way.called, Called::Attested(_)) {
            judged.findings.extend(renamed::of_way(download, way));
        }
    }
    if download.scope.trust.requires_provenance() {
        match builder::builder_among(&attempts, &quote(&judged.row.path), &download.scope.trust) {
            Ok(builder) => judged.builder = Some(builder),
            Err(finding) => judged.findings.push(finding.in_file(&judged.row.path).unwaivable()),
        }
    }
}
