//! What lies in a download's folder and may speak of it. Files are chosen by their names, so a large folder costs no
//! more than its listing.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use super::index::last_part;
use super::judged::Notes;
use super::list::List;
use super::shelf::Shelf;
use crate::formats::bundle::Bundle;
use crate::formats::bundle::manifest::MANIFEST_NAME;
use crate::formats::checksums::indexes::{self, Lists};
use crate::formats::checksums::{self, Line, names};
use crate::formats::{Format, Signed};
use crate::gather::signatures::{self, Attestations, FileNames, Found, MOST_COMPANIONS_OF_OTHERS};
use crate::gather::{Gatherer, further_signatures, trust};
use crate::model::{Clean, Code, Finding, quote};
use crate::read::{Loader, ScanMode, paths};
use crate::source::{Kind, Member, ReadError, Root, SafePath, Target, host};
use crate::trust::{Attempt, Context, SignatureError, Source};
use crate::util::digest::{Digest, Hasher};
use crate::util::limits;

pub struct Folder<'p> {
    pub root: Root,
    /// As the caller typed it.
    pub path: PathBuf,
    pub members: Vec<Member>,
    pub names: FileNames,
    /// These two may be about any file here.
    pub lists: Vec<List>,
    pub attestations: Vec<Found<'p>>,
    /// Its indexes. At the root of a Debian repository, those of the pool are among them.
    pub shelf: Shelf,
    /// The folders under its `dists/` that have a `Release` file.
    pub suites: Vec<Folder<'p>>,
    /// Some of the files that were opened as lists, whether or not they are any.
    pub named_like_lists: Vec<String>,
    /// Whether its `evidence-bundle.json` is a manifest.
    pub has_manifest: bool,
}

pub fn context(gatherer: &Gatherer<'_>) -> Context {
    Context { expected_commit: gatherer.expect.commit.clone(), ..Context::default() }
}

pub fn root_at(folder: &Path) -> Result<Root, ReadError> {
    Ok(Target::folder(if folder.as_os_str().is_empty() { Path::new(".") } else { folder })?.root)
}

impl<'p> Folder<'p> {
    pub fn at(path: &Path, gatherer: &'p Gatherer<'_>, notes: &mut Notes) -> Result<Self, ReadError> {
        Self::open(root_at(path)?, path, gatherer, notes)
    }

    /// With nothing read in it.
    pub fn of(root: Root, path: &Path, members: Vec<Member>) -> Self {
        let path = path.components().filter(|part| *part != Component::CurDir).collect();
        let names = FileNames::of(&members);
        Self {
            root,
            path,
            members,
            names,
            lists: Vec::new(),
            attestations: Vec::new(),
            shelf: Shelf::default(),
            suites: Vec::new(),
            named_like_lists: Vec::new(),
            has_manifest: false,
        }
    }

    pub fn open(root: Root, path: &Path, gatherer: &'p Gatherer<'_>, notes: &mut Notes) -> Result<Self, ReadError> {
        let members = root.list(&SafePath::root())?;
        let mut folder = Self::of(root, path, members);
        let Attestations { of_any_file, of_one_file, has_too_many } = folder.names.attestations();
        let mut attestations = folder.read_signatures(&of_any_file, gatherer);
        // One that is past a limit fails its own file, and no other.
        let mut further = folder.read_signatures(&of_one_file, gatherer);
        further.retain(|found| !matches!(found.file.only_error(), Some(SignatureError::Limit(_))));
        if has_too_many || further.len() < of_one_file.len() {
            notes.ledger.skipped("what attestations that are named for one file say of the others");
        }
        attestations.append(&mut further);
        folder.attestations = attestations;
        Ok(folder)
    }

    pub fn shown(&self, name: &str) -> String {
        Clean::typed_path(&self.path.join(name)).reopen()
    }

