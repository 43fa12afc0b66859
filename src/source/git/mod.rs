//! A git repository, read through gix. No hook, filter or other program is ever run.

#[cfg(not(feature = "git"))]
mod absent;
#[cfg(feature = "git")]
mod changes;
#[cfg(feature = "git")]
mod commits;
#[cfg(feature = "git")]
mod fork;
#[cfg(feature = "git")]
pub mod object_ids;
#[cfg(feature = "git")]
mod objects;
#[cfg(feature = "git")]
mod references;
#[cfg(feature = "git")]
mod repository;
pub mod trailers;
#[cfg(feature = "git")]
mod tree;

#[cfg(feature = "git")]
pub use gix::ObjectId;

#[cfg(not(feature = "git"))]
pub use self::absent::{ObjectId, Repository};
#[cfg(feature = "git")]
pub use self::{
    changes::{Change, ReplacedTrees},
    commits::Commit,
    objects::Objects,
    repository::Repository,
};

/// What `HEAD` has done since it left another branch. Links and submodules are no files here.
pub struct Fork {
    pub base: ObjectId,
    pub head: ObjectId,
    /// The paths that differ, each with its content before and after.
    pub edits: Vec<(String, Option<ObjectId>, Option<ObjectId>)>,
    /// All that `HEAD` has.
    pub files: Vec<String>,
}

/// What a rule may ask of a repository.
pub trait History: std::fmt::Debug + Send + Sync {
    /// The message of the one commit whose id begins with these digits.
    fn message_of(&self, id: &str) -> Option<String>;

    /// Whether the branch exists here, or in a remote that was fetched.
    fn has_branch(&self, name: &str) -> bool;
}
