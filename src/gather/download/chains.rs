//! Follows the chains that lead from one file, and decides whether they end at enough trusted signers.

use std::collections::HashSet;

use super::advice;
use super::compare::{self, Compared, Covering, Nearby};
use super::download::Download;
use super::exempt;
use super::folder::{self, Folder};
use super::named::Named;
use crate::gather::signatures::Checking;
use crate::gather::{Gatherer, builder};
use crate::model::{Code, Finding, SignerInfo, quote};
use crate::trust::{self, Attempt, Message, Role, SignatureError, Source, names};
use crate::util::digest::Digests;
use crate::util::text::nfc;

/// One way from a file to a signer. Under `--allow-unsigned` it ends before that.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Link {
    pub list: Option<String>,
    pub signature: Option<String>,
    pub signer: Option<SignerInfo>,
}

#[derive(Default)]
pub struct Judged {
    pub path: String,
    pub exempt_as: Option<&'static str>,
    pub digests: Digests,
    pub bytes: Option<u64>,
    pub findings: Vec<Finding>,
    /// Empty unless the file is covered.
    pub chain: Vec<Link>,
    pub has_only_expired: bool,
    pub has_ignored_signatures: bool,
    pub builder: Option<SignerInfo>,
    /// If nobody is trusted: the path of each signature, and who it says made it.
    pub claims: Vec<(String, String)>,
    /// Each signature that the caller named and that names a trusted key, and whether it fits here.
    pub named_signatures: Vec<(String, bool)>,
}

impl Judged {
    pub fn refused(path: &str, finding: Finding) -> Self {
        Self { path: path.to_owned(), findings: vec![finding.unwaivable()], ..Self::default() }
    }
}

/// A signature, and the way to it from the file.
struct Way {
    attempt: Attempt,
    list: Option<String>,
    /// What the list or the attestation calls the file, if that is not its name.
    other_name: Option<String>,
}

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
        let ways = ways(download, hashed.attempts, &covering, named, gatherer, &mut judged);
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

/// Every signature that speaks of the file, directly or through a list. Those that know it by its name come first.
fn ways(
    download: &Download<'_>,
    direct: Vec<Attempt>,
    covering: &[Covering<'_>],
    named: &Named<'_>,
    gatherer: &Gatherer<'_>,
    judged: &mut Judged,
) -> Vec<Way> {
    let mut ways = Vec::new();
    for attempt in direct {
        let names = attempt.result.as_ref().map_or(&[][..], |signer| signer.subject_names());
        let other_name = download.place().and_then(|(_, name)| other_subject_name(names, name));
        ways.push(Way { attempt, list: None, other_name });
    }
    ways.extend(signature_of_uncompressed(download).map(|attempt| Way { attempt, list: None, other_name: None }));
    for Covering { nearby, other_name } in covering {
        for attempt in folder::attempts_of(nearby.list, nearby.folder, &named.signatures, gatherer) {
            ways.push(Way {
                attempt: attempt.clone(),
                list: Some(nearby.list.path.clone()),
                other_name: other_name.clone(),
            });
        }
    }
    ways.retain(|way| !matches!(way.attempt.result, Err(SignatureError::NoSuchSubject)));

    // A named signature has been tried on the file and on each list, and can be meant for only one of them, or for
    // another file of this run. That it fits none is noticed when the run ends.
    let is_miss = |attempt: &Attempt| attempt.result.as_ref().is_err_and(SignatureError::is_for_other_bytes);
    let of_caller = || ways.iter().map(|way| &way.attempt).filter(|attempt| attempt.source == Source::Caller);
    let fitting: HashSet<_> =
        of_caller().filter(|attempt| !is_miss(attempt)).map(|attempt| attempt.path.clone()).collect();
    judged.named_signatures.extend(fitting.iter().map(|path| (path.clone(), true)));
    ways.retain(|Way { attempt, .. }| {
        !(attempt.source == Source::Caller && is_miss(attempt) && fitting.contains(&attempt.path))
    });
    // One that is a list's need not also be tried on a digest, which some schemes cannot check.
    let over_lists = ways.iter().filter(|way| way.list.is_some() && way.attempt.result.is_ok());
    let over_lists: HashSet<_> = over_lists.map(|way| way.attempt.path.clone()).collect();
    ways.retain(|Way { attempt, list, .. }| {
        list.is_some()
            || !matches!(attempt.result, Err(SignatureError::Unsupported(_)))
            || !over_lists.contains(&attempt.path)
    });
    for Way { attempt, .. } in &mut ways {
        if attempt.source == Source::Caller && matches!(attempt.result, Err(SignatureError::Mismatch)) {
            judged.named_signatures.push((attempt.path.clone(), false));
            attempt.result = Err(SignatureError::Unverified(SignatureError::Mismatch.to_string()));
        }
    }
    // An attestation that is named for another file is most likely not about this one, so its size must not fail it.
    for Way { attempt, .. } in ways.iter_mut().filter(|way| way.attempt.source == Source::Beside) {
        if let (Err(SignatureError::Limit(limit)), Some(stem)) =
            (&attempt.result, names::attestation_stem(&attempt.path))
            && stem != download.path
        {
            attempt.result = Err(SignatureError::Unsupported(format!("it {limit}, and was not read")));
        }
    }
    ways.sort_by_key(|way| way.other_name.is_some());
    ways
}

/// A subject's name may also be a package's URL, or a placeholder. Only a file's name can differ from the file's.
fn other_subject_name(names: &[String], own: &str) -> Option<String> {
    let differs = |name: &String| {
        !name.contains(':')
            && name.len() > 1
            && name.rsplit(['/', '\\']).next().is_some_and(|last| nfc(last) != nfc(own))
    };
    if names.iter().all(differs) { names.first().cloned() } else { None }
}

/// kernel.org signs `linux.tar`, and publishes `linux.tar.xz`.
fn signature_of_uncompressed(download: &Download<'_>) -> Option<Attempt> {
    let (folder, name) = download.place()?;
    let (tar, _) =
        name.rsplit_once('.').filter(|(tar, ending)| tar.ends_with(".tar") && !names::is_signature_ending(ending))?;
    let signature = format!("{tar}.sign");
    if !folder.names.has(&signature) {
        return None;
    }
    let why = format!("it signs the uncompressed {}. Decompress the file, and verify that", quote(tar));
    let result = Err(SignatureError::Unsupported(why));
    Some(Attempt {
        path: folder.shown(&signature),
        source: Source::Beside,
        context: Default::default(),
        claim: None,
        result,
    })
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
