//! The JSON documents of an image. What two tools could read differently is refused.

use std::collections::BTreeMap;

use crate::json::{Document, Node, Quoting};
use crate::model::{Code, Finding};
use crate::util::digest::{Algorithm, Digest};
use crate::util::{limits, text};

pub type Checked<T> = Result<T, Box<Finding>>;

/// What one document says of a blob.
pub struct Descriptor {
    pub media_type: String,
    pub digest: Digest,
    pub size: u64,
    /// Whether it holds the blob's bytes itself.
    pub is_inline: bool,
    pub platform: Option<String>,
    pub annotations: BTreeMap<String, String>,
}

pub enum Manifest {
    Index(Vec<Descriptor>),
    Layers { config: Box<Descriptor>, layers: Vec<Descriptor>, has_subject: bool },
}

pub struct Config {
    pub platform: Option<String>,
    /// The digests of the layers without their compression.
    pub diff_ids: Vec<Digest>,
}

/// One image in Docker's `manifest.json`.
pub struct Saved {
    pub config: String,
    pub layers: Vec<String>,
    pub names: Vec<String>,
}

/// Only the one spelling of a strong digest is taken, since it becomes a path.
pub fn digest(written: &str) -> Option<Digest> {
    let (name, hex) = written.split_once(':')?;
    let algorithm = [Algorithm::Sha256, Algorithm::Sha512].into_iter().find(|algorithm| algorithm.prefix() == name)?;
    Digest::parse(algorithm, hex).filter(|digest| digest.hex() == hex)
}

pub fn shown(digest: &Digest) -> String {
    format!("{}:{digest}", digest.algorithm().prefix())
}

pub fn blob_path(digest: &Digest) -> String {
    format!("blobs/{}/{digest}", digest.algorithm().prefix())
}

/// A configuration may hold secrets in its environment, so nothing is ever quoted.
pub fn document(path: &str, bytes: &[u8]) -> Checked<Document> {
    limits::IMAGE_MANIFEST_BYTES.check(bytes.len()).map_err(|limit| Finding::past(limit, "it").in_file(path))?;
    Document::parse(path, bytes.to_vec(), Quoting::Never, Code::ContainerInvalid)
}

/// The container tools are written in Go, which takes a key in any letter case, and `ſ` for `s`.
pub fn field<'a>(object: Node<'a>, key: &str) -> Checked<Node<'a>> {
    fn folded(key: &str) -> impl Iterator<Item = char> {
        key.chars().flat_map(char::to_lowercase).flat_map(char::to_uppercase)
    }
    match object.members().find(|(other, _)| *other != key && folded(other).eq(folded(key))) {
        Some((_, value)) => {
            let message = format!("the key `{key}` is written in another letter case, which only some tools read");
            Err(value.finding(Code::ContainerAmbiguous, message).into())
        }
        None => Ok(object.get(key)),
    }
}

fn expected(node: Node<'_>, what: &str) -> Box<Finding> {
    node.expected(Code::ContainerInvalid, what).into()
}

fn string(node: Node<'_>) -> Checked<String> {
    node.str().map(str::to_owned).ok_or_else(|| expected(node, "a string"))
}

/// Go writes an empty list as `null`.
fn list<T>(node: Node<'_>, read: impl Fn(Node<'_>) -> Checked<T>) -> Checked<Vec<T>> {
    if node.is_set() && !node.is_array() {
        return Err(expected(node, "a list"));
    }
    node.items().map(read).collect()
}

fn digest_at(node: Node<'_>) -> Checked<Digest> {
    node.str().and_then(digest).ok_or_else(|| expected(node, "sha256: or sha512: with its hex digits in lower case"))
}

fn platform(object: Node<'_>) -> Checked<Option<String>> {
    let (system, architecture) = (field(object, "os")?.str(), field(object, "architecture")?.str());
    let both = system.zip(architecture).filter(|(system, _)| !system.is_empty());
    Ok(both.map(|(system, architecture)| crate::model::identifier(&format!("{system}/{architecture}"))))
}

fn descriptor(object: Node<'_>) -> Checked<Descriptor> {
    let (digest, size, data) = (digest_at(field(object, "digest")?)?, field(object, "size")?, field(object, "data")?);
    let size = size.int().and_then(|size| u64::try_from(size).ok()).ok_or_else(|| expected(size, "a size"))?;
    let is_inline = data.is_set() && !data.is("");
    if is_inline {
        let bytes = data.str().and_then(|data| text::base64(data.as_bytes())).filter(|data| data.len() as u64 == size);
        if !bytes.is_some_and(|bytes| Digest::all_of(&bytes, [digest.algorithm()]).contains(&digest)) {
            return Err(data.finding(Code::HashMismatch, "a descriptor's `data` does not have its digest").into());
        }
    }
    let annotations = field(object, "annotations")?.members().map(|(key, value)| Ok((key.to_owned(), string(value)?)));
    Ok(Descriptor {
        media_type: field(object, "mediaType")?.str().unwrap_or_default().to_owned(),
        digest,
        size,
        is_inline,
        platform: platform(field(object, "platform")?)?,
        annotations: annotations.collect::<Checked<_>>()?,
    })
}

pub fn manifest(path: &str, bytes: &[u8]) -> Checked<Manifest> {
    let document = document(path, bytes)?;
    let root = document.root();
    let version = field(root, "schemaVersion")?;
    if version.int() != Some(2) {
        return Err(expected(version, "the `schemaVersion` 2"));
    }
    let (manifests, config, layers) = (field(root, "manifests")?, field(root, "config")?, field(root, "layers")?);
    let manifest = if manifests.exists() {
        Manifest::Index(list(manifests, descriptor)?)
    } else {
        let has_subject = field(root, "subject")?.is_set();
        Manifest::Layers { config: descriptor(config)?.into(), layers: list(layers, descriptor)?, has_subject }
    };
    let is_both = manifests.exists() && (config.exists() || layers.exists());
    if is_both || !manifest.fits(field(root, "mediaType")?.str().unwrap_or_default()) {
        let message = "it could be read as an index and as the manifest of an image";
        return Err(Finding::new(Code::ContainerAmbiguous, message).in_file(path).into());
    }
    Ok(manifest)
}

impl Manifest {
    /// Whether a tool that goes by this media type reads it as what it is.
    pub fn fits(&self, media_type: &str) -> bool {
        let says_index = media_type.contains(".index.") || media_type.contains(".manifest.list.");
        media_type.is_empty() || says_index == matches!(self, Self::Index(_))
    }
}

pub fn config(path: &str, bytes: &[u8]) -> Checked<Config> {
    let document = document(path, bytes)?;
    let diff_ids = field(field(document.root(), "rootfs")?, "diff_ids")?;
    Ok(Config { platform: platform(document.root())?, diff_ids: list(diff_ids, digest_at)? })
}

pub fn layout_version(path: &str, bytes: &[u8]) -> Checked<()> {
    let document = document(path, bytes)?;
    let version = field(document.root(), "imageLayoutVersion")?;
    if version.is("1.0.0") { Ok(()) } else { Err(expected(version, "the `imageLayoutVersion` 1.0.0")) }
}

pub fn saved(path: &str, bytes: &[u8]) -> Checked<Vec<Saved>> {
    list(document(path, bytes)?.root(), |image| {
        Ok(Saved {
            config: string(field(image, "Config")?)?,
            layers: list(field(image, "Layers")?, string)?,
            names: list(field(image, "RepoTags")?, string)?,
        })
    })
}