    /// The path from a folder down to this one, if that lies above it or is the same, however the two were typed.
    pub fn path_from(&self, above: &Folder<'_>) -> Option<String> {
        let plain = |below: &Path| {
            let leads_down = below.components().all(|part| matches!(part, Component::Normal(_)));
            leads_down.then(|| below.to_string_lossy().into_owned())
        };
        if let Some(below) = self.path.strip_prefix(&above.path).ok().and_then(plain) {
            return Some(below);
        }
        // As much as possible stays as it was typed, or a link `2.0` to `1.0` would choose the line that counts.
        let real = |folder: &Path| host::real_path(&Path::new(".").join(folder));
        let (top, typed) = (real(&above.path)?, Vec::from_iter(self.path.ancestors()));
        typed
            .into_iter()
            .rev()
            .find_map(|start| plain(&real(start)?.strip_prefix(&top).ok()?.join(self.path.strip_prefix(start).ok()?)))
    }

    /// Whether a path from here leads to a file.
    pub fn has_file(&self, path: &str) -> bool {
        SafePath::found(path).is_ok_and(|path| self.root.kind(&path) == Ok(Kind::File))
    }

    /// `own` may be a link to the listed file, which is then no other.
    pub fn has_file_other_than(&self, listed: &str, own: &Path) -> bool {
        let listed = listed.replace('\\', "/");
        self.has_file(&listed) && host::real_path(&self.path.join(&listed)) != host::real_path(own)
    }

