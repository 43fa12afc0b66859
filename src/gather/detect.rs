//! Tells a target's format from its content, and finds the manifest of a folder.

use super::Gatherer;
use super::pins::without_pinned_lists;
use crate::formats::bundle::manifest::MANIFEST_NAME;
use crate::formats::{Candidate, FORMATS, Format, Leftover, Probe, Purpose, Rank, bundle};
use crate::json::{Document, Quoting};
use crate::model::{Code, Finding, quote};
use crate::read::paths;
use crate::source::{Kind, Member, Root, SafePath, Target, archive};
use crate::util::digest::Hasher;
use crate::util::text;

/// A manifest in its target's folder.
#[derive(Clone)]
pub struct Manifest {
    pub format: &'static dyn Format,
    pub path: SafePath,
}

impl Manifest {
    pub fn owns_folder(&self) -> bool {
        self.format.rank() == Rank::OwnsFolder
    }

    fn precedence(&self) -> (bool, Rank) {
        (self.path.as_str() != MANIFEST_NAME, self.format.rank())
    }
}

pub fn manifest(target: &Target, gatherer: &Gatherer<'_>) -> Result<Manifest, Vec<Finding>> {
    match &target.file {
        Some(file) => named(&target.root, file, gatherer),
        None => in_folder(&target.root, gatherer),
    }
}

fn named(root: &Root, file: &SafePath, gatherer: &Gatherer<'_>) -> Result<Manifest, Vec<Finding>> {
    let probe = gatherer.reader.one(root, file, Hasher::default, |content| Ok(Probe::of(content)));
    let probe = probe.map_err(|error| vec![paths::MANIFEST.refuse(file.as_str(), &error)])?;
    if let Some(manifest) = probe_file(root, file, &probe, Purpose::Named, gatherer).manifest {
        return Ok(manifest);
    }
    if let Some(format) = allowed(gatherer).next().filter(|_| gatherer.kind.is_some()) {
        return Ok(Manifest { format, path: file.clone() });
    }
    let mut finding = unknown(&quote(file.as_str()), gatherer).in_file(file.as_str());
    if text::is_lfs_pointer(&probe.head) {
        finding = finding.help(text::LFS_HELP);
    }
    if probe.sniffer.is_json() || is_json_name(file.as_str()) {
        return Err(vec![finding, why_no_bundle(root, file, gatherer)]);
    }
    Err(vec![finding])
}

/// Whoever names a JSON file most likely takes it for one of our manifests.
fn why_no_bundle(root: &Root, file: &SafePath, gatherer: &Gatherer<'_>) -> Finding {
    let bytes = match gatherer.reader.whole(root, file) {
        Ok(bytes) => bytes,
        Err(error) => return paths::MANIFEST.refuse(file.as_str(), &error),
    };
    match Document::parse(file.as_str(), bytes, Quoting::Masked, Code::BundleJsonInvalid) {
        Err(finding) => *finding,
        Ok(_) => {
            let message = "expected a JSON object with the key `bundleVersion`, found none";
            Finding::new(Code::BundleSchemaInvalid, message).in_file(file.as_str())
        }
    }
}

fn in_folder(root: &Root, gatherer: &Gatherer<'_>) -> Result<Manifest, Vec<Finding>> {
    // The usual case needs no listing.
    if root.has(MANIFEST_NAME) && allowed(gatherer).any(|format| format.name() == bundle::NAME) {
        return Ok(Manifest { format: &bundle::Bundle, path: SafePath::fixed(MANIFEST_NAME) });
    }
    let members = root.list(&SafePath::root()).map_err(|error| vec![paths::MANIFEST.refuse(".", &error)])?;
    let mut best = best_of(&probe_files(root, &members, is_promising, Purpose::InFolder, gatherer));
    if best.is_empty() {
        best = best_of(&probe_files(root, &members, |name| !is_promising(name), Purpose::InFolder, gatherer));
    }
    match without_pinned_lists(root, best, gatherer).as_slice() {
        [only] => Ok(only.clone()),
        [] => Err(vec![
            Finding::new(Code::BundleNotFound, "the folder holds no manifest"),
            unknown("the folder", gatherer),
        ]),
        several => {
            let name = |manifest: &Manifest| format!("{} ({})", quote(manifest.path.as_str()), manifest.format.name());
            let (amount, names) = (several.len(), several.iter().take(10).map(name).collect::<Vec<_>>().join(", "));
            let message = format!("the folder holds {amount} manifests of equal rank: {names}. Which one do you mean?");
            Err(vec![Finding::new(Code::TargetAmbiguous, message)])
        }
    }
}

/// The folders below this one in which a format's tool has left its targets.
pub fn nested_folders(root: &Root) -> Vec<SafePath> {
    let nests = FORMATS.iter().filter_map(|format| format.nest());
    // Most folders have no such nest, and then it cannot be listed.
    nests.flat_map(|nest| root.found_in(&nest)).flatten().filter_map(|item| item.safe).collect()
}

