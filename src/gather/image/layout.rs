//! Follows the digests of an OCI layout from `index.json`, and tells its images from what is attached to them.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use indexmap::IndexMap;

use super::blobs::Blobs;
use super::contents::{Contents, Image, MOST_FINDINGS, tag_of};
use super::parse::{self, Checked, Descriptor, Manifest};
use crate::model::{Code, Finding, identifier, quote};
use crate::util::digest::Digest;
use crate::util::limits;
use crate::util::memory::Total;

const NAMES: [&str; 2] = ["org.opencontainers.image.ref.name", "io.containerd.image.name"];

/// Fills in `contents`, whose blobs have been read. `top` is what `index.json` lists.
pub fn follow(top: &[Descriptor], contents: &mut Contents) -> Checked<()> {
    let blobs = &contents.blobs;
    let mut graph = Graph {
        blobs,
        manifests: BTreeMap::new(),
        platforms: BTreeMap::new(),
        named: BTreeSet::new(),
        steps: Total::within(limits::IMAGE_STEPS),
    };
    graph.load(top.iter().map(|descriptor| &descriptor.digest).collect());
    // cosign 3 saves its signatures without listing them. An image that lies there in the same way is still an image.
    let is_manifest = |digest: &&Digest| !graph.named.contains(*digest) && manifest_at(digest, blobs).is_ok();
    let unlisted: Vec<_> = blobs.digests().filter(is_manifest).collect();
    graph.load(unlisted);

    let mut images: IndexMap<&Digest, Image> = IndexMap::new();
    for descriptor in top {
        let image = images.entry(&descriptor.digest).or_insert_with(|| Image::of(descriptor.digest.clone()));
        image.is_listed = true;
        image.names.extend(NAMES.iter().filter_map(|key| descriptor.annotations.get(*key)).cloned());
        if graph.manifest(&descriptor.digest).is_some() {
            contents.findings.extend(graph.check_manifest(descriptor).err().map(|finding| *finding));
        }
    }
    for (digest, manifest) in graph.manifests.iter().filter(|(digest, _)| blobs.has(digest)) {
        images.entry(digest).or_insert_with(|| Image::of(digest.clone()));
        if let Ok(Manifest::Index(children)) = manifest {
            for child in children {
                contents.parents.entry(child.digest.clone()).or_default().push(digest.clone());
            }
        }
    }
    let mut names_of_attachments = BTreeSet::new();
    for (digest, mut image) in images {
        // oras lists the platforms of an index beside it, without names.
        image.is_part = image.names.is_empty() && contents.parents.contains_key(digest);
        if graph.describe(&mut image)? {
            limits::IMAGES.check(contents.images.len() + 1).map_err(|limit| Finding::past(limit, "the layout"))?;
            contents.images.push(image);
        } else {
            contents.attachments.insert(digest.clone());
            names_of_attachments.extend(image.names);
            // What is wrong with a part is said of the index above it.
            contents.findings.extend(image.findings.into_iter().filter(|_| !image.is_part));
        }
    }
    // An attachment needs no signer, so it must not be what a tool fetches under an image's name.
    let tags: BTreeSet<_> = names_of_attachments.iter().map(|name| tag_of(name)).collect();
    if let Some(name) = contents.images.iter().flat_map(|image| &image.names).find(|name| tags.contains(tag_of(name))) {
        let message = format!("an image shares the tag {} with something that is no image", quote(tag_of(name)));
        contents.findings.push(Finding::new(Code::ContainerAmbiguous, message).in_file("index.json"));
    }
    for digest in blobs.digests().filter(|digest| !graph.named.contains(*digest)) {
        contents.unnamed_blobs += 1;
        contents.findings.extend(blobs.intact(digest).err().map(|finding| *finding));
    }
    contents.manifests =
        graph.manifests.into_iter().filter_map(|(digest, manifest)| Some((digest, manifest.ok()?))).collect();
    Ok(())
}

fn manifest_at(digest: &Digest, blobs: &Blobs) -> Checked<Manifest> {
    parse::manifest(&parse::blob_path(digest), blobs.json(digest, limits::IMAGE_MANIFEST_BYTES)?)
}

struct Graph<'a> {
    blobs: &'a Blobs,
    manifests: BTreeMap<Digest, Checked<Manifest>>,
    /// By the digest of a configuration.
    platforms: BTreeMap<Digest, Checked<Option<String>>>,
    named: BTreeSet<Digest>,
    /// Many indexes may name the same large one, so the size of the layout does not bound the work.
    steps: Total,
}

