//! Gives each image among the downloads its row: whether it is intact, who signed its digest, and what they attest.

use std::collections::{BTreeSet, HashSet};
use std::sync::atomic::Ordering;

use super::file::Download;
use super::folder::{self, Folder};
use super::judged::{Attested, Judged, Platform};
use super::name::Called;
use super::named::Named;
use super::terms::{Scope, Terms};
use super::ways::Way;
use super::{attested, chains};
use crate::gather::Gatherer;
use crate::gather::image::signatures::{self, Signatures};
use crate::gather::image::{self, Contents, Image, Keep};
use crate::gather::signatures::Found;
use crate::model::artifact::{self, Link};
use crate::model::items::first_few;
use crate::model::{Code, Finding, identifier, quote};
use crate::source::Target;
use crate::trust::{self, Attempt, Role, SignatureError, Signer, predicate};
use crate::util::digest::{Algorithm, Digest};
use crate::util::limits;
use crate::util::memory::Total;
use crate::util::text::count;

const HOW_TO_SAVE: &str = "Save it with its signatures: `cosign save IMAGE --dir DIR`, or `oras cp -r --to-oci-layout \
                           IMAGE DIR:TAG`. Or name what `cosign download signature` prints with --signature. That needs \
                           the manifest as it was signed, which `docker save` keeps only on the containerd store.";

/// A layout or a Docker archive, and where it lies.
pub struct Place<'a> {
    pub target: &'a Target,
    /// Its entry point.
    pub start: &'static str,
    /// As a report shows it.
    pub path: &'a str,
    /// The tag or the digest that the caller has chosen.
    pub wanted: Option<&'a str>,
    pub scope: &'a Scope,
    /// From the one that the caller typed down to the tar's folder, or to the layout itself.
    pub folders: &'a [&'a Folder<'a>],
    /// The name of the tar, if it is one.
    pub tar: Option<&'a str>,
    /// Whether a file in the tar needs no chain.
    pub is_ignored: &'a dyn Fn(&str) -> bool,
}

/// Only the image is signed, and not the tar around it. Anyone can make that tar a valid script or zip too, so it must have
/// a name under which nothing would run it.
pub fn is_name_of_tar(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let plain = [".gz", ".zst", ".xz", ".bz2"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(&name);
    [".tar", ".tgz", ".tzst", ".txz", ".tbz2", ".oci", ".ociarchive", ".oci-archive", ".docker", ".img"]
        .iter()
        .any(|ending| plain.ends_with(ending))
}

/// Whether nothing was found that covers or contradicts a file's own bytes. Only then may it stand for an image.
pub fn is_unclaimed(judged: &Judged, named: &Named<'_>) -> bool {
    let says_nothing = |finding: &Finding| match finding.code {
        Code::ArtifactNotCovered
        | Code::SignatureRequired
        | Code::SignatureUntrustedKey
        | Code::SignatureThresholdNotMet
        | Code::SignatureUnsupported => true,
        // A named signature is tried on every file. That it fits none is noticed when the run ends.
        Code::SignatureInvalid => is_of_named_signature(finding, named),
        _ => !finding.is_error(),
    };
    let is_traced = !judged.row.chain.is_empty() || judged.row.has_only_expired;
    !is_traced && judged.exempt_as.is_none() && judged.findings.iter().all(says_nothing)
}

/// Whether not even an unsigned list or a stranger's signature names it.
pub fn is_unnamed(judged: &Judged, named: &Named<'_>) -> bool {
    let is_about_it =
        |finding: &Finding| finding.code != Code::ArtifactNotCovered && !is_of_named_signature(finding, named);
    is_unclaimed(judged, named) && !judged.findings.iter().any(is_about_it)
}

fn is_of_named_signature(finding: &Finding, named: &Named<'_>) -> bool {
    let mut all = named.signatures.iter().chain(named.of_images.all_simple().map(|simple| &simple.found));
    all.any(|found| finding.place.path.as_ref() == Some(&found.path))
}

/// Whether there is nothing that could speak of a file's own bytes, so that they need not be hashed.
pub fn stands_alone(download: &Download<'_>, folders: &[&Folder<'_>], named: &Named<'_>) -> bool {
    let Some((folder, _)) = download.place() else { return false };
    let has_companion = |name: &&str| !folder.names.companions_of(name).is_empty();
    named.signatures.is_empty()
        && named.lists.is_empty()
        && named.repositories.is_empty()
        && named.own_lists.iter().all(Vec::is_empty)
        && folders.iter().all(|folder| !folder.has_lists() && folder.attestations.is_empty())
        && !download.names_in_folder().iter().any(has_companion)
        && !folder.names.has_any_saved_by_gh()
}

