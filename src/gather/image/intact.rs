//! `verify` on an image: whether every blob is there and has its digest. It says nothing of who made it.

use std::borrow::Cow;
use std::collections::HashSet;

use serde_json::{Value, json};

use super::contents::{Contents, Image};
use super::read::{Keep, entry_point, read};
use super::{blobs, docker, parse};
use crate::gather::{Evidence, Gatherer, Part};
use crate::model::items::first_few;
use crate::model::{Check, Code, Entry, Extent, Finding, Status, quote};
use crate::source::{Kind, Target, WalkEntry};
use crate::util::digest::Algorithm;
use crate::util::text::count;

/// A caller who names a file or a format does not mean the image around it.
fn start_of(target: &Target, gatherer: &Gatherer<'_>) -> Option<&'static str> {
    (target.file.is_none() && gatherer.kind.is_none()).then(|| entry_point(&target.root, &gatherer.reader)).flatten()
}

/// Nothing, unless the target is an image.
pub fn gather(target: &Target, gatherer: &Gatherer<'_>) -> Option<Evidence> {
    let start = start_of(target, gatherer)?;
    let (contents, mut evidence) = (read(target, start, Keep::Nothing, &gatherer.reader), Evidence::begin(target));
    report(&contents, &mut evidence);
    let (images, Evidence { outcome, ledger, findings, .. }) = (Vec::from_iter(contents.whole_images()), &mut evidence);
    outcome.format = "image";
    outcome.release.name = match images.as_slice() {
        [] => None,
        [only] => Some(only.label()),
        several => Some(count(several.len(), "image")),
    };
    outcome.entries = images.iter().map(|image| entry(image, &contents)).collect();
    let row = |image: &&Image| json!({"digest": parse::shown(&image.digest), "platforms": image.platform_names(), "names": image.names});
    outcome.detail("images", images.iter().map(row).collect::<Value>());
    if !contents.other_files.is_empty() {
        let names = first_few(contents.other_files.iter().map(|path| quote(path)));
        ledger.skipped(format!("the files that are no part of the image: {names}"));
    }
    ledger.skipped("who made this, which `evidence verify-artifact` tells, and what is inside a layer");
    if gatherer.trust.requires_signature() {
        let finding = Finding::new(Code::OptionNotApplicable, "`verify` only says whether an image is intact");
        let finding = finding.help("Use `evidence verify-artifact`, which also says who signed it.");
        findings.push(ledger.cannot_check(Check::Signature, finding));
    }
    evidence.extent = Extent::of(images.len());
    evidence.has_items = gatherer.needs.items;
    if !images.is_empty() {
        evidence.parts.push(Part { release: evidence.outcome.release.clone(), ..Part::default() });
    }
    Some(evidence)
}

/// A list or a bundle in an image's folder is what `verify` reports on. If that leaves out files of the image, the image
/// must be intact as well, or any short list would let a broken one pass.
pub fn check_beside(evidence: &mut Evidence, target: &Target, gatherer: &Gatherer<'_>) {
    let Some(start) = start_of(target, gatherer) else { return };
    let listed: HashSet<_> = evidence.files().map(String::as_str).collect();
    // Any file of a Docker archive may be a layer.
    let may_be_part = |path: &str| start == docker::MANIFEST || path == start || blobs::named_by(path).is_some();
    let is_left_out =
        |item: &WalkEntry| item.kind != Kind::Folder && may_be_part(&item.path) && !listed.contains(&*item.path);
    if target.root.walk().is_ok_and(|found| !found.iter().any(is_left_out)) {
        return;
    }
    report(&read(&Target::of(target.root.clone()), start, Keep::Nothing, &gatherer.reader), evidence);
}

fn report(contents: &Contents, evidence: &mut Evidence) {
    let mut seen = HashSet::new();
    for finding in contents.findings.iter().chain(contents.whole_images().flat_map(|image| &image.findings)) {
        // Images share their layers.
        if seen.insert((finding.code, &finding.place.path)) {
            evidence.findings.push(if finding.is_error() { finding.clone().unwaivable() } else { finding.clone() });
        }
    }
    for image in contents.whole_images() {
        image.record(&format!("the image {}", quote(&image.label())), &mut evidence.ledger);
    }
    contents.record_unnamed_blobs("the layout", &mut evidence.ledger);
}

fn entry(image: &Image, contents: &Contents) -> Entry {
    let mut entry = Entry::unread(&parse::shown(&image.digest), &image.path, Cow::Borrowed("image"));
    for finding in image.findings.iter().chain(&contents.findings).filter(|finding| finding.is_error()) {
        entry.add_code(finding.code.name());
    }
    if entry.codes.is_empty() {
        let sha256 = Some(image.digest.clone()).filter(|digest| digest.algorithm() == Algorithm::Sha256);
        (entry.status, entry.sha256, entry.bytes) = (Status::Pass, sha256, image.size);
    }
    entry
}