impl Graph<'_> {
    /// Parses these manifests and all beneath them, each once.
    fn load(&mut self, digests: Vec<&Digest>) {
        let mut pending: Vec<_> = digests.into_iter().cloned().collect();
        while let Some(digest) = pending.pop() {
            if self.manifests.contains_key(&digest) {
                continue;
            }
            let manifest = manifest_at(&digest, self.blobs);
            match &manifest {
                Ok(Manifest::Index(children)) => pending.extend(children.iter().map(|child| child.digest.clone())),
                Ok(Manifest::Layers { config, layers, .. }) => {
                    self.named.extend(layers.iter().chain([&**config]).map(|blob| blob.digest.clone()));
                    if is_image_config(config) && self.blobs.check(config).is_ok() {
                        self.platforms.entry(config.digest.clone()).or_insert_with(|| {
                            let bytes = self.blobs.json(&config.digest, limits::IMAGE_MANIFEST_BYTES)?;
                            Ok(parse::config(&parse::blob_path(&config.digest), bytes)?.platform)
                        });
                    }
                }
                Err(_) => {}
            }
            self.named.insert(digest.clone());
            self.manifests.insert(digest, manifest);
        }
    }

    fn manifest(&self, digest: &Digest) -> Option<&Manifest> {
        self.manifests.get(digest)?.as_ref().ok()
    }

    fn check_manifest(&self, descriptor: &Descriptor) -> Checked<()> {
        self.blobs.check(descriptor)?;
        if self.manifest(&descriptor.digest).is_some_and(|manifest| !manifest.fits(&descriptor.media_type)) {
            let message = "it is listed as an index and is the manifest of an image, or the other way round";
            let path = parse::blob_path(&descriptor.digest);
            return Err(Finding::new(Code::ContainerAmbiguous, message).in_file(path).into());
        }
        Ok(())
    }

    /// Goes through all that a manifest leads to, and says whether that is an image. What cannot be read may be one.
    fn describe(&self, image: &mut Image) -> Checked<bool> {
        let past = |limit| Box::new(Finding::past(limit, "the layout"));
        let (own, mut blobs, mut is_image) = (image.digest.clone(), BTreeSet::new(), false);
        let mut pending = VecDeque::from([(&own, 0)]);
        image.size = self.blobs.get(&own).map(|blob| blob.size);
        while let Some((digest, depth)) = pending.pop_front() {
            if !image.manifests.insert(digest.clone()) {
                continue;
            }
            blobs.insert(digest);
            match self.manifests.get(digest) {
                Some(Ok(Manifest::Index(children))) => {
                    limits::IMAGE_DEPTH.check(depth + 1).and(self.steps.add(children.len())).map_err(past)?;
                    for child in children {
                        if !self.blobs.has(&child.digest) {
                            image.absent.insert(absent(child));
                            continue;
                        }
                        if self.manifest(&child.digest).is_some() {
                            add(self.check_manifest(child), image);
                        }
                        pending.push_back((&child.digest, depth + 1));
                    }
                }
                Some(Ok(Manifest::Layers { config, layers, has_subject })) => {
                    self.steps.add(layers.len() + 1).map_err(past)?;
                    let can_be_run = is_image_config(config);
                    let config = Some(&**config).filter(|config| !config.is_inline || self.blobs.has(&config.digest));
                    for blob in layers.iter().chain(config) {
                        blobs.insert(&blob.digest);
                        add(self.blobs.check(blob), image);
                    }
                    if self.is_image(layers, can_be_run, *has_subject) {
                        is_image = true;
                        let platform = config.and_then(|config| self.platforms.get(&config.digest));
                        match platform.cloned().unwrap_or(Ok(None)) {
                            Ok(platform) => _ = image.platforms.insert(digest.clone(), platform),
                            Err(finding) => add(Err(finding), image),
                        }
                    }
                }
                Some(Err(finding)) => {
                    is_image = true;
                    add(Err(finding.clone()), image);
                }
                None => {}
            }
        }
        if !is_image && !image.absent.is_empty() {
            is_image = true;
            let message = "none of the platforms that this index names is there";
            let finding = Finding::new(Code::EntryMissing, message).in_file(&image.path).help("Copy the image again.");
            image.findings.push(finding);
        }
        image.blobs = blobs.len();
        image.bytes = blobs.iter().filter_map(|digest| self.blobs.get(digest)).map(|blob| blob.size).sum();
        Ok(is_image)
    }

    /// No label can make an archive anything but an image. oras labels any file as a layer, so that label only counts
    /// with a configuration that can be run. What stands alone and is more than JSON needs a signer as an image does.
    fn is_image(&self, layers: &[Descriptor], can_be_run: bool, has_subject: bool) -> bool {
        let may_be_anything = has_subject && !can_be_run;
        let is_file_system = |layer: &Descriptor| {
            let is_labelled = [".image.layer.", ".image.rootfs."].iter().any(|word| layer.media_type.contains(word));
            let blob = self.blobs.get(&layer.digest);
            (is_labelled && !may_be_anything)
                || blob.is_some_and(|blob| blob.starts_like_archive || !(may_be_anything || blob.starts_like_json))
        };
        layers.iter().any(is_file_system) || (layers.is_empty() && !may_be_anything)
    }
}

fn is_image_config(config: &Descriptor) -> bool {
    ["application/vnd.oci.image.config.v1+json", "application/vnd.docker.container.image.v1+json"]
        .contains(&config.media_type.as_str())
}

/// A manifest may name the same broken blob many times.
fn add(result: Checked<()>, image: &mut Image) {
    let Err(finding) = result else { return };
    let of_its_code = || image.findings.iter().filter(|known| known.code == finding.code);
    if of_its_code().count() < MOST_FINDINGS && of_its_code().all(|known| known.place.path != finding.place.path) {
        image.findings.push(*finding);
    }
}

fn absent(child: &Descriptor) -> String {
    match child.platform.as_deref() {
        Some("unknown/unknown") => "attestations".into(),
        Some(platform) => identifier(platform),
        None => parse::shown(&child.digest),
    }
}
