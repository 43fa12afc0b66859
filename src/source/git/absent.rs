//! A build without the feature `git`. No repository can be opened, so these types have no values.

use std::path::Path;

use super::History;
use crate::source::{ReadError, Root};

#[derive(Clone, Copy, Debug)]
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
