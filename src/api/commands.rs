//! The verifier's options that only the commands have.

use super::Verifier;
use crate::formats::elizaos::Demands;
use crate::options::{Settings, Shown};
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

    pub(crate) fn since(mut self, earlier_tip: Option<String>) -> Self {
        self.settings.read.since = earlier_tip;
        self
    }

    pub(crate) fn elizaos(mut self, demands: Demands) -> Self {
        self.settings.read.elizaos = demands;
        self
    }

    pub(crate) fn shown(&mut self) -> &mut Shown {
        &mut self.settings.shown
    }
}
