//! Every bundle beneath a folder.

use std::path::Path;

use super::detect;
use super::request::Request;
use crate::source::{Kind, ReadError, Root, SafePath, Target};
use crate::util::limits;

/// A bundle's folder and, unless the folder alone names it, its manifest. Or a folder that could not be searched.
pub struct Discovered {
    pub folder: SafePath,
    file: Option<SafePath>,
    pub fault: Option<ReadError>,
    /// Whether `file` is an archive, which is opened by its path.
    pub is_archive: bool,
}

impl Discovered {
    pub fn path(&self) -> SafePath {
        self.file.as_ref().map_or_else(|| self.folder.clone(), |file| self.folder.join(file))
    }

    pub fn target(&self, root: &Root) -> Target {
        Target { file: self.file.clone(), ..Target::of(root.enter(&self.folder)) }
    }
}

/// Sorted by path. No link is followed, and no bundle is entered; a checksum list or an export does not own its folder.
/// Where the root is a folder on `disk`, archives count too.
pub fn beneath(root: &Root, disk: Option<&Path>, request: &Request) -> Vec<Discovered> {
    let request = Request { jobs: 1, ..request.clone() };
    let (mut found, mut pending, mut visited) = (Vec::new(), vec![SafePath::root()], 0usize);
    while let Some(folder) = pending.pop() {
        let here = root.enter(&folder);
        let within_limits =
            limits::ENTRIES.check(visited).and(limits::NESTING.check(folder.as_str().split('/').count()));
        visited += 1;
        let members = match within_limits.map_err(ReadError::from).and_then(|()| here.list(&SafePath::root())) {
            Ok(members) => members,
            Err(fault) => {
                pending.truncate(if limits::ENTRIES.check(visited).is_ok() { pending.len() } else { 0 });
                found.push(Discovered { folder, file: None, fault: Some(fault), is_archive: false });
                continue;
            }
        };
        let manifests = detect::best_among(&here, &members, &request, detect::is_promising);
        let owned = manifests.iter().any(|(format, _)| format.owns_folder());
        for archive in
            members.iter().filter(|member| !owned && member.kind == Kind::File && is_archive_name(&member.name))
        {
            let Some((disk, file)) = disk.zip(SafePath::found(&archive.name).ok()) else { continue };
            // One that cannot be read may be evidence, unless a list beside it says what it is.
            let opened = Target::open(&disk.join(folder.join(&file).as_str()));
            let holds_evidence = |target: Target| target.file.is_some() || detect::holds_manifest(&target, &request);
            if opened.map_or(manifests.is_empty(), holds_evidence) {
                found.push(Discovered { folder: folder.clone(), file: Some(file), fault: None, is_archive: true });
            }
        }
        let alone = owned && manifests.len() == 1;
        found.extend(manifests.into_iter().map(|(_, file)| Discovered {
            folder: folder.clone(),
            file: Some(file).filter(|_| !alone),
            fault: None,
            is_archive: false,
        }));
        for member in members.iter().filter(|member| !owned && member.kind == Kind::Folder && member.name != ".git") {
            match SafePath::found(&member.name) {
                Ok(name) if member.exact => pending.push(folder.join(&name)),
                Ok(name) => found.push(Discovered {
                    folder: folder.join(&name),
                    file: None,
                    fault: Some(ReadError::Unreadable("its name is not UTF-8".into())),
                    is_archive: false,
                }),
                Err(_) => {}
            }
        }
    }
    found.sort_by_cached_key(Discovered::path);
    found
}

fn is_archive_name(name: &str) -> bool {
    [".zip", ".tar", ".tgz", ".tar.gz", ".tar.zst"].iter().any(|ending| name.to_ascii_lowercase().ends_with(ending))
}
