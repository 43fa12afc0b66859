//! How long each bundle beneath a folder is to be kept. Only the manifests are read.

use crate::formats::bundle;
use crate::formats::bundle::manifest::Manifest;
use crate::formats::bundle::rules::retention::{Advisory, review_days};
use crate::gather::discover::{self, Archive, Discovered, Item, Search};
use crate::gather::{self, Gatherer, detect};
use crate::json::{Document, Quoting};
use crate::model::{BundleVersion, Code, Finding, Severity};
use crate::read::paths;
use crate::source::{Root, SafePath, Scope, Target};
use crate::util::time::Time;

/// A bundle of version 1.1.0 names no threshold of its own.
const USUAL_REVIEW_DAYS: i64 = 30;

pub struct Bundle {
    pub path: SafePath,
    pub retain_until: Option<Time>,
    pub advisory: Advisory,
    pub days_left: Option<i64>,
    /// Whether the run that holds it must stay. A retention that cannot be read may not have ended.
    pub protects_its_run: bool,
}

/// The bundles, and a warning for each one whose manifest cannot be read.
pub fn beneath(root: &Root, gatherer: &Gatherer<'_>) -> (Vec<Bundle>, Vec<Finding>) {
    let gatherer = Gatherer { kind: Some(bundle::NAME), ..Gatherer::plain(gatherer.now, gatherer.reader.clone()) };
    let (mut bundles, mut warnings) = (Vec::new(), Vec::new());
    let mut add = |path: SafePath, manifest: Result<Document, Vec<Finding>>| {
        bundles.push(Bundle::of(path, manifest.as_ref().ok(), gatherer.now));
        if let Some(finding) = manifest.err().and_then(|findings| findings.into_iter().next()) {
            warnings.push(finding.severity(Severity::Warning));
        }
    };
    for found in discover::beneath(root, Search::ByName, &gatherer) {
        let on_disk = root.disk_path(&found.path);
        let (Item::Archive { .. }, Some(on_disk)) = (&found.item, on_disk) else {
            if let Some(manifest) = read_manifest(&found, &Target::of(root.clone()), &gatherer) {
                add(found.path, manifest);
            }
            continue;
        };
        match discover::in_archive(&on_disk, false, &gatherer) {
            Archive::NoEvidence => {}
            Archive::Unreadable => {
                let rejection = gather::open(&on_disk, None, &gatherer.reader).err();
                add(found.path, Err(rejection.map_or_else(Vec::new, |rejection| rejection.to_vec())));
            }
            Archive::Holds(archive, all) => {
                for inside in &all {
                    if let Some(manifest) = read_manifest(inside, &archive, &gatherer) {
                        add(found.path.join(&inside.path), manifest);
                    }
                }
            }
        }
    }
    (bundles, warnings)
}

/// Nothing, if what was found is neither a bundle nor a folder that may hide one.
fn read_manifest(
    found: &Discovered,
    searched: &Target,
    gatherer: &Gatherer<'_>,
) -> Option<Result<Document, Vec<Finding>>> {
    let folder = match &found.item {
        Item::Manifest { folder, .. } => folder,
        Item::Unsearchable(error) => return Some(Err(vec![paths::MANIFEST.refuse(found.path.as_str(), error)])),
        Item::Archive { .. } | Item::Link | Item::Leftover(_) | Item::NeverOpened(_) => return None,
    };
    let target = found.target(searched, Scope::Manifest)?;
    Some(detect::manifest(&target, gatherer).and_then(|manifest| {
        let name = folder.join(&manifest.path).to_string();
        let bytes = gatherer.reader.whole(&target.root, &manifest.path);
        let bytes = bytes.map_err(|error| vec![paths::MANIFEST.refuse(&name, &error)])?;
        Document::parse(&name, bytes, Quoting::Masked, Code::BundleJsonInvalid).map_err(|finding| vec![*finding])
    }))
}

impl Bundle {
    fn of(path: SafePath, document: Option<&Document>, now: Time) -> Self {
        let manifest = document.map(|document| Manifest::new(document.root()));
        let retain_until = manifest.and_then(|manifest| manifest.retention?.get("retainUntil").time());
        let threshold = manifest.as_ref().and_then(review_days).filter(|days| *days > 0).unwrap_or(USUAL_REVIEW_DAYS);
        let (advisory, days_left) = Advisory::at(Some(now), retain_until, Some(threshold));
        let has_no_retention = manifest.is_some_and(|manifest| manifest.version == BundleVersion::V1_0);
        Self {
            path,
            retain_until,
            advisory,
            days_left: retain_until.map(|_| days_left),
            protects_its_run: advisory != Advisory::Expired && !has_no_retention,
        }
    }
}
