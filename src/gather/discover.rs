//! Searches a folder and everything beneath it for evidence. No link is followed, and no bundle is entered.

use std::collections::HashSet;
use std::path::Path;

use super::detect::{self, Manifest, Probed};
use super::{Gatherer, neighbours, pins};
use crate::formats::{Leftover, Purpose, Rank};
use crate::model::Severity;
use crate::source::{Kind, Member, PathCount, ReadError, Root, SafePath, Scope, Target, archive};
use crate::util::limits::{self, Limit};

pub struct Discovered {
    /// From the root of the search.
    pub path: SafePath,
    pub item: Item,
}

pub enum Item {
    /// `file` is absent if the folder alone names the manifest, and `path` is then that folder.
    Manifest {
        folder: SafePath,
        file: Option<SafePath>,
        owns_folder: bool,
        is_first_in_folder: bool,
    },
    /// A file that has the name or the first bytes of an archive.
    Archive {
        is_pinned: bool,
    },
    Link,
    Leftover(Leftover),
    /// A folder or an archive whose name the path rule refuses. `path` is the folder around it.
    NeverOpened(String),
    Unsearchable(ReadError),
}

impl Discovered {
    /// What to verify, if this is a manifest. `searched` is what was searched, and `scope` how far an owner looks.
    pub fn target(&self, searched: &Target, scope: Scope) -> Option<Target> {
        let Item::Manifest { folder, file, is_first_in_folder, .. } = &self.item else { return None };
        // One manifest of a folder answers for what else lies there.
        let scope = if *is_first_in_folder { scope } else { Scope::Manifest };
        Some(Target { file: file.clone(), scope, ..searched.enter(folder) })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Search {
    /// Only files whose names suggest a manifest or an archive are considered.
    ByName,
    /// Every file that no list pins is looked into.
    ByContent,
}

/// What lies beneath a root, sorted by path.
pub fn beneath(root: &Root, search: Search, gatherer: &Gatherer<'_>) -> Vec<Discovered> {
    Searcher::new(root, search, gatherer).run()
}

/// The files that a manifest which was found lists, by their paths from its folder.
pub fn listed_by(folder: &Root, file: &SafePath, gatherer: &Gatherer<'_>) -> Vec<SafePath> {
    let manifest = detect::manifest(&Target::of_file(folder.clone(), file.clone()), gatherer);
    manifest.iter().flat_map(|manifest| pins::pinned_by(manifest, folder, gatherer)).collect()
}

/// What lies in a bundle's folder and beneath it, apart from the manifests of that folder and what they pin.
pub(super) fn within_bundle(root: &Root, pinned: &HashSet<&str>, gatherer: &Gatherer<'_>) -> Vec<Discovered> {
    let files = pinned.iter().filter_map(|path| SafePath::found(path).ok()).collect();
    let pinned = vec![Pinned { folder: SafePath::root(), files, count: PathCount::default() }];
    Searcher { pinned, is_within_bundle: true, ..Searcher::new(root, Search::ByContent, gatherer) }.run()
}

struct Searcher<'a> {
    root: &'a Root,
    search: Search,
    gatherer: &'a Gatherer<'a>,
    is_within_bundle: bool,
    /// For the folder that is being searched, and for those above it. A folder is searched before those beneath it.
    pinned: Vec<Pinned>,
    pending: Vec<SafePath>,
    found: Vec<Discovered>,
    folder_count: PathCount,
    found_count: PathCount,
}

/// The files that the manifests of one folder list, by their paths from the root of the search.
struct Pinned {
    folder: SafePath,
    files: HashSet<SafePath>,
    /// Of these files, and of those that the folders above pin.
    count: PathCount,
}

impl<'a> Searcher<'a> {
    fn new(root: &'a Root, search: Search, gatherer: &'a Gatherer<'a>) -> Self {
        let (pinned, pending) = (Vec::new(), vec![SafePath::root()]);
        Self {
            root,
            search,
            gatherer,
            is_within_bundle: false,
            pinned,
            pending,
            found: Vec::new(),
            folder_count: PathCount::default(),
            found_count: PathCount::default(),
        }
    }

