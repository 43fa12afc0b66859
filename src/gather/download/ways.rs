//! Collects the signatures that speak of one file, and leaves out those that are meant for other bytes.

use std::collections::HashSet;

use super::compare::{Covering, Nearby};
use super::file::Download;
use super::judged::Judged;
use super::list::End;
use super::name::Called;
use super::steps::Steps;
use crate::formats::checksums;
use crate::model::{Finding, quote};
use crate::trust::{Attempt, SignatureError, Signer, Source, names};

/// A signature, and the way to it from the file.
pub struct Way {
    pub attempt: Attempt,
    pub list: Option<String>,
    pub pinned_by: Vec<String>,
    pub called: Called,
    /// The finding, if a list on the way has run out.
    pub expired: Option<Finding>,
}

impl Way {
    pub fn direct(attempt: Attempt, called: Called) -> Self {
        Self { attempt, list: None, pinned_by: Vec::new(), called, expired: None }
    }
}

/// Every signature that speaks of the file, directly or through a list. Those that know it by its name come first.
pub fn all(
    download: &Download<'_>,
    direct: Vec<Attempt>,
    own: Vec<Attempt>,
    covering: &[Covering<'_>],
    steps: Steps<'_>,
    judged: &mut Judged,
) -> Vec<Way> {
    let mut ways = Vec::new();
    for attempt in direct {
        let called = match &attempt.result {
            Ok(signer) => match signer.file_name() {
                Some(name) => Called::in_comment(name, download.name()),
                None => Called::in_subjects(signer.subject_names(), download.name()),
            },
            Err(_) => Called::Nothing,
        };
        ways.push(Way::direct(attempt, called));
    }
    ways.extend(signature_of_uncompressed(download).map(|attempt| Way::direct(attempt, Called::Nothing)));
    let mut reached = HashSet::new();
    for covering in covering {
        let Nearby { list, folder, .. } = covering.nearby;
        for End { attempt, pinned_by, number, expired } in steps.ends(list, *folder).all.iter().cloned() {
            // Many lists may lead to one signature, and one way of each sort is enough.
            let sort = (covering.other_name.is_some(), expired.is_some());
            if pinned_by.last().is_some_and(|last| !reached.insert((last.clone(), number, sort))) {
                continue;
            }
            // Anyone can rename a list of lone digests, but a signature's comment tells the name that it had.
            let signed_as = attempt
                .result
                .as_ref()
                .ok()
                .and_then(Signer::file_name)
                .filter(|_| list.is_nameless && pinned_by.is_empty());
            let called = match signed_as.and_then(checksums::names::subject_of) {
                Some(name) if covering.other_name.is_none() => Called::in_comment(name, download.name()),
                _ => covering.called(),
            };
            ways.push(Way { attempt, list: Some(list.path.clone()), pinned_by, called, expired });
        }
    }
    ways.retain(|way| !matches!(way.attempt.result, Err(SignatureError::NoSuchSubject)));
    // A trusted signer may publish what another has signed, such as an old `.dsc`. That signature is then only content.
    let is_trusted = |attempt: &Attempt| attempt.is_trusted(&download.scope.trust);
    let is_vouched_for = ways.iter().any(|way| is_trusted(&way.attempt));
    for attempt in own.into_iter().rev() {
        if !is_vouched_for || is_trusted(&attempt) || matches!(attempt.result, Err(SignatureError::Mismatch)) {
            ways.insert(0, Way::direct(attempt, Called::Nothing));
        }
    }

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
    ways.sort_by_key(|way| (way.called.is_refused(), matches!(way.called, Called::Attested(_))));
    ways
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
