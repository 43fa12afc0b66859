//! A git repository, read through gix. No hook, filter or other program is ever run.

use std::path::Path;

pub struct Repository(gix::ThreadSafeRepository);

impl Repository {
    /// The repository at or above a folder.
    pub fn enclosing(folder: &Path) -> Result<Self, String> {
        let folder = std::fs::canonicalize(folder).map_err(|error| error.to_string())?;
        // A replace ref would let a repository show one object under the id of another.
        let options = || {
            gix::open::Options::isolated()
                .config_overrides(["core.useReplaceRefs=false", "gitoxide.objects.allocLimit=1073741824"])
        };
        let opened = folder.ancestors().find_map(|folder| gix::ThreadSafeRepository::open_opts(folder, options()).ok());
        opened.map(Self).ok_or_else(|| "it is not in a git repository that can be read".into())
    }

    pub fn head(&self) -> Result<String, String> {
        self.0
            .to_thread_local()
            .head_id()
            .map(|id| id.to_string())
            .map_err(|_| "its repository has no commit yet".into())
    }
}