    pub fn read_signatures<N: AsRef<str>>(&self, names: &[N], gatherer: &'p Gatherer<'_>) -> Vec<Found<'p>> {
        let mut loader = Loader::new(&self.root, &gatherer.reader, ScanMode::Off);
        signatures::read(names, &mut loader, &gatherer.trust, |name| self.shown(name))
    }

    /// The signatures that are named for a file, apart from the attestations that have been read for all files.
    pub fn signatures_of(&self, name: &str, gatherer: &'p Gatherer<'_>) -> Vec<Found<'p>> {
        let read = |mut wanted: Vec<&str>| {
            wanted.retain(|name| !self.attestations.iter().any(|found| found.path == self.shown(name)));
            self.read_signatures(&wanted, gatherer)
        };
        let of_companions = read(self.names.signatures_of_companions(name)).into_iter();
        let mut own = self.names.signatures_of(name);
        // `InRelease` is a `Release` file with its signature.
        if name == "Release" && own.is_empty() && self.names.has("InRelease") {
            own.push("InRelease");
        }
        let mut found = read(own);
        found.extend(of_companions.filter(|found| found.file.has_statement()));
        found
    }

    /// Reads the lists that may be about any file here.
    pub fn with_lists(mut self, gatherer: &'p Gatherer<'_>, notes: &mut Notes) -> Self {
        self = self.with_indexes(gatherer, notes);
        let candidates = self
            .names
            .all()
            .filter(|name| !self.shelf.has(name))
            .filter(|name| names::may_be_list(name) && !name.starts_with("._") && !name.ends_with(".jsonl"));
        let (companions, mut wanted): (Vec<_>, Vec<_>) = candidates.partition(|name| is_companion(name));
        if companions.len() <= MOST_COMPANIONS_OF_OTHERS {
            wanted.extend(companions);
        } else {
            notes.ledger.skipped("what checksum files that are named for one file say of the others");
        }
        let mut lists = self.read_lists(&wanted, gatherer).unwrap_or_else(|finding| {
            notes.findings.push(*finding);
            Vec::new()
        });
        self.named_like_lists = wanted.into_iter().take(MOST_COMPANIONS_OF_OTHERS).map(str::to_owned).collect();
        if self.names.has(MANIFEST_NAME) {
            let manifest = self.read_manifest(gatherer);
            self.has_manifest = manifest.as_ref().is_some_and(|(_, is_whole)| *is_whole);
            notes.ledger.skipped(format!(
                "the reports in {}, which `evidence verify` judges",
                quote(&self.shown(MANIFEST_NAME))
            ));
            lists.extend(manifest.map(|(list, _)| list));
        }
        self.lists = lists;
        self
    }

    pub fn has_lists(&self) -> bool {
        !self.lists.is_empty() || !self.shelf.lists.is_empty()
    }

    pub fn is_under_dists(&self) -> bool {
        self.path.iter().rev().skip(1).any(|part| part == "dists")
    }

    /// Reads the indexes that lie here, and those under `dists/`.
    pub fn with_indexes(mut self, gatherer: &'p Gatherer<'_>, notes: &mut Notes) -> Self {
        if let Err(finding) = self.read_indexes(gatherer, notes) {
            notes.findings.push(*finding);
        }
        self
    }

    fn read_indexes(&mut self, gatherer: &'p Gatherer<'_>, notes: &mut Notes) -> Result<(), Box<Finding>> {
        let lists_of = |path: &str| indexes::named(last_part(path)).map(|sort| sort.lists);
        let in_dists = self.paths_in_dists()?;
        let releases = in_dists.iter().filter(|path| lists_of(path) == Some(Lists::Indexes));
        let suites: BTreeSet<_> = releases.filter_map(|path| Some(SafePath::found(path).ok()?.parent())).collect();
        for suite in suites {
            let path = self.path.join(suite.as_str());
            let folder = Self::open(self.root.enter(&suite), &path, gatherer, notes);
            let mut folder = folder.map_err(|error| paths::ENTRY.refuse(&self.shown(suite.as_str()), &error))?;
            let names: Vec<_> = folder.names.all().filter(|name| lists_of(name) == Some(Lists::Indexes)).collect();
            folder.shelf = Shelf::read(&folder.root, &names, |name| folder.shown(name), gatherer)?;
            if folder.has_lists() {
                self.suites.push(folder);
                limits::LISTS
                    .check(self.suites.len())
                    .map_err(|limit| Finding::past(limit, &quote(&self.shown("dists"))))?;
            }
        }
        // The indexes of a pool are read at the root of their repository, where their paths begin.
        let is_under_dists = self.is_under_dists();
        let is_wanted = |name: &&str| lists_of(name).is_some_and(|lists| lists != Lists::Pool || !is_under_dists);
        let mut names: Vec<_> = self.names.all().filter(is_wanted).filter(|name| !name.starts_with("._")).collect();
        names.extend(in_dists.iter().map(String::as_str).filter(|path| lists_of(path) == Some(Lists::Pool)));
        self.shelf = Shelf::read(&self.root, &names, |name| self.shown(name), gatherer)?;
        Ok(())
    }

    /// The paths of the files under `dists/`, if this is the root of a repository.
    fn paths_in_dists(&self) -> Result<Vec<String>, Box<Finding>> {
        let dists = SafePath::fixed("dists");
        if self.root.kind(&dists) != Ok(Kind::Folder) {
            return Ok(Vec::new());
        }
        let found = self.root.enter(&dists).walk_except(&["by-hash"]);
        let found = found.map_err(|error| paths::ENTRY.refuse(&self.shown("dists"), &error))?;
        Ok(found.iter().filter(|entry| entry.kind == Kind::File).map(|entry| format!("dists/{}", entry.path)).collect())
    }

    /// The lists that are named for a file, if they have not been read with the others.
    pub fn lists_of(&self, name: &str, gatherer: &Gatherer<'_>) -> Result<Vec<List>, Box<Finding>> {
        let companions = self.names.companions_of(name).into_iter().map(|(companion, _)| companion);
        let is_wanted =
            |list: &&str| names::subject_of(list) == Some(name) && self.lists.iter().all(|known| known.name != *list);
        self.read_lists(&companions.filter(is_wanted).collect::<Vec<_>>(), gatherer)
    }

    /// A list that cannot be read might name the file with another digest, so that is an error. A link is no list.
    fn read_lists(&self, names: &[&str], gatherer: &Gatherer<'_>) -> Result<Vec<List>, Box<Finding>> {
        let folder = || format!("the folder {}", quote(&self.shown(".")));
        limits::LISTS.check(names.len()).map_err(|limit| {
            Finding::past(limit, &folder()).help("Move the download and its list to a folder of their own.")
        })?;
        let (mut lists, mut total_bytes) = (Vec::new(), 0);
        for name in names {
            let bytes = match self.read_if_list(name, gatherer) {
                Ok(Some(bytes)) => bytes,
                Ok(None) | Err(ReadError::Symlink | ReadError::NotFile(_)) => continue,
                Err(error) => return Err(paths::ENTRY.refuse(&self.shown(name), &error).into()),
            };
            total_bytes += bytes.len();
            limits::SIGNED_BYTES.check(total_bytes).map_err(|limit| Finding::past(limit, &folder()))?;
            lists.extend(List::parse(name, self.shown(name), bytes));
        }
        Ok(lists)
    }

    /// A large download may have such a name too, so only its start is read unless that has a checksum.
    fn read_if_list(&self, name: &str, gatherer: &Gatherer<'_>) -> Result<Option<Vec<u8>>, ReadError> {
        let Ok(path) = SafePath::found(name) else { return Ok(None) };
        gatherer.reader.one(&self.root, &path, Hasher::default, |mut content| {
            let mut bytes = content.next_chunk().unwrap_or_default().to_vec();
            if content.size() > bytes.len() as u64 && !checksums::has_checksum(&bytes) {
                return Ok(None);
            }
            limits::SIGNED_BYTES.check(content.size())?;
            bytes.extend(content.whole(|_| {})?);
            Ok(Some(bytes))
        })
    }

    /// An evidence bundle serves as a signed list. The second value is whether its manifest has the shape of one.
    fn read_manifest(&self, gatherer: &Gatherer<'_>) -> Option<(List, bool)> {
        let mut loader = Loader::new(&self.root, &gatherer.reader, ScanMode::Off);
        let loaded = Bundle.load(&mut loader, &SafePath::fixed(MANIFEST_NAME), gatherer.format_options())?;
        let is_whole = loader.take_findings().iter().all(|finding| finding.code != Code::BundleSchemaInvalid);
        let inventory = loaded.inventory();
        let mut lines = Vec::new();
        for file in &inventory.files {
            let number = file.origin.place("sha256").line.unwrap_or(1);
            let line =
                |digest: &Digest| Line { digest: digest.clone(), path: Some(file.path.to_string()), is_guessed: false };
            lines.extend(file.digests.iter().map(|digest| (number, line(digest))));
        }
        let mut attempts = Vec::new();
        if let Signed::Yes(item) = &inventory.signed {
            let further = further_signatures::load(&inventory, &mut loader, ScanMode::Off, gatherer);
            let commit = inventory.release.commit.clone();
            attempts = trust::attempts_of_item(item, &further.found, commit, &gatherer.trust, &mut Default::default());
        }
        for attempt in &mut attempts {
            (attempt.path, attempt.source) = (self.shown(&attempt.path), Source::Beside);
            attempt.context.expected_commit.clone_from(&gatherer.expect.commit);
        }
        let mut list = List::new(MANIFEST_NAME, self.shown(MANIFEST_NAME), Vec::new(), lines);
        list.attempts = attempts.into();
        Some((list, is_whole))
    }
}

