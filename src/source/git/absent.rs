//! A build without the feature `git`. No repository can be opened, so these types have no values.

use std::path::{Path, PathBuf};

use super::{Fork, History};
use crate::source::{Kind, ReadError, Root};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ObjectId(std::convert::Infallible);

impl std::fmt::Display for ObjectId {
    fn fmt(&self, _: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.0 {}
    }
}

#[derive(Debug)]
pub enum Repository {}

impl Repository {
    pub fn enclosing(_: &Path) -> Result<Self, String> {
        Err("this build has no feature `git`, which is needed to read a repository".into())
    }

    pub fn checked_out_around(folder: &Path) -> Result<(Self, PathBuf), String> {
        Self::enclosing(folder).map(|repository| match repository {})
    }

    pub fn commit_named(&self, _: &str) -> Result<ObjectId, String> {
        match *self {}
    }

    pub fn fork_from(&self, _: &str) -> Result<Fork, String> {
        match *self {}
    }

    pub fn entry(&self, _: ObjectId, _: &[String]) -> Result<(Kind, ObjectId), ReadError> {
        match *self {}
    }

    pub fn names_in(&self, _: ObjectId) -> Result<Vec<String>, ReadError> {
        match *self {}
    }

    pub fn blobs(&self, _: u64) -> fn(ObjectId) -> Result<Option<Vec<u8>>, ReadError> {
        match *self {}
    }

    pub fn resolve(&self, _: &str) -> Result<ObjectId, ReadError> {
        match *self {}
    }

    pub fn tag(&self, _: &str) -> Option<ObjectId> {
        match *self {}
    }

    pub fn tree_of(&self, _: ObjectId) -> Result<Root, ReadError> {
        match *self {}
    }

    pub fn head(&self) -> Result<String, String> {
        match *self {}
    }
}

impl History for Repository {
    fn message_of(&self, _: &str) -> Option<String> {
        match *self {}
    }

    fn has_branch(&self, _: &str) -> bool {
        match *self {}
    }
}