/// At least one row, and the files that belong to the images.
pub fn judge(
    place: &Place<'_>,
    terms: &Terms<'_>,
    named: &Named<'_>,
    gatherer: &Gatherer<'_>,
) -> (Vec<Judged>, BTreeSet<String>) {
    named.has_met_image.store(true, Ordering::Relaxed);
    let mut contents = image::read(place.target, place.start, Keep::Signatures, &gatherer.reader);
    let own = Signatures::in_layout(&contents, &gatherer.trust, |path| place.shown(path)).unwrap_or_else(|finding| {
        contents.findings.push(*finding);
        Signatures::default()
    });
    // In a folder, such a file gets a row of its own.
    if let Some(path) = contents.other_files.iter().find(|path| place.tar.is_some() && !(place.is_ignored)(path)) {
        let message = format!("nothing covers {}, which is no part of the image", quote(&place.shown(path)));
        let help = "Have the tar itself signed, or unpack it and give the file a chain of its own.";
        contents.findings.push(Finding::new(Code::ArtifactNotCovered, message).in_file(path).help(help));
    }
    let (chosen, others): (Vec<_>, Vec<_>) = match place.wanted {
        Some(wanted) => contents.images.iter().partition(|image| image.is_called(wanted)),
        None => (contents.whole_images().collect(), Vec::new()),
    };
    let work = Total::within(limits::IMAGE_STEPS);
    let judge = Judge { place, contents: &contents, own: &own, terms, named, gatherer, work };
    let mut rows: Vec<_> = chosen.iter().map(|image| judge.image(image, chosen.len() > 1)).collect();
    let others: Vec<_> = others.iter().filter(|image| !image.is_part).map(|image| quote(&image.label())).collect();
    if rows.is_empty() {
        let mut judged = Judged::of(place.path);
        judged.findings.extend(contents.findings.iter().map(|finding| place.locate(finding)));
        if let Some(wanted) = place.wanted.filter(|_| !contents.images.is_empty()) {
            let (wanted, found) = (quote(wanted), first_few(others.iter().cloned()));
            let message = format!("expected an image with the tag or digest {wanted}, found {found}");
            let help = "Give --name a tag, or the digest alone, as sha256:HEX. `cosign save` keeps no tag.";
            judged.findings.push(Finding::new(Code::EntryMissing, message).in_file(place.path).help(help));
        }
        rows.push(judged);
    }
    if let Some(Judged { ledger, .. }) = rows.first_mut() {
        let path = quote(place.path);
        if !others.is_empty() {
            ledger.skipped(format!("the images that --name does not choose: {}", first_few(others.into_iter())));
        }
        if own.unread > 0 {
            ledger
                .skipped(format!("what is no signature or attestation: {} in {path}", count(own.unread, "attachment")));
        }
        if place.tar.is_some() && !contents.other_files.is_empty() && contents.findings.is_empty() {
            let ignored = first_few(contents.other_files.iter().map(|path| quote(path)));
            ledger.skipped(format!("the ignored files in {path}: {ignored}"));
        }
        contents.record_unnamed_blobs(&path, ledger);
    }
    (rows, contents.parts)
}

impl Place<'_> {
    fn shown(&self, path: &str) -> String {
        if self.path == "." { path.to_owned() } else { format!("{}/{path}", self.path) }
    }

    /// Nothing excuses an image that is not intact.
    fn locate(&self, finding: &Finding) -> Finding {
        let mut finding = if finding.is_error() { finding.clone().unwaivable() } else { finding.clone() };
        finding.place.path = Some(finding.place.path.take().map_or(self.path.to_owned(), |path| self.shown(&path)));
        finding
    }
}

struct Judge<'a> {
    place: &'a Place<'a>,
    contents: &'a Contents,
    /// Those in the layout.
    own: &'a Signatures<'a>,
    terms: &'a Terms<'a>,
    named: &'a Named<'a>,
    gatherer: &'a Gatherer<'a>,
    /// Many images may share their manifests, and so all that is said of those.
    work: Total,
}

/// An attempt, the digest that it is about, and what its signed bytes call the image.
struct Said<'a> {
    attempt: Attempt,
    digest: &'a Digest,
    reference: Option<String>,
}