    fn run(mut self) -> Vec<Discovered> {
        if let Err(error) = self.root.check_number_of_files() {
            return vec![Discovered { path: SafePath::root(), item: Item::Unsearchable(error) }];
        }
        let gatherer = self.gatherer.for_search();
        while let Some(folder) = self.pending.pop() {
            self.pinned.retain(|above| folder.is_beneath(&above.folder));
            if let Err(error) = self.search_folder(&folder, &gatherer) {
                self.found.push(Discovered { path: folder, item: Item::Unsearchable(error) });
            }
            if self.folder_count.check().and(self.found_count.check()).is_err() {
                break;
            }
        }
        self.found.sort_by(|a, b| a.path.cmp(&b.path));
        self.found
    }

    fn add(&mut self, path: SafePath, item: Item) -> Result<(), Limit> {
        self.found_count.add(path.as_str().len())?;
        self.found.push(Discovered { path, item });
        Ok(())
    }

    fn is_pinned(&self, folder: &SafePath, name: &str) -> bool {
        !self.pinned.is_empty() && SafePath::found(name).is_ok_and(|name| self.pins(&folder.join(&name)))
    }

    fn pins(&self, path: &SafePath) -> bool {
        self.pinned.iter().any(|pinned| pinned.files.contains(path))
    }

    fn search_folder(&mut self, folder: &SafePath, gatherer: &Gatherer<'_>) -> Result<(), ReadError> {
        limits::NESTING.check(folder.as_str().split('/').count())?;
        let here = self.root.enter(folder);
        let mut members = here.list(&SafePath::root())?;
        if self.is_within_bundle {
            members.retain(|member| !self.is_pinned(folder, &member.name));
        }
        // The manifests in a bundle's own folder have been verified with it.
        let is_verified = self.is_within_bundle && folder.is_root();

        let mut probed_files = detect::probe_files(&here, &members, detect::is_promising, Purpose::Search, gatherer);
        self.keep_only_standing_lists(folder, &mut probed_files, gatherer);
        let mut manifests = if is_verified { Vec::new() } else { best_without_aliases(&here, &members, &probed_files) };
        if self.search == Search::ByContent && !manifests.iter().any(Manifest::owns_folder) {
            self.note_pins(folder, &detect::manifests_of(&probed_files), gatherer)?;
            let is_unknown = |name: &str| !detect::is_promising(name) && !self.is_pinned(folder, name);
            let mut others = detect::probe_files(&here, &members, is_unknown, Purpose::Search, gatherer);
            self.keep_only_standing_lists(folder, &mut others, gatherer);
            if manifests.is_empty() && !is_verified {
                manifests = detect::best_of(&others);
                self.note_pins(folder, &manifests, gatherer)?;
            }
            probed_files.extend(others);
        }

        let owns_folder = manifests.iter().any(Manifest::owns_folder);
        for (number, manifest) in manifests.iter().enumerate() {
            let file = if owns_folder && manifests.len() == 1 { None } else { Some(manifest.path.clone()) };
            let path = file.as_ref().map_or_else(|| folder.clone(), |file| folder.join(file));
            self.add(
                path,
                Item::Manifest { folder: folder.clone(), file, owns_folder, is_first_in_folder: number == 0 },
            )?;
        }
        if !owns_folder && !is_verified {
            self.add_leftovers(folder, &probed_files, !manifests.is_empty())?;
        }
        if !owns_folder {
            self.add_others(folder, &members, &probed_files)?;
        }
        Ok(())
    }

    /// A list that is pinned, here or from a folder above, is only an entry. Any other manifest is verified all the same.
    fn keep_only_standing_lists(&self, folder: &SafePath, probed_files: &mut Vec<Probed>, gatherer: &Gatherer<'_>) {
        let is_list = |manifest: &&Manifest| manifest.format.rank() == Rank::List;
        let mut manifests = detect::manifests_of(probed_files);
        manifests.retain(|manifest| !self.is_pinned(folder, manifest.path.as_str()));
        let standing = pins::without_pinned_lists(&self.root.enter(folder), manifests, gatherer);
        let standing: HashSet<_> = standing.iter().map(|manifest| &manifest.path).collect();
        probed_files
            .retain(|seen| seen.manifest.as_ref().filter(is_list).is_none_or(|list| standing.contains(&list.path)));
    }

