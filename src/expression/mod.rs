//! The expressions of the caller's own rules, in CEL. The crate parses and evaluates them. We add what it lacks: every name is
//! checked when the policy is read, all work is charged to a budget, and no error holds a value from the evidence.

#[cfg(not(feature = "rules"))]
mod absent;
#[cfg(feature = "rules")]
mod budget;
#[cfg(feature = "rules")]
mod calls;
#[cfg(feature = "rules")]
mod check;
#[cfg(feature = "rules")]
mod functions;
#[cfg(feature = "rules")]
mod program;
#[cfg(feature = "rules")]
mod times;
#[cfg(feature = "rules")]
mod types;
#[cfg(feature = "rules")]
mod values;

use std::collections::BTreeSet;

#[cfg(not(feature = "rules"))]
pub use self::absent::{Evaluator, Expression};
#[cfg(feature = "rules")]
pub use self::program::{Evaluator, Expression};

/// The variables and the fields that an expression reads.
#[derive(Clone, Debug, Default)]
pub struct Names {
    pub variables: BTreeSet<&'static str>,
    pub fields: BTreeSet<&'static str>,
}

/// What a rule has made of one item.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(not(feature = "rules"), expect(dead_code))]
pub enum Answer {
    /// Its `where` is false.
    DoesNotApply,
    Holds,
    Fails,
    /// `why` follows "since", and has nothing from the evidence.
    Error {
        why: String,
        has_passed_where: bool,
    },
}