impl<'a> Judge<'a> {
    fn image(&self, image: &'a Image, is_one_of_several: bool) -> Judged {
        let (place, digest) = (self.place, image::shown(&image.digest));
        let path = if is_one_of_several { format!("{}@{digest}", place.path) } else { place.path.to_owned() };
        let mut judged = Judged::of(&path);
        judged.row.sha256 = Some(image.digest.clone()).filter(|digest| digest.algorithm() == Algorithm::Sha256);
        judged.row.bytes = Some(image.bytes);
        judged.row.image = Some(artifact::Image { digest, platforms: image.platform_names(), reference: None });
        judged.findings.extend(self.contents.findings.iter().chain(&image.findings).map(|found| place.locate(found)));
        image.record(&quote(&path), &mut judged.ledger);
        if self.terms.complete && !image.absent.is_empty() {
            let message = format!("{} lacks {}", quote(&path), first_few(image.absent.iter().cloned()));
            let finding =
                Finding::new(Code::EntryMissing, message).help("Copy all its platforms, or leave --complete out.");
            judged.findings.push(finding.in_file(&path));
        }
        if judged.findings.iter().any(Finding::is_error) {
            return judged;
        }
        judged.is_read = true;
        if self.gatherer.allow_unsigned {
            judged.row.chain.push(Link { list: Some(place.shown(place.start)), ..Link::default() });
        } else if !image.has_manifest {
            let why = "it is a Docker archive without the manifest that is signed, so no signature can be tied to it";
            judged.findings.push(not_covered(&path, why));
        } else if let Err(limit) = self.trace(image, &mut judged) {
            judged.findings.push(Finding::past(limit, &quote(&path)).in_file(&path));
        }
        judged.ledger.skipped("an image's tag, which is not signed: only its digest is");
        judged
    }

    /// A signature of the image or of an index above it covers it. What is said of its platforms only adds reports.
    fn trace(&self, image: &'a Image, judged: &mut Judged) -> Result<(), limits::Limit> {
        let Self { place, contents, gatherer, .. } = self;
        let (trust, context) = (&place.scope.trust, folder::context(gatherer));
        let pinning = contents.pinning(&image.digest);
        let below = image.manifests.iter().filter(|it| **it != image.digest && !contents.attachments.contains(*it));
        let digests: Vec<_> = pinning.iter().copied().chain(below).collect();
        let beside = self.beside(&digests);
        let shared = place.folders.iter().flat_map(|folder| &folder.attestations);
        let outside: Vec<_> = self.named.signatures.iter().chain(&beside).chain(shared).collect();
        for found in &outside {
            // What was not read may have said that the image failed.
            if let Some(SignatureError::Limit(limit)) = found.file.only_error() {
                return Err(*limit);
            }
        }

        let mut said = Vec::new();
        for (number, digest) in digests.iter().copied().enumerate() {
            let files: Vec<_> = outside.iter().copied().chain(self.own.envelopes(digest)).collect();
            let simple = self.named.of_images.simple(digest).iter().chain(self.own.simple(digest));
            self.work.add(1 + files.len() + simple.clone().count())?;
            let covers = number < pinning.len();
            for simple in simple.filter(|_| covers) {
                let of =
                    |attempt: &Attempt| Said { attempt: attempt.clone(), digest, reference: simple.reference.clone() };
                said.extend(simple.attempts(&context).iter().map(of));
            }
            for attempt in signatures::attempts_of(&files, digest, &context) {
                let names = attempt.result.as_ref().map_or(&[][..], Signer::subject_names);
                let reference = names.iter().find(|name| !name.is_empty()).map(|name| identifier(name));
                said.extend((covers || attempt.condemns(trust)).then_some(Said { attempt, digest, reference }));
            }
            judged.statements.extend(attested::among(&files, std::slice::from_ref(digest), &context, trust));
        }
        // Of one signer's many, the chain shows the first.
        said.sort_by_key(|said| {
            said.attempt.result.as_ref().ok().and_then(Signer::predicate_type).map(|it| !predicate::is_signature(it))
        });
        if gatherer.trust.trusts_nobody() {
            let claim = |said: &Said<'_>| Some((said.attempt.path.clone(), said.attempt.claim.clone()?));
            judged.claims = said.iter().filter_map(claim).collect();
        } else {
            let way = |said: &Said<'_>| Way::direct(said.attempt.clone(), Called::Nothing);
            let (ways, download) =
                (Vec::from_iter(said.iter().map(way)), Download::of_digest(&image.digest, place.scope));
            chains::decide(&download, &Vec::from_iter(&ways), judged);
        }
        if said.is_empty() {
            judged.findings.push(not_covered(&judged.row.path, &self.why_unsigned(image)));
        }
        if judged.row.chain.is_empty() && !judged.row.has_only_expired {
            return Ok(());
        }
        if let Some(row) = &mut judged.row.image {
            row.reference =
                said.iter().filter(|said| said.attempt.is_trusted(trust)).find_map(|it| it.reference.clone());
        }
        self.check_claims(&digests, &outside, judged);
        self.add_unsigned(&digests, &said, judged)?;
        for (digest, name) in image.platforms.iter().filter(|_| image.platforms.len() > 1) {
            let digests: BTreeSet<_> = contents.pinning(digest).into_iter().cloned().collect();
            self.work.add(digests.len() + judged.statements.len())?;
            judged.platforms.push(Platform { name: name.clone().unwrap_or_else(|| image::shown(digest)), digests });
        }
        Ok(())
    }

