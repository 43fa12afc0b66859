//! The verifier's options for a pull request.

use std::path::Path;

use super::{Error, Verifier};
use crate::facts::change::Change;
use crate::gather::change;
use crate::source::PolicyFiles;

impl Verifier {
    /// Judges the change from the merge base of `revision` and `HEAD` to `HEAD`, in the git repository at or above a folder.
    /// The change is read now, and can be set only once. It needs the feature `git`.
    pub fn since(self, repository: impl AsRef<Path>, revision: &str) -> Result<Self, Error> {
        self.with_change("--since", || change::since(repository.as_ref(), revision))
    }

    /// Judges the change in a unified diff, which the files under `folder` already have. The change is read now, and can be
    /// set only once. It is an error if the bytes are no whole diff, or do not fit those files.
    pub fn diff(self, folder: impl AsRef<Path>, diff: impl AsRef<[u8]>) -> Result<Self, Error> {
        self.with_change("--diff", || change::of_diff(folder.as_ref(), diff.as_ref()))
    }

    fn with_change(mut self, flag: &str, read: impl FnOnce() -> Result<Change, String>) -> Result<Self, Error> {
        if self.settings.change.is_some() {
            return Err(Error::new("the change is given twice; give either --since or --diff"));
        }
        self.settings.change = Some(read().map_err(|why| Error::new(format!("{flag}: {why}")))?.into());
        Ok(self)
    }

    /// Reads each policy, and every file that it names, from this commit of the git repository at or above a folder. Only a
    /// path outside the repository is read from disk. It must be set before any policy, and needs the feature `git`.
    pub fn policy_ref(mut self, repository: impl AsRef<Path>, revision: &str) -> Result<Self, Error> {
        let policy = &mut self.settings.policy;
        if policy.digest().is_some() || policy.store.commit_id().is_some() {
            return Err(Error::new("the policy's commit must be set once, and before any policy"));
        }
        policy.store = PolicyFiles::in_commit(repository.as_ref(), revision)
            .map_err(|why| Error::new(format!("--policy-ref: {why}")))?;
        Ok(self)
    }
}
