//! Docker's `manifest.json`: by itself in an older archive, and beside `index.json` in a newer one.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::io::{self, BufRead, Read};

use super::blobs::{self, changed};
use super::contents::{Contents, Image, tag_of};
use super::parse::{self, Checked, Config, Manifest, Saved};
use crate::model::{Code, Finding, quote};
use crate::read::{Content, Reader, paths};
use crate::source::{ReadError, Root, SafePath, archive};
use crate::util::digest::{Algorithm, Digest, Hasher};
use crate::util::limits;
use crate::util::memory::Total;

pub const MANIFEST: &str = "manifest.json";

/// What Docker wrote for each layer before it had `manifest.json`, and no longer reads. skopeo makes `layer.tar` a link.
pub fn is_legacy_file(path: &str) -> bool {
    path.split_once('/').is_some_and(|(folder, name)| {
        Digest::parse(Algorithm::Sha256, folder).is_some() && ["VERSION", "json", "layer.tar"].contains(&name)
    })
}

/// Each configuration must have the digest in its name, and each layer the one that the configuration gives.
pub fn follow(saved: &[Saved], root: &Root, reader: &Reader, contents: &mut Contents) -> Checked<()> {
    let admit = |path: &String| paths::ENTRY.admit(path).map_err(|finding| Box::new(finding.in_file(MANIFEST)));
    let (mut config_paths, mut layer_paths) = (BTreeSet::new(), BTreeSet::new());
    for image in saved {
        config_paths.insert(admit(&image.config)?);
        layer_paths.extend(image.layers.iter().map(admit).collect::<Checked<Vec<_>>>()?);
    }
    let past = |limit| Finding::past(limit, "the archive");
    limits::IMAGE_BLOBS
        .check(config_paths.len() + layer_paths.len())
        .and(limits::IMAGES.check(saved.len()))
        .map_err(past)?;
    contents.parts.extend(config_paths.iter().chain(&layer_paths).map(SafePath::to_string));
    let kept = Total::within(limits::IMAGE_JSON_BYTES);
    let configs = read_each(&config_paths, root, reader, |path, mut content| {
        limits::IMAGE_MANIFEST_BYTES.check(content.size()).and(kept.add(content.size()))?;
        let bytes = content.whole(|_| {})?;
        Ok((Digest::sha256(&bytes), content.size(), parse::config(path.as_str(), &bytes)))
    });
    kept.check().map_err(past)?;
    let layers = read_each(&layer_paths, root, reader, |_, content| diff_id(content));
    // Docker 24 and earlier store a layer that comes twice as a link. It is not followed, since the bytes that it must
    // lead to are here, and whatever loads the archive holds them against the same digest.
    let stored: HashSet<_> = layers.values().flatten().filter_map(|(digest, _)| digest.as_ref().ok()).collect();
    let is_repeat = |path: &SafePath, expected: &Digest| {
        let is_link = matches!(layers.get(path), Some(Err(ReadError::Symlink)));
        is_link && is_legacy_file(path.as_str()) && stored.contains(expected)
    };

    for Saved { config, layers: listed, names } in saved {
        let path = admit(config)?;
        let mut image = Image {
            has_manifest: false,
            is_listed: true,
            path: path.to_string(),
            names: names.iter().cloned().collect(),
            blobs: listed.len() + 1,
            ..Image::of(digest_in_name(&path)?)
        };
        let check = |image: &mut Image| {
            let (found, size, config) = result_for(&path, &configs)?;
            if *found != image.digest {
                return Err(changed(path.as_str(), &image.digest, found).into());
            }
            let Config { platform, diff_ids } = config.as_ref().map_err(Box::clone)?;
            (image.size, image.bytes) = (Some(*size), *size);
            image.platforms.insert(image.digest.clone(), platform.clone());
            if diff_ids.len() != listed.len() {
                let (expected, found) = (diff_ids.len(), listed.len());
                let code = if found < expected { Code::EntryMissing } else { Code::ContainerInvalid };
                let message = format!("expected the {expected} layers of {}, found {found}", quote(path.as_str()));
                return Err(Finding::new(code, message).in_file(MANIFEST).into());
            }
            for (layer, expected) in listed.iter().zip(diff_ids) {
                let path = admit(layer)?;
                if is_repeat(&path, expected) {
                    continue;
                }
                match result_for(&path, &layers)? {
                    (Ok(found), size) if found == expected => image.bytes = image.bytes.saturating_add(*size),
                    (Ok(found), _) => return Err(changed(layer, expected, found).into()),
                    (Err(why), _) => {
                        let message = format!("{} has changed: it cannot be decompressed ({why})", quote(layer));
                        return Err(Finding::new(Code::HashMismatch, message).in_file(layer).into());
                    }
                }
            }
            Checked::Ok(())
        };
        let result = check(&mut image);
        image.findings.extend(result.err().map(|finding| *finding));
        contents.images.push(image);
    }
    Ok(())
}

type Results<'a, T> = HashMap<&'a SafePath, Result<T, ReadError>>;

fn read_each<'a, T: Send + Sync>(
    paths: &'a BTreeSet<SafePath>,
    root: &Root,
    reader: &Reader,
    read: impl Fn(&SafePath, Content<'_>) -> Result<T, ReadError> + Sync,
) -> Results<'a, T> {
    let paths = Vec::from_iter(paths);
    let read = |number: usize, content: Content<'_>| read(paths.get(number).ok_or(ReadError::Missing)?, content);
    let results = reader.each(root, &paths, |_| Hasher::default(), read);
    paths.into_iter().zip(results).collect()
}