    /// The signatures that are named for the tar, or for one of these digests.
    fn beside(&self, digests: &[&Digest]) -> Vec<Found<'a>> {
        let Some(folder) = self.place.folders.last() else { return Vec::new() };
        let digests: Vec<_> = digests.iter().copied().cloned().collect();
        let mut found = folder.read_signatures(&folder.names.saved_by_gh(&digests), self.gatherer);
        found.extend(self.place.tar.into_iter().flat_map(|name| folder.signatures_of(name, self.gatherer)));
        found
    }

    fn why_unsigned(&self, image: &Image) -> String {
        let has_any = self.own.has_signed() || self.named.of_images.has_signed() || !self.named.signatures.is_empty();
        let what = if image.names.is_empty() { "it".into() } else { format!("the image {}", quote(&image.label())) };
        if !image.is_listed && !image.is_part {
            "it is an image that only lies among the blobs, and has no signature. --name chooses the one that you mean"
                .into()
        } else if has_any {
            format!("no signature or attestation is about the digest of {what}")
        } else {
            format!("{what} comes without a signature")
        }
    }

    /// What the caller named must fit some image, and what a trusted signer says of the tar by its name must be true.
    fn check_claims(&self, digests: &[&Digest], outside: &[&Found<'_>], judged: &mut Judged) {
        let (trust, context) = (&self.place.scope.trust, folder::context(self.gatherer));
        for simple in self.named.of_images.all_simple() {
            for attempt in simple.attempts(&context).iter().filter(|attempt| attempt.is_trusted(trust)) {
                judged.named_signatures.push((attempt.path.clone(), digests.contains(&&simple.digest)));
            }
        }
        let Some(tar) = self.place.tar else { return };
        let contradicts = |statement: &trust::Statement| {
            statement.subject_names().any(|name| name.rsplit('/').next() == Some(tar))
                && !statement.digests().any(|digest| self.contents.manifests.contains_key(digest))
        };
        for found in outside.iter().filter(|found| !found.file.attested(contradicts, &context, trust).is_empty()) {
            let message = format!("{} attests {} and does not cover it", quote(&found.path), quote(self.place.path));
            let finding = Finding::new(Code::ArtifactNotCovered, message).in_file(self.place.path);
            judged.findings.push(finding.help("Download it again. If it still differs, do not use it.").unwaivable());
        }
    }

    /// Whoever signs an index answers for the statements that it pins.
    fn add_unsigned(&self, digests: &[&Digest], said: &[Said<'_>], judged: &mut Judged) -> Result<(), limits::Limit> {
        let mut seen = HashSet::new();
        for unsigned in digests.iter().flat_map(|digest| self.own.unsigned(digest)) {
            let above = BTreeSet::from_iter(self.contents.pinning(&unsigned.manifest));
            self.work.add(above.len() + said.len())?;
            let over = said.iter().filter(|said| above.contains(said.digest));
            let attempts: Vec<_> = over.map(|said| said.attempt.clone()).collect();
            let trusted = trust::decide(&attempts, Role::Release, &self.place.scope.trust).trusted;
            let Some((_, signer)) = trusted.as_ref().and_then(|trusted| trusted.signers().first()) else { continue };
            if !seen.insert(&unsigned.path) {
                continue;
            }
            if unsigned.statement.says_failed {
                let message = "the signed index holds a verdict that does not say that the image passed";
                judged
                    .findings
                    .push(Finding::new(Code::AttestationNotPassing, message).in_file(&unsigned.path).unwaivable());
            }
            let (path, statement) = (unsigned.path.clone(), unsigned.statement.clone());
            judged.statements.push(Attested { path, statement, signer: signer.clone() });
        }
        Ok(())
    }
}

fn not_covered(path: &str, why: &str) -> Finding {
    Finding::new(Code::ArtifactNotCovered, format!("nothing covers {}: {why}", quote(path)))
        .in_file(path)
        .help(HOW_TO_SAVE)
}
