//! Where a target's files lie, for the outputs that annotate files.

use std::path::{Component, Path, PathBuf};

use super::Selection;
use crate::model::{Clean, Site};
use crate::options::Options;

pub struct Sites {
    working_folder: PathBuf,
    /// If there are many targets, the deepest folder that holds all of those outside the working folder.
    common_folder: Option<PathBuf>,
}

impl Sites {
    pub fn new(selection: &Selection<'_>, options: &Options<'_>) -> Self {
        let Self { working_folder, .. } = Self::around(options);
        let outside: Vec<_> =
            selection.paths.iter().filter(|path| path.is_absolute() && !path.starts_with(&working_folder)).collect();
        let holds_all = |folder: &&Path| folder.is_dir() && outside.iter().all(|path| path.starts_with(folder));
        let first = outside.first().filter(|_| selection.is_many());
        let common_folder = first.and_then(|path| path.ancestors().find(holds_all)).map(Path::to_owned);
        Self { working_folder, common_folder }
    }

    /// For a single target. Without a working folder, paths are shown as they were given.
    pub fn around(options: &Options<'_>) -> Self {
        Self { working_folder: options.shown.working_folder.as_deref().unwrap_or_default().into(), common_folder: None }
    }

    /// `names_file` says whether the last part of `target` is a manifest.
    pub fn of(&self, target: &Path, names_file: bool) -> Site {
        let folder = if names_file { target.parent().unwrap_or(target) } else { target };
        match folder.ancestors().find(|path| path.is_file()) {
            Some(archive) => {
                let name = Path::new(archive.file_name().unwrap_or_default());
                Site::File(with_slashes(self.relative(archive).unwrap_or(name)))
            }
            None => Site::Folder(with_slashes(self.relative(folder).unwrap_or(Path::new("")))),
        }
    }

    /// A target outside the working folder is in no checkout, so its path only has to tell it from the others.
    fn relative<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        if !path.is_absolute() {
            return Some(path);
        }
        [&self.working_folder].into_iter().chain(&self.common_folder).find_map(|base| path.strip_prefix(base).ok())
    }
}

fn with_slashes(path: &Path) -> Clean<String> {
    let parts = path.components().filter(|part| *part != Component::CurDir);
    Clean::new(parts.map(|part| part.as_os_str().to_string_lossy()).collect::<Vec<_>>().join("/"))
}