/// Whether a name is like `app.zip.sha256` or `app.zip.sha256.sig`.
fn is_companion(name: &str) -> bool {
    let without_signature = name.match_indices('.').filter_map(|(at, _)| name.get(..at));
    std::iter::once(name).chain(without_signature).any(|list| names::subject_of(list).is_some())
}

/// The signatures of a list: its own, those beside it, and those that the caller named.
pub fn attempts_of<'a>(
    list: &'a List,
    folder: Option<&Folder<'_>>,
    named: &[Found<'_>],
    gatherer: &Gatherer<'_>,
) -> &'a [Attempt] {
    list.attempts.get_or_init(|| {
        let (context, mut beside) = (context(gatherer), Vec::new());
        if let Some(folder) = folder {
            beside = folder.signatures_of(&list.name, gatherer);
            beside.extend(folder.read_signatures(&folder.names.saved_by_gh_for(&list.bytes), gatherer));
        }
        let shared = folder.into_iter().flat_map(|folder| &folder.attestations);
        let all: Vec<_> = named.iter().chain(&beside).chain(shared).collect();
        let mut attempts =
            signatures::verify_inline(&list.path, &list.bytes, &gatherer.trust, Source::Beside, &context);
        attempts.extend(signatures::verify(&all, &list.bytes, &context));
        attempts
    })
}