/// If a folder holds no manifest itself, and a tool has left one target below it, enters that.
pub fn enter_nested(target: &Target, gatherer: &Gatherer<'_>) -> Target {
    if target.file.is_none()
        && let [only] = nested_folders(&target.root).as_slice()
        && !has_own_manifest(&target.root, gatherer)
    {
        return Target { root: target.root.enter(only), ..target.clone() };
    }
    target.clone()
}

fn has_own_manifest(root: &Root, gatherer: &Gatherer<'_>) -> bool {
    match in_folder(root, gatherer) {
        Ok(_) => true,
        Err(findings) => findings.iter().all(|finding| finding.code != Code::BundleNotFound),
    }
}

pub fn holds_manifest(target: &Target, gatherer: &Gatherer<'_>) -> bool {
    has_own_manifest(&enter_nested(target, gatherer).root, gatherer)
}

/// Whether a name suggests a manifest. Files of such names are looked into first.
pub fn is_promising(name: &str) -> bool {
    is_json_name(name) || FORMATS.iter().any(|format| format.is_suggested_by(name))
}

fn is_json_name(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, ending)| ending.eq_ignore_ascii_case("json"))
}

/// What a first look at a file has shown.
pub struct Probed {
    pub file: SafePath,
    /// The manifest that the file is, or belongs to.
    pub manifest: Option<Manifest>,
    pub starts_like_archive: bool,
    /// See `Format::leftover`.
    pub leftover: Option<Leftover>,
}

/// Takes a first look at those files of a folder whose names pass `consider`.
pub fn probe_files(
    root: &Root,
    members: &[Member],
    consider: impl Fn(&str) -> bool,
    purpose: Purpose,
    gatherer: &Gatherer<'_>,
) -> Vec<Probed> {
    let wanted = members.iter().filter(|member| member.exact && member.kind != Kind::Folder && consider(&member.name));
    let files: Vec<_> = wanted.filter_map(|member| SafePath::found(&member.name).ok()).collect();
    let probed_files = gatherer.reader.each(
        root,
        &files.iter().collect::<Vec<_>>(),
        |_| Hasher::default(),
        |index, content| {
            Ok(files.get(index).map(|file| probe_file(root, file, &Probe::of(content), purpose, gatherer)))
        },
    );
    let by_name = |file| probe_file(root, file, &Probe::unread(), purpose, gatherer);
    probed_files
        .into_iter()
        .zip(&files)
        .map(|(seen, file)| seen.ok().flatten().unwrap_or_else(|| by_name(file)))
        .collect()
}

fn probe_file(root: &Root, file: &SafePath, probe: &Probe, purpose: Purpose, gatherer: &Gatherer<'_>) -> Probed {
    let starts_like_archive = archive::starts_like_archive(&probe.head);
    let mut probed = Probed { file: file.clone(), manifest: None, starts_like_archive, leftover: None };
    // `._NAME` is the Finder's companion of NAME.
    if file.as_str().starts_with("._") && purpose != Purpose::Named {
        return probed;
    }
    let candidate = Candidate { root, name: file.as_str(), sniffer: &probe.sniffer, head: &probe.head, purpose };
    probed.manifest = allowed(gatherer)
        .find_map(|format| Some(Manifest { format, path: SafePath::found(format.detect(&candidate)?).ok()? }));
    if probed.manifest.is_none() && purpose == Purpose::Search {
        probed.leftover =
            allowed(gatherer).filter_map(|format| format.leftover(&candidate)).min_by_key(|leftover| leftover.severity);
    }
    probed
}

/// The manifests that were seen, each once, sorted by path.
pub fn manifests_of(probed_files: &[Probed]) -> Vec<Manifest> {
    let mut manifests: Vec<_> = probed_files.iter().filter_map(|probed| probed.manifest.clone()).collect();
    manifests.sort_by(|a, b| a.path.cmp(&b.path));
    manifests.dedup_by(|a, b| a.path == b.path);
    manifests
}

/// Those of them that take precedence over all the others.
pub fn best_of(probed_files: &[Probed]) -> Vec<Manifest> {
    let mut manifests = manifests_of(probed_files);
    let best = manifests.iter().map(Manifest::precedence).min();
    manifests.retain(|manifest| Some(manifest.precedence()) == best);
    manifests
}

fn allowed(gatherer: &Gatherer<'_>) -> impl Iterator<Item = &'static dyn Format> {
    FORMATS.iter().copied().filter(|format| gatherer.kind.is_none_or(|kind| kind == format.name()))
}

fn unknown(what: &str, gatherer: &Gatherer<'_>) -> Finding {
    let sought: Vec<_> = allowed(gatherer).map(|format| format.description()).collect();
    Finding::new(Code::FormatUnknown, format!("{what} is of no known format. Looked for: {}", sought.join("; ")))
}