fn result_for<'a, T>(path: &SafePath, results: &'a Results<'_, T>) -> Checked<&'a T> {
    let result = results.get(path).map_or(Err(&ReadError::Missing), Result::as_ref);
    result.map_err(|error| paths::ENTRY.refuse(path.as_str(), error).into())
}

/// The tools write `HEX.json`, `sha256:HEX` and `blobs/sha256/HEX`.
fn digest_in_name(path: &SafePath) -> Checked<Digest> {
    let hex = path.name().trim_start_matches("sha256:").trim_end_matches(".json");
    Digest::parse(Algorithm::Sha256, hex).ok_or_else(|| {
        let message = format!("expected a configuration that is named by its digest, found {}", quote(path.as_str()));
        Finding::new(Code::ContainerInvalid, message).in_file(MANIFEST).into()
    })
}

/// The digest of a layer without its compression, or why it has none, and its size as it is stored.
fn diff_id(mut content: Content<'_>) -> Result<(Result<Digest, String>, u64), ReadError> {
    let (size, mut hasher) = (content.size(), Hasher::new([Algorithm::Sha256]));
    let (limit, mut chunks) = (limits::expansion(size), Chunks { content: &mut content, chunk: Vec::new(), at: 0 });
    let copied = archive::uncompressed(&mut chunks).and_then(|plain| {
        let mut plain = io::BufReader::with_capacity(256 * 1024, plain.take(limit.max.saturating_add(1)));
        io::copy(&mut plain, &mut hasher)
    });
    content.finish()?;
    let digest = match copied {
        Ok(length) => limit.check(length).map(|()| hasher.finish().pop().ok_or("it has no digest".into()))?,
        Err(error) => Err(error.to_string()),
    };
    Ok((digest, size))
}

/// An error of the file ends this early, and is given when the content is finished.
struct Chunks<'a, 'c> {
    content: &'a mut Content<'c>,
    chunk: Vec<u8>,
    at: usize,
}

impl BufRead for Chunks<'_, '_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.at >= self.chunk.len() {
            self.at = 0;
            self.content.next_chunk().unwrap_or_default().clone_into(&mut self.chunk);
        }
        Ok(self.chunk.get(self.at..).unwrap_or_default())
    }

    fn consume(&mut self, amount: usize) {
        self.at += amount;
    }
}

impl Read for Chunks<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(buffer)?;
        self.consume(length);
        Ok(length)
    }
}

/// Docker's classic store loads what `manifest.json` says, and its containerd store what `index.json` says. Both must
/// lead to the same images, under the same names.
pub fn compare(saved: &[Saved], contents: &Contents) -> Checked<()> {
    let ambiguous = |why: String| {
        let message = format!("`index.json` and `{MANIFEST}` lead to different images: {why}");
        let help = "Do not load it: Docker's two stores would load different things. Have it saved again.";
        Err(Finding::new(Code::ContainerAmbiguous, message).in_file(MANIFEST).help(help).into())
    };
    // The images that each list of blobs is a platform of, and the images of each name and tag.
    let (mut by_blobs, mut by_name) = (HashMap::<_, BTreeSet<_>>::new(), BTreeMap::<_, BTreeSet<_>>::new());
    for (number, image) in contents.images.iter().enumerate().filter(|(_, image)| !image.is_part) {
        for manifest in image.manifests.iter().filter_map(|digest| contents.manifests.get(digest)) {
            if let Manifest::Layers { config, layers, .. } = manifest {
                let blobs: Vec<_> = [&**config].into_iter().chain(layers).map(|blob| blob.digest.clone()).collect();
                by_blobs.entry(blobs).or_default().insert(number);
            }
        }
        for name in image.names.iter().flat_map(|name| [short(name), tag_of(name)]) {
            by_name.entry(name).or_default().insert(number);
        }
    }
    let lists_any = contents.images.iter().any(|image| image.is_listed);
    let is_loaded = |number: &&usize| !lists_any || contents.images.get(**number).is_some_and(|image| image.is_listed);
    let (mut met, steps) = (BTreeSet::<usize>::new(), Total::within(limits::IMAGE_STEPS));
    for Saved { config, layers, names } in saved {
        let blobs: Option<Vec<_>> = [config].into_iter().chain(layers).map(|path| blobs::named_by(path)).collect();
        let Some(images) =
            blobs.and_then(|blobs| by_blobs.get(&blobs)).filter(|all| all.iter().any(|it| is_loaded(&it)))
        else {
            return ambiguous(format!("only the second has {} with these layers", quote(config)));
        };
        steps.add(images.len().saturating_mul(names.len() + 1)).map_err(|limit| Finding::past(limit, "the archive"))?;
        for name in names {
            if [short(name), tag_of(name)].iter().filter_map(|name| by_name.get(name)).any(|it| it.is_disjoint(images))
            {
                return ambiguous(format!("each gives the name {} to another", quote(name)));
            }
        }
        met.extend(images);
    }
    let mut listed = contents.images.iter().enumerate().filter(|(_, image)| image.is_listed && !image.is_part);
    match listed.find(|(number, _)| !met.contains(number)) {
        Some((_, image)) => ambiguous(format!("only the first has {}", quote(&image.label()))),
        None => Ok(()),
    }
}

/// `manifest.json` leaves out what Docker takes for granted.
fn short(name: &str) -> &str {
    let name = name.strip_prefix("docker.io/").unwrap_or(name);
    name.strip_prefix("library/").unwrap_or(name)
}
