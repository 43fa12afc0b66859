//! Without the feature `rules` no expression can be made, so a policy that has a rule is refused.

use super::{Answer, Names};
use crate::facts::view::{Each, Subject};
use crate::util::time::Time;

#[derive(Debug)]
pub enum Expression {}

impl Expression {
    pub fn compile(_: &str, _: Each) -> Result<Self, Vec<String>> {
        Err(vec!["this build has no feature `rules`, and cannot judge it".into()])
    }

    pub fn names(&self) -> &Names {
        match *self {}
    }
}

pub struct Evaluator<'a>(&'a Expression);

impl<'a> Evaluator<'a> {
    pub fn new(_: Option<&'a Expression>, assertion: &'a Expression, _: Time) -> Self {
        Self(assertion)
    }

    pub fn answer(&mut self, _: Subject<'_>) -> Answer {
        match *self.0 {}
    }
}
