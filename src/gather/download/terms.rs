//! What the caller says about the downloads of one run.

use std::path::PathBuf;

use crate::gather::Evidence;
use crate::trust::TrustPolicy;

pub struct Terms<'a> {
    /// The name under which the one artifact was published.
    pub published: Option<&'a str>,
    /// The files that the caller named.
    pub signatures: &'a [PathBuf],
    pub checksums: &'a [PathBuf],
    pub complete: bool,
    /// Whether a scope says anything about signers.
    pub has_scoped_trust: bool,
    /// The last is for the files that are in no scope.
    pub scopes: Vec<Scope>,
    pub number_of: &'a (dyn Fn(&str) -> usize + Sync),
    /// Holds one download against the rules of its scope.
    pub judge: &'a (dyn Fn(&mut Evidence, &Scope) + Sync),
}

pub struct Scope {
    pub number: usize,
    pub name: Option<String>,
    pub waiver_number: Option<u16>,
    /// Whether `--scope` lets it be judged.
    pub is_chosen: bool,
    /// Whose signatures count for its files. The gatherer's trust has the keys of all scopes, and only serves to tell who
    /// made a signature.
    pub trust: TrustPolicy,
}

impl Terms<'_> {
    /// `path` is from the folder that the caller named, or as the caller typed it.
    pub fn scope_of(&self, path: &str) -> Option<&Scope> {
        self.scopes.get((self.number_of)(path))
    }
}
