//! What a layout or a Docker archive holds.

use std::collections::{BTreeMap, BTreeSet};

use super::blobs::Blobs;
use super::parse::{self, Descriptor, Manifest};
use crate::model::items::first_few;
use crate::model::{Finding, Ledger};
use crate::util::digest::Digest;
use crate::util::text::count;

/// Of one code. The first few say enough, and those of a layout are repeated for each of its images.
pub const MOST_FINDINGS: usize = 20;

/// Paths are from the layout's folder.
#[derive(Default)]
pub struct Contents {
    /// If there is none, a finding says why.
    pub images: Vec<Image>,
    /// What is wrong with the whole, and so with each image.
    pub findings: Vec<Finding>,
    /// The files that belong to it, and those that only lie there.
    pub parts: BTreeSet<String>,
    pub other_files: Vec<String>,
    pub blobs: Blobs,
    /// The manifests and indexes that are intact.
    pub manifests: BTreeMap<Digest, Manifest>,
    /// Those of them that are no image, such as the manifest of a signature.
    pub attachments: BTreeSet<Digest>,
    /// The indexes that name each manifest.
    pub parents: BTreeMap<Digest, Vec<Digest>>,
    pub unnamed_blobs: usize,
}

pub struct Image {
    /// Of its manifest or index. A Docker archive has neither, and then it is that of the configuration.
    pub digest: Digest,
    pub has_manifest: bool,
    /// The file that has that digest, and its size.
    pub path: String,
    pub size: Option<u64>,
    /// Tags, with or without a repository. Nobody has signed them.
    pub names: BTreeSet<String>,
    /// Whether `index.json` or `manifest.json` names it.
    pub is_listed: bool,
    /// Whether it is only a platform of another image here, and so needs no row.
    pub is_part: bool,
    /// Its own digest, and those of the manifests beneath it that are there.
    pub manifests: BTreeSet<Digest>,
    /// `os/arch`, by the digest of each manifest that has a file system.
    pub platforms: BTreeMap<Digest, Option<String>>,
    /// What its index names and was not copied.
    pub absent: BTreeSet<String>,
    /// The number and the size of its blobs.
    pub blobs: usize,
    pub bytes: u64,
    pub findings: Vec<Finding>,
}

/// `1.0` of `registry:5000/app:1.0`. A name without a repository is a tag itself.
pub fn tag_of(name: &str) -> &str {
    let without_digest = name.split('@').next().unwrap_or(name);
    without_digest.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).map_or(without_digest, |(_, tag)| tag)
}

impl Image {
    pub fn of(digest: Digest) -> Self {
        let (names, manifests, platforms, absent, findings) = Default::default();
        let (path, size, blobs, bytes) = (parse::blob_path(&digest), None, 0, 0);
        let (has_manifest, is_listed, is_part) = (true, false, false);
        Self {
            digest,
            has_manifest,
            path,
            size,
            names,
            is_listed,
            is_part,
            manifests,
            platforms,
            absent,
            blobs,
            bytes,
            findings,
        }
    }

    pub fn is_called(&self, wanted: &str) -> bool {
        match parse::digest(wanted) {
            // A tag that looks like a digest must not answer for one.
            Some(digest) => digest == self.digest,
            None => self.names.iter().any(|name| name == wanted || tag_of(name) == wanted),
        }
    }

    pub fn platform_names(&self) -> Vec<String> {
        BTreeSet::from_iter(self.platforms.values().flatten().cloned()).into_iter().collect()
    }

    /// For people, who know it by its longest name if it has one.
    pub fn label(&self) -> String {
        self.names.iter().max_by_key(|name| name.len()).cloned().unwrap_or_else(|| parse::shown(&self.digest))
    }

    /// `what` is how the report calls it.
    pub fn record(&self, what: &str, ledger: &mut Ledger) {
        if self.findings.is_empty() {
            ledger.also_done(format!("the digests of {} of {what}", count(self.blobs, "blob")));
        }
        if !self.absent.is_empty() {
            ledger.skipped(format!("what was not copied of {what}: {}", first_few(self.absent.iter().cloned())));
        }
    }
}

impl Contents {
    /// Those that get a row if the caller chooses none.
    pub fn whole_images(&self) -> impl Iterator<Item = &Image> {
        self.images.iter().filter(|image| !image.is_part)
    }

    pub fn layers_of(&self, manifest: &Digest) -> &[Descriptor] {
        match self.manifests.get(manifest) {
            Some(Manifest::Layers { layers, .. }) => layers,
            _ => &[],
        }
    }

    /// A digest, and then those of the indexes that pin it, directly or not.
    pub fn pinning<'a>(&'a self, digest: &'a Digest) -> Vec<&'a Digest> {
        let (mut all, mut seen, mut next) = (vec![digest], BTreeSet::new(), 0);
        while let Some(below) = all.get(next).copied() {
            next += 1;
            all.extend(self.parents.get(below).into_iter().flatten().filter(|parent| seen.insert(*parent)));
        }
        all
    }

    pub fn record_unnamed_blobs(&self, what: &str, ledger: &mut Ledger) {
        if self.unnamed_blobs > 0 {
            ledger.skipped(format!("{} in {what} that no manifest names", count(self.unnamed_blobs, "blob")));
        }
    }
}
