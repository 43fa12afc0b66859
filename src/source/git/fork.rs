//! Where `HEAD` left another branch, and the files of single commits.

use gix::ObjectId;
use gix::objs::tree::EntryKind;

use super::tree::kind_of;
use super::{Fork, Objects, ReplacedTrees, Repository};
use crate::model::quote;
use crate::source::{Kind, ReadError};

const DEEPEN: &str = "this clone is shallow: check out with `fetch-depth: 0` (in GitLab, `GIT_DEPTH: 0`), or run \
                      `git fetch --unshallow`";

impl Repository {
    /// The commit that the caller names. The error has the cure.
    pub fn commit_named(&self, revision: &str) -> Result<ObjectId, String> {
        let objects = self.objects();
        objects.resolve(revision).map_err(|_| {
            let cure = objects.cure("check its spelling, and fetch it if it is a remote's");
            format!("the repository has no commit {}; {cure}", quote(revision))
        })
    }

    pub fn fork_from(&self, revision: &str) -> Result<Fork, String> {
        let (objects, other) = (self.objects(), self.commit_named(revision)?);
        let head = objects.resolve("HEAD").map_err(|_| "the repository's HEAD is no commit")?;
        // The commit-graph file is left out, since the configuration says whether it is used.
        let base = objects.0.merge_base_with_graph(other, head, &mut objects.0.revision_graph(None));
        let Some(base) = base.map_err(|_| "the repository's history is corrupt; `git fsck` says where")? else {
            let cure = objects.cure("name the branch that HEAD is to be merged into");
            return Err(format!("{} and HEAD have no merge base; {cure}", quote(revision)));
        };
        objects.fork(base.detach(), head).map_err(|error| format!("the repository {error}"))
    }

    /// What lies at a path of a commit. No link is followed.
    pub fn entry(&self, commit: ObjectId, path: &[String]) -> Result<(Kind, ObjectId), ReadError> {
        let objects = self.objects();
        let (mut kind, mut id) = (EntryKind::Tree, objects.commit(commit)?.tree);
        for name in path {
            if kind != EntryKind::Tree {
                return Err(ReadError::Missing);
            }
            (kind, id) = *objects.tree(id)?.get(name.as_bytes()).ok_or(ReadError::Missing)?;
        }
        Ok((kind_of(kind), id))
    }

    pub fn names_in(&self, tree: ObjectId) -> Result<Vec<String>, ReadError> {
        Ok(self.objects().tree(tree)?.keys().map(|name| String::from_utf8_lossy(name).into_owned()).collect())
    }

    /// Reads files on one thread. One of more than `most` bytes gives nothing, and is not even unpacked.
    pub fn blobs(&self, most: u64) -> impl Fn(ObjectId) -> Result<Option<Vec<u8>>, ReadError> {
        let objects = self.objects();
        move |id| (objects.size(id)? <= most).then(|| objects.read(id, gix::objs::Kind::Blob)).transpose()
    }
}

impl Objects {
    fn cure(&self, in_a_whole_clone: &'static str) -> &'static str {
        if matches!(self.0.is_shallow(), Ok(true)) { DEEPEN } else { in_a_whole_clone }
    }

    fn fork(&self, base: ObjectId, head: ObjectId) -> Result<Fork, ReadError> {
        let regular = |entry: Option<(EntryKind, ObjectId)>| {
            entry.filter(|(kind, _)| kind_of(*kind) == Kind::File).map(|(_, id)| id)
        };
        let tree = self.commit(head)?.tree;
        let edits = self.changes(Some(self.commit(base)?.tree), tree, &mut ReplacedTrees::default())?;
        let all = self.changes(None, tree, &mut ReplacedTrees::default())?;
        Ok(Fork {
            base,
            head,
            edits: edits.into_iter().map(|edit| (edit.path, regular(edit.before), regular(edit.after))).collect(),
            files: all.into_iter().filter(|file| !file.is_special()).map(|file| file.path).collect(),
        })
    }
}
