//! What the caller expects of a release.

use chrono::TimeDelta;

#[derive(Clone, Debug, Default)]
pub struct Expectations {
    pub project: Option<String>,
    pub version: Option<String>,
    pub tag: Option<String>,
    pub commit: Option<String>,
    pub max_age: Option<TimeDelta>,
}

impl Expectations {
    pub const NONE: &Self = &Self { project: None, version: None, tag: None, commit: None, max_age: None };
}