    fn note_pins(&mut self, folder: &SafePath, manifests: &[Manifest], gatherer: &Gatherer<'_>) -> Result<(), Limit> {
        let (here, mut files) = (self.root.enter(folder), HashSet::new());
        let mut count = self.pinned.last().map(|above| above.count).unwrap_or_default();
        for manifest in manifests.iter().filter(|manifest| !manifest.owns_folder()) {
            for path in pins::pinned_by(manifest, &here, gatherer) {
                let path = folder.join(&path);
                let length = path.as_str().len();
                if files.insert(path) {
                    count.add(length)?;
                }
            }
        }
        if !files.is_empty() {
            self.pinned.push(Pinned { folder: folder.clone(), files, count });
        }
        Ok(())
    }

    fn add_leftovers(&mut self, folder: &SafePath, probed_files: &[Probed], has_manifest: bool) -> Result<(), Limit> {
        for probed in probed_files {
            // A signature that may belong to any manifest is taken for that of the one beside it.
            if let Some(leftover) = probed.leftover
                && (leftover.severity == Severity::Error || !has_manifest)
                && !self.is_pinned(folder, probed.file.as_str())
            {
                self.add(folder.join(&probed.file), Item::Leftover(leftover))?;
            }
        }
        Ok(())
    }

    /// Adds the archives and links of a folder that no manifest owns, and notes its folders for later.
    fn add_others(&mut self, folder: &SafePath, members: &[Member], probed_files: &[Probed]) -> Result<(), Limit> {
        let archives: HashSet<_> =
            probed_files.iter().filter(|seen| seen.starts_like_archive).map(|seen| seen.file.as_str()).collect();
        for member in members {
            let has_archive_name = archive::has_archive_name(&member.name) && !member.name.starts_with("._");
            let Ok(name) = SafePath::found(&member.name) else {
                if member.kind == Kind::Folder || has_archive_name {
                    self.add(folder.clone(), Item::NeverOpened(member.name.clone()))?;
                }
                continue;
            };
            let path = folder.join(&name);
            let is_archive = has_archive_name || archives.contains(member.name.as_str());
            match member.kind {
                Kind::Folder if member.name == ".git" => {}
                Kind::Folder if member.exact => {
                    self.folder_count.add(path.as_str().len())?;
                    self.pending.push(path);
                }
                Kind::File if is_archive && member.exact => {
                    let is_pinned = self.pins(&path);
                    self.add(path, Item::Archive { is_pinned })?;
                }
                Kind::Symlink if self.search == Search::ByContent => self.add(path, Item::Link)?,
                kind if !member.exact && (kind == Kind::Folder || is_archive || detect::is_promising(&member.name)) => {
                    self.add(path, Item::Unsearchable(ReadError::Unreadable("its name is not UTF-8".into())))?;
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// The best manifests of a folder. A list that is only a link to a file beside it is no second list.
fn best_without_aliases(here: &Root, members: &[Member], probed_files: &[Probed]) -> Vec<Manifest> {
    let mut manifests = detect::best_of(probed_files);
    let aliases: Vec<_> = members.iter().filter(|member| neighbours::is_link_within_folder(here, member)).collect();
    let is_alias = |manifest: &Manifest| aliases.iter().any(|member| member.name == manifest.path.as_str());
    if !manifests.iter().all(is_alias) {
        manifests.retain(|manifest| manifest.owns_folder() || !is_alias(manifest));
    }
    manifests
}

/// What an archive on disk turns out to hold.
pub enum Archive {
    NoEvidence,
    Unreadable,
    Holds(Target, Vec<Discovered>),
}

/// An archive that a list pins is an entry of that list. Bundles in it are still verified, but it need not be
/// readable, and the loose files of a package are not searched for lists.
pub fn in_archive(path: &Path, is_pinned: bool, gatherer: &Gatherer<'_>) -> Archive {
    if !archive::holds_files(path) {
        return Archive::NoEvidence;
    }
    let target = match Target::open(path, &gatherer.reader.allowance) {
        Ok(target) if target.file.is_none() => target,
        _ if is_pinned => return Archive::NoEvidence,
        _ => return Archive::Unreadable,
    };
    let mut found = beneath(&target.root, if is_pinned { Search::ByName } else { Search::ByContent }, gatherer);
    found.retain(|found| match &found.item {
        Item::Manifest { folder, owns_folder, .. } => !is_pinned || *owns_folder || folder.is_root(),
        // A link in an archive is already among its findings.
        Item::Link | Item::Archive { is_pinned: true } => false,
        Item::Archive { .. } if archive::has_package_name(found.path.name()) => false,
        _ => !is_pinned,
    });
    if found.is_empty() { Archive::NoEvidence } else { Archive::Holds(target, found) }
}
