//! The signatures and lists that the caller named. They add to what is found beside each file.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use super::folder::{self, Folder, root_at};
use super::index;
use super::judged::Notes;
use super::list::List;
use super::tally::Tally;
use super::terms::Terms;
use crate::formats::checksums::indexes::Lists;
use crate::gather::Gatherer;
use crate::gather::image::signatures::Signatures;
use crate::gather::signatures::Found;
use crate::model::{Clean, Code, Finding, quote};
use crate::read::paths;
use crate::source::ReadError;
use crate::source::host::{self, LoadedFile};
use crate::trust::own_list::OwnList;
use crate::trust::{Attempt, SignatureError, Signer, Source};
use crate::util::limits;

pub struct Named<'p> {
    pub signatures: Vec<Found<'p>>,
    /// Those that can only be about an image, and whether the run has met one.
    pub of_images: Signatures<'p>,
    pub has_met_image: AtomicBool,
    /// Each with its own folder, in which its signatures lie. A list that comes through a pipe has none.
    pub lists: Vec<(List, Option<Folder<'p>>)>,
    /// The policy's own lists, for each scope.
    pub own_lists: Vec<Vec<List>>,
    /// Where their paths begin for a file that is named by itself.
    pub working_folder: Option<Folder<'p>>,
    /// The roots of the Debian repositories in whose pools the named files and folders lie.
    pub repositories: Vec<Folder<'p>>,
    /// Only under `--complete`, which needs someone to be trusted.
    pub tally: Option<Tally>,
    /// The real path of each file that a flag names, and what it is.
    paths: Vec<(PathBuf, &'static str)>,
}

impl<'p> Named<'p> {
    /// A file that cannot be used is an error, whatever else is found.
    pub fn load(terms: &Terms<'_>, gatherer: &'p Gatherer<'_>, notes: &mut Notes) -> Self {
        let Terms { signatures, checksums, .. } = *terms;
        let own_lists: Vec<Vec<_>> = terms
            .scopes
            .iter()
            .map(|scope| scope.trust.own_lists().filter_map(|(own, signer)| own_list(own, signer, gatherer)).collect())
            .collect();
        let working_folder = own_lists.iter().flatten().next().and_then(|_| root_at(Path::new("")).ok());
        let working_folder = working_folder.map(|root| Folder::of(root, Path::new(""), Vec::new()));
        let roles =
            signatures.iter().map(|path| (path, "signature")).chain(checksums.iter().map(|path| (path, "list")));
        let paths = roles.filter_map(|(path, role)| Some((host::real_path(path)?, role))).collect();
        let tally = (terms.complete && !gatherer.allow_unsigned).then(Tally::default);
        let (lists, repositories, of_images, has_met_image) = Default::default();
        let mut named = Self {
            signatures: Vec::new(),
            of_images,
            has_met_image,
            lists,
            own_lists,
            working_folder,
            repositories,
            tally,
            paths,
        };
        for (path, loaded) in signatures.iter().zip(gatherer.signatures) {
            let file = LoadedFile { name: Clean::typed_path(path).reopen(), bytes: loaded.bytes.clone() };
            notes.ledger.also_done(format!("--signature: {}", quote(&file.name)));
            let Some(file) = named.without_those_of_images(file, gatherer, notes) else { continue };
            let found = Found::named(&file, &gatherer.trust);
            if let Some(error @ (SignatureError::Damaged(_) | SignatureError::Limit(_))) = found.file.only_error() {
                let finding = Finding::new(error.code(), format!("the signature is refused: {error}"));
                notes.findings.push(finding.in_file(&found.path));
            }
            // A clear-signed list is a signature too, and people name it as one.
            let is_list =
                found.file.has_message() && file.bytes.is_ok_and(|bytes| named.add_list(path, bytes, gatherer, notes));
            if !is_list {
                named.signatures.push(found);
            }
        }
        for path in checksums {
            let name = Clean::typed_path(path).reopen();
            match read_list(path).map(|bytes| named.add_list(path, bytes, gatherer, notes)) {
                Ok(true) => notes.ledger.also_done(format!("--checksums: {}", quote(&name))),
                Ok(false) => {
                    let finding = Finding::new(Code::ChecksumListEmpty, format!("{} holds no checksum", quote(&name)));
                    notes.findings.push(finding.in_file(name).unwaivable());
                }
                Err(error) => notes.findings.push(paths::ENTRY.refuse(&name, &error).unwaivable()),
            }
        }
        named
    }

    pub fn with_repositories<'t>(
        mut self,
        typed: impl Iterator<Item = &'t Path>,
        gatherer: &'p Gatherer<'_>,
        notes: &mut Notes,
    ) -> Self {
        let folders: BTreeSet<_> =
            typed.filter_map(|path| if path.is_dir() { Some(path) } else { path.parent() }).collect();
        let mut seen = BTreeSet::new();
        for path in folders.into_iter().filter_map(above_pool) {
            if let Some(root) = root_at(&path).ok().filter(|root| root.has("dists"))
                && seen.insert(host::real_path(&Path::new(".").join(&path)))
            {
                self.repositories.push(Folder::of(root, &path, Vec::new()).with_indexes(gatherer, notes));
            }
        }
        self
    }

    /// What a file among the downloads is, if a flag names it. It then needs no chain, but is not thereby trusted.
    pub fn role_of(&self, path: &Path) -> Option<&'static str> {
        let of_its_name = self.paths.iter().filter(|(named, _)| named.file_name() == path.file_name());
        of_its_name.into_iter().find(|(named, _)| host::real_path(path).as_ref() == Some(named)).map(|(_, role)| *role)
    }

    /// What is left of a file once cosign's signatures of images are taken out of it.
    fn without_those_of_images(
        &mut self,
        file: LoadedFile,
        gatherer: &'p Gatherer<'_>,
        notes: &mut Notes,
    ) -> Option<LoadedFile> {
        let Ok(bytes) = &file.bytes else { return Some(file) };
        match self.of_images.take_downloaded(&file.name, bytes, &gatherer.trust) {
            Ok(None) => Some(file),
            Ok(Some(rest)) => (!rest.is_empty()).then_some(LoadedFile { bytes: Ok(rest), ..file }),
            Err(finding) => {
                notes.findings.push(finding.unwaivable());
                None
            }
        }
    }

    /// Whether the bytes are a list.
    fn add_list(&mut self, path: &Path, bytes: Vec<u8>, gatherer: &'p Gatherer<'_>, notes: &mut Notes) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let Some(list) = List::parse_named(&name, Clean::typed_path(path).reopen(), bytes) else { return false };
        notes.findings.extend(list.index.iter().filter_map(|index| index.fault.clone()).map(Finding::unwaivable));
        let parent = path.parent().unwrap_or(Path::new(""));
        let folder = Folder::at(parent, gatherer, notes);
        if let Err(error) = &folder {
            notes.ledger.skipped(format!("the signatures beside {}, whose folder {error}", quote(&list.path)));
        }
        self.lists.push((list, folder.ok()));
        true
    }
}

