//! What the caller asks about, and how it is read.

use super::clear_signed::{self, OwnSignatures};
use super::folder::{self, Folder};
use super::list::List;
use super::name::{Name, Sought};
use super::terms::Scope;
use crate::formats::checksums::names;
use crate::gather::Gatherer;
use crate::gather::signatures::{Checking, Found};
use crate::source::{ReadError, Root, SafePath};
use crate::trust::{Attempt, Message};
use crate::util::digest::{Algorithm, Digest, Digests, Hasher};
use crate::util::limits;

pub struct Download<'a> {
    /// As a report shows it.
    pub path: String,
    pub content: Content<'a>,
    pub scope: &'a Scope,
    /// The name under which the caller says that it was published.
    pub published: Option<&'a str>,
    /// Whether the caller named a folder above it, and not the file.
    pub is_in_named_folder: bool,
    /// What it is, if it needs no cover.
    pub exempt_as: Option<&'static str>,
}

pub enum Content<'a> {
    /// `name` is its name in `folder`. It is read from `root` and `file`, which differ from those for a link.
    File {
        folder: &'a Folder<'a>,
        name: &'a str,
        root: &'a Root,
        file: SafePath,
    },
    Digest(&'a Digest),
}

pub struct Hashed {
    pub digests: Digests,
    pub bytes: Option<u64>,
    /// Those of the signatures that were checked as it went by.
    pub attempts: Vec<Attempt>,
    /// There are none unless it is clear-signed.
    pub own: OwnSignatures,
}

impl<'a> Download<'a> {
    pub fn of_file(folder: &'a Folder<'a>, name: &'a str, root: &'a Root, file: SafePath, scope: &'a Scope) -> Self {
        Self {
            path: folder.shown(name),
            content: Content::File { folder, name, root, file },
            scope,
            published: None,
            is_in_named_folder: false,
            exempt_as: None,
        }
    }

    pub fn of_digest(digest: &'a Digest, scope: &'a Scope) -> Self {
        Self {
            path: format!("{}:{digest}", digest.algorithm().prefix()),
            content: Content::Digest(digest),
            scope,
            published: None,
            is_in_named_folder: false,
            exempt_as: None,
        }
    }

    /// Its folder, and its name there.
    pub fn place(&self) -> Option<(&'a Folder<'a>, &'a str)> {
        match self.content {
            Content::File { folder, name, .. } => Some((folder, name)),
            Content::Digest(_) => None,
        }
    }

    /// The only name that counts. A bare digest has none.
    pub fn name(&self) -> Option<&'a str> {
        self.published.or(self.place().map(|(_, name)| name))
    }

    /// The names by which its signatures and its own lists are found: the one on disk, and the published one.
    pub fn names_in_folder(&self) -> Vec<&'a str> {
        let published = self.published.and_then(|path| path.rsplit(['/', '\\']).next());
        let mut names: Vec<_> = self.place().map(|(_, name)| name).into_iter().chain(published).collect();
        names.dedup();
        names
    }

    /// How it is looked for in a list, which lies in `above`.
    pub fn sought_in(&self, list: &List, above: Option<&'a Folder<'a>>) -> Option<Sought<'a>> {
        let (place, published) = (self.place(), self.published);
        // The lone digest in `FILE.sha256` has no published name to be held against, and is about the file of that name.
        let on_disk =
            place.map(|(_, name)| name).filter(|name| list.is_nameless && names::subject_of(&list.name) == Some(name));
        let name = on_disk.or(self.name())?;
        let is_published_path = published == Some(name) && name.contains(['/', '\\']);
        let below = place.zip(above).and_then(|((folder, _), above)| folder.path_from(above));
        let path = match &below {
            Some(below) if !is_published_path => Name::of(&format!("{below}/{name}")),
            _ => Name::of(name),
        };
        let around = place.zip(above).filter(|_| below.is_some());
        let is_another_file = move |listed: &str| {
            let Some(((folder, name), above)) = around else { return false };
            // The caller has said that this very line is about the file, which may be a copy of the listed one.
            let is_published = published.is_some_and(|published| Name::of(published) == Name::of(listed));
            !is_published && above.has_file_other_than(listed, &folder.path.join(name))
        };
        // Indexes that were copied into one folder with their files have lost their places too.
        let is_beside = below.as_deref() == Some("") && above.is_some_and(|above| !above.is_under_dists());
        let is_apart = list.index.is_some() && (list.is_apart || (is_beside && !list.name.contains('/')));
        let apart = is_apart.then(|| match place {
            Some((folder, _)) if !is_published_path => Name::of(&folder.path.join(name).to_string_lossy()),
            _ => Name::of(name),
        });
        Some(Sought {
            apart,
            name: path,
            is_whole: below.is_some() || is_published_path,
            is_another_file: Box::new(is_another_file),
        })
    }

    /// Streams the file once, for these algorithms and for all its signatures.
    pub fn read(
        &self,
        algorithms: &[Algorithm],
        signatures: &[&Found<'_>],
        gatherer: &Gatherer<'_>,
    ) -> Result<Hashed, ReadError> {
        let context = folder::context(gatherer);
        let (root, file) = match &self.content {
            Content::File { root, file, .. } => (root, file),
            Content::Digest(digest) => {
                let digests = vec![Digest::clone(digest)];
                let attempts =
                    Checking::start(signatures).finish(Message { digests: &digests, has_bytes: false }, &context);
                return Ok(Hashed { digests: digests.into(), bytes: None, attempts, own: OwnSignatures::default() });
            }
        };
        let hasher = || {
            let wanted = algorithms.iter().copied().chain(Checking::start(signatures).algorithms());
            let of_gh = self.place().into_iter().flat_map(|(folder, _)| folder.names.algorithms_of_gh());
            Hasher::new([Algorithm::Sha256].into_iter().chain(wanted).chain(of_gh))
        };
        gatherer.reader.one(root, file, hasher, |mut content| {
            let (mut checking, bytes) = (Checking::start(signatures), Some(content.size()));
            let (mut may_be_signed, mut signed) = (limits::SIGNED_BYTES.check(content.size()).is_ok(), Vec::new());
            while let Some(chunk) = content.next_chunk() {
                checking.update(chunk);
                may_be_signed &= !signed.is_empty() || clear_signed::is_start(chunk);
                if may_be_signed {
                    signed.extend(chunk);
                }
            }
            let digests = content.finish()?;
            let attempts = checking.finish(Message { digests: &digests, has_bytes: true }, &context);
            let own = (!signed.is_empty()).then(|| clear_signed::verify(&self.path, &signed, &context, gatherer));
            Ok(Hashed { digests, bytes, attempts, own: own.unwrap_or_default() })
        })
    }
}
