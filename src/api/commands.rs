//! The verifier's options that only the commands have.

use std::path::Path;

use super::Verifier;
use crate::formats::elizaos::Demands;
use crate::options::{Settings, Shown};
use crate::source::git::Repository;
use crate::util::time::Time;

impl Verifier {
    pub(crate) fn settings(&self) -> &Settings {
        &self.settings
    }

    pub(crate) fn given_now(mut self, now: Time) -> Self {
        (self.settings.now, self.settings.is_now_given) = (now, true);
        self.with_policy_joined()
    }

    pub(crate) fn kind(mut self, kind: Option<String>) -> Self {
        self.settings.read.kind = kind;
        self
    }

    pub(crate) fn earlier_tip(mut self, earlier_tip: Option<String>) -> Self {
        self.settings.read.since = earlier_tip;
        self
    }

    /// `--repo`, in a command that looks the evidence's commit up there. If the folder also serves another flag, it need
    /// not be git's, and the evidence need not name a commit.
    pub(crate) fn commits_in(mut self, folder: &Path, serves_another_flag: bool) -> Self {
        self.settings.paths.is_repository_shared = serves_another_flag;
        if serves_another_flag && Repository::enclosing(folder).is_err() { self } else { self.repo(folder) }
    }

    pub(crate) fn elizaos(mut self, demands: Demands) -> Self {
        self.settings.read.elizaos = demands;
        self
    }

    pub(crate) fn shown(&mut self) -> &mut Shown {
        &mut self.settings.shown
    }
}