/// The index of a pool may be larger than other lists.
fn read_list(path: &Path) -> Result<Vec<u8>, ReadError> {
    let bytes = host::read_within(path, limits::INDEX_BYTES)?;
    if index::sort_of(&bytes).is_none_or(|sort| sort.lists != Lists::Pool) {
        limits::SIGNED_BYTES.check(bytes.len())?;
    }
    Ok(bytes)
}

/// The folder that holds the `pool/` in which this one lies. It stays as relative as what was typed.
fn above_pool(folder: &Path) -> Option<PathBuf> {
    let is_pool = |path: &Path| path.file_name().is_some_and(|name| name == "pool");
    if let Some(pool) = folder.ancestors().find(|path| is_pool(path)) {
        return pool.parent().map(Path::to_owned);
    }
    let levels = host::real_path(&Path::new(".").join(folder))?.ancestors().position(is_pool)?;
    Some(folder.join("../".repeat(levels + 1)))
}

fn own_list(own: &OwnList, signer: Signer, gatherer: &Gatherer<'_>) -> Option<List> {
    let name = own.path.rsplit(['/', '\\']).next().unwrap_or_default();
    let (path, context) = (own.path.clone(), folder::context(gatherer));
    let mut list = List::parse_named(name, path.clone(), own.bytes.clone())?;
    // It is the end of every chain, so no other list may speak of it.
    list.bytes = Vec::new();
    list.attempts = vec![Attempt { path, source: Source::Target, context, claim: None, result: Ok(signer) }].into();
    Some(list)
}
