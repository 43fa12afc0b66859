//! Finds and opens a repository.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::tree::CommitTree;
use super::{History, ObjectId, Objects};
use crate::model::Clean;
use crate::source::{ReadError, Root};
use crate::util::limits;
use crate::util::memory::Turns;

#[derive(Debug)]
pub struct Repository {
    inner: gix::ThreadSafeRepository,
    /// gix cannot stream a file, so the large ones take turns.
    pub(super) blob_memory: Turns,
}

fn open_options() -> gix::open::Options {
    // A replace ref would let a repository show one object under the id of another.
    let overrides =
        ["core.useReplaceRefs=false".to_owned(), format!("gitoxide.objects.allocLimit={}", limits::PARSED_BYTES.max)];
    gix::open::Options::isolated().config_overrides(overrides)
}

fn has_work_tree(folder: &Path) -> bool {
    folder.join(".git").exists()
}

fn is_bare(folder: &Path) -> bool {
    folder.join("HEAD").is_file() && folder.join("objects").is_dir()
}

impl Repository {
    /// The repository at or above a folder.
    pub fn enclosing(folder: &Path) -> Result<Self, String> {
        Ok(Self::find(folder, |folder| has_work_tree(folder) || is_bare(folder))?.0)
    }

    /// The same with its top, for a pull request. That can add files which look like a bare repository, but no `.git`.
    pub fn checked_out_around(folder: &Path) -> Result<(Self, PathBuf), String> {
        let is_checked_out = std::fs::canonicalize(folder).is_ok_and(|folder| folder.ancestors().any(has_work_tree));
        Self::find(folder, if is_checked_out { has_work_tree } else { is_bare })
            .map_err(|why| format!("the folder {}: {why}; name the checkout with --repo", *Clean::typed_path(folder)))
    }

    fn find(folder: &Path, is_top: fn(&Path) -> bool) -> Result<(Self, PathBuf), String> {
        let folder = std::fs::canonicalize(folder).map_err(|error| format!("it {}", ReadError::from(error)))?;
        let top = folder.ancestors().find(|folder| is_top(folder)).ok_or("it is not in a git repository")?;
        let store = if has_work_tree(top) { top.join(".git") } else { top.to_owned() };
        gix::ThreadSafeRepository::open_opts(store, open_options())
            .map(|inner| (Self { inner, blob_memory: Turns::within(limits::PARSED_BYTES.max) }, top.to_owned()))
            .map_err(|_| "its git repository is damaged, or cannot be read".into())
    }

    /// A handle for one thread.
    pub fn objects(&self) -> Objects {
        Objects(self.inner.to_thread_local())
    }

    /// A handle that shares nothing with the others, so that its memory is freed with it. If the
    /// repository cannot be opened again, a shared handle reads the same objects.
    pub(super) fn fresh_objects(&self) -> Objects {
        gix::open_opts(self.inner.git_dir(), open_options()).map_or_else(|_| self.objects(), Objects)
    }

    /// The commit that a revision names.
    pub fn resolve(&self, revision: &str) -> Result<ObjectId, ReadError> {
        self.objects().resolve(revision)
    }

    /// The object that the tag of exactly this name points to.
    pub fn tag(&self, name: &str) -> Option<ObjectId> {
        self.objects().reference(&format!("refs/tags/{name}"))
    }

    /// The tree of a commit, as a source.
    pub fn tree_of(self: &Arc<Self>, commit: ObjectId) -> Result<Root, ReadError> {
        Ok(Root::new(Arc::new(CommitTree::new(self.clone(), self.objects().commit(commit)?.tree))))
    }

    /// The id of the commit that is checked out.
    pub fn head(&self) -> Result<String, String> {
        self.objects().0.head_id().map(|id| id.to_string()).map_err(|_| "its repository has no commit yet".into())
    }

    /// The branch that is checked out, or `HEAD` if there is none.
    pub fn head_branch(&self) -> String {
        match self.objects().0.head_name() {
            Ok(Some(name)) => name.shorten().to_string(),
            _ => "HEAD".into(),
        }
    }

    /// Values from all of git's configuration, the user's included, which nothing else here reads. They only name
    /// the committer and the remote's address, so a configuration that cannot be read counts as an empty one.
    pub fn settings<const N: usize>(&self, keys: [&str; N]) -> [Option<String>; N] {
        let mut permissions = gix::open::Permissions::all();
        // Finding git's own configuration would mean running git.
        permissions.config.git_binary = false;
        let configured =
            gix::open_opts(self.inner.git_dir(), gix::open::Options::isolated().permissions(permissions)).ok();
        keys.map(|key| Some(configured.as_ref()?.config_snapshot().string(key)?.to_string()))
    }
}

impl History for Repository {
    fn message_of(&self, id: &str) -> Option<String> {
        let objects = self.objects();
        let mut candidates = std::collections::HashSet::new();
        let prefix = gix::hash::Prefix::from_hex(&id.to_ascii_lowercase()).ok()?;
        if prefix.hex_len() > objects.0.object_hash().len_in_hex() {
            return None;
        }
        objects.0.objects.lookup_prefix(prefix, Some(&mut candidates)).ok()?;
        let mut commits = candidates.into_iter().filter_map(|id| objects.commit(id).ok());
        match (commits.next(), commits.next()) {
            (Some(only), None) => Some(only.message),
            _ => None,
        }
    }

    fn has_branch(&self, name: &str) -> bool {
        !self.objects().branch_tips(name.trim_start_matches("refs/heads/")).is_empty()
    }
}
