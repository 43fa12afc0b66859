//! A BagIt bag. `fetch.txt` is read, and nothing is ever fetched.

pub mod listing;
pub mod parse;
pub mod rules;
mod tag_files;

use std::collections::HashSet;

use self::parse::{DECLARATION, FETCH, INFO, is_payload};
use self::rules::{Listing, Mention, Oxum, completeness};
use self::tag_files::TagFiles;
use super::{Candidate, Format, files};
use crate::model::{Outcome, Severity};
use crate::pipeline::request::Request;
use crate::read::files::{ExpectedFile, Origin};
use crate::read::paths;
use crate::source::{Kind, Root, SafePath, WalkEntry};
use crate::util::digest::Algorithm;
use crate::util::text::count;

pub const FORMAT: Format = Format {
    name: "bagit",
    looks_for: "a BagIt bag (bagit.txt)",
    suggested_by: |name| name == DECLARATION || parse::manifest_kind(name).is_some(),
    claims,
    verify,
    ..Format::DEFAULTS
};

fn claims<'a>(file: &Candidate<'a>) -> Option<&'a str> {
    let is_manifest =
        parse::manifest_kind(file.name).is_some_and(|(_, algorithm)| Algorithm::named(algorithm).is_some());
    (file.name == DECLARATION || (is_manifest && (file.has_sibling(DECLARATION) || file.has_sibling("data"))))
        .then_some(DECLARATION)
}

fn verify(root: &Root, _: &SafePath, request: &Request) -> Outcome {
    let found = match root.walk() {
        Ok(found) => found,
        Err(fault) => return Outcome::of(vec![paths::MANIFEST.refuse(".", &fault)]),
    };
    let mut outcome = Outcome::default();
    let tag_files = TagFiles::open(&mut outcome, root, &found);
    let bag = &tag_files.bag;
    let (payload, tags) = (tag_files.listing(&mut outcome, false), tag_files.listing(&mut outcome, true));
    outcome.findings.extend(completeness(bag, &payload, &tags));
    if let Some(text) = tag_files.text(&mut outcome, FETCH) {
        outcome.not_checked.push("the URLs of fetch.txt: nothing is fetched, so each file must be here".into());
        outcome.findings.extend(bag.check_fetch_list(&text, &payload));
    }
    let oxum = tag_files.text(&mut outcome, INFO).and_then(|text| bag.read_info(&text, &mut outcome.findings));
    check_payload(&mut outcome, root, &found, listed(payload), oxum, request);
    tag_files.hash(&mut outcome, listed(tags), request);
    files::set_replay_hash(outcome, request)
}

fn listed(listing: Listing<'_>) -> Vec<ExpectedFile<'_>> {
    let files = listing.files.into_iter().map(|(path, Mention { digests, first: (manifest, line), .. })| {
        ExpectedFile { path, digests, size: None, origin: Origin::Line(manifest, line) }
    });
    files.collect()
}

fn check_payload(
    outcome: &mut Outcome,
    root: &Root,
    found: &[WalkEntry],
    mut payload: Vec<ExpectedFile<'_>>,
    oxum: Option<Oxum>,
    request: &Request,
) {
    let seen = files::read(root, &mut payload, request);
    files::add_rows(outcome, &payload, seen, request);
    let (algorithms, amount) = (files::algorithms(outcome, &payload), count(payload.len(), "payload file"));
    outcome.checked.push(format!("{algorithms} of {amount}, and that the payload has no other"));

    let listed: HashSet<_> = payload.iter().map(|file| &file.path).collect();
    let is_tag_file = |path: &SafePath| !is_payload(path.as_str()) && path.as_str() != "data";
    outcome.findings.extend(paths::unlisted(found, |path| listed.contains(path) || is_tag_file(path), Severity::Error));

    // An archive hides `._` files from a walk, but serves those that are listed.
    let walked = found.iter().filter(|item| item.kind != Kind::Folder && is_payload(&item.path)).count();
    let sizes = outcome.entries.iter().filter_map(|entry| entry.bytes);
    let (bytes, files) = (sizes.clone().sum(), sizes.count().max(walked));
    outcome.findings.extend(oxum.and_then(|oxum| oxum.check(bytes, files)));
}
