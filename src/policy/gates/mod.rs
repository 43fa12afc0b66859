//! Gates: limits on what the reports say. There is a file for each table of the policy.

mod components;
mod coverage;
mod findings;
mod judge;
mod statuses;
mod test_gates;

pub use self::judge::{Against, Evidence, judge};
pub use self::statuses::Allowances;
use super::{PackagePattern, Pattern};
use crate::facts::Reading;
use crate::json::Node;
use crate::model::Check;
use crate::model::items::Rating;

#[derive(Clone, Debug, Default)]
pub struct Gates {
    pub reading: Reading,

    min_run: Option<u64>,
    max_skipped: Option<u64>,
    max_flaky: Option<u64>,
    max_lost: Option<u64>,

    /// Each limit is on the findings of its rating or worse.
    max_findings: Vec<(Rating, u64)>,
    max_new_findings: Vec<(Rating, u64)>,
    max_suppressed: Option<u64>,

    min_lines: Option<f64>,
    min_branches: Option<f64>,
    max_drop: Option<f64>,

    allow_licenses: Option<Vec<Pattern>>,
    deny_licenses: Option<Vec<Pattern>>,
    deny: Option<Vec<PackagePattern>>,
    max_new_components: Option<u64>,
}

const MIN_RUN: &str = "tests.min-run";
const MAX_SKIPPED: &str = "tests.max-skipped";
const MAX_FLAKY: &str = "tests.max-flaky";
const MAX_LOST: &str = "tests.max-lost";
const MAX_FINDINGS: &str = "findings.max";
const MAX_NEW_FINDINGS: &str = "findings.max-new";
const MAX_SUPPRESSED: &str = "findings.max-suppressed";
const MIN_LINES: &str = "coverage.min-lines";
const MIN_BRANCHES: &str = "coverage.min-branches";
const MAX_DROP: &str = "coverage.max-drop";
const ALLOW_LICENSES: &str = "components.allow-licenses";
const DENY_LICENSES: &str = "components.deny-licenses";
const DENY: &str = "components.deny";
const MAX_NEW_COMPONENTS: &str = "components.max-new";

const NEED_A_BASELINE: [&str; 4] = [MAX_LOST, MAX_NEW_FINDINGS, MAX_DROP, MAX_NEW_COMPONENTS];

impl Gates {
    /// A value of the wrong type is left out here, since the schema has rejected the policy for it.
    pub(super) fn read(policy: Node<'_>) -> Self {
        let whole = |node: Node<'_>| node.int().and_then(|number| u64::try_from(number).ok());
        let by_rating = |rule| {
            let limit = |rating: Rating| Some((rating, whole(policy.at(rule).get(rating.name()))?));
            Rating::WORST_FIRST.into_iter().filter_map(limit).collect()
        };
        let texts =
            |rule| Some(policy.at(rule)).filter(|list| list.is_array()).map(|list| list.items().filter_map(Node::str));
        let is_on = |keys| policy.at(keys).bool() == Some(true);
        Self {
            reading: Reading { retries: is_on("tests.retries"), vex: is_on("findings.vex") },
            min_run: whole(policy.at(MIN_RUN)),
            max_skipped: whole(policy.at(MAX_SKIPPED)),
            max_flaky: whole(policy.at(MAX_FLAKY)),
            max_lost: whole(policy.at(MAX_LOST)),
            max_findings: by_rating(MAX_FINDINGS),
            max_new_findings: by_rating(MAX_NEW_FINDINGS),
            max_suppressed: whole(policy.at(MAX_SUPPRESSED)),
            min_lines: policy.at(MIN_LINES).float(),
            min_branches: policy.at(MIN_BRANCHES).float(),
            max_drop: policy.at(MAX_DROP).float(),
            allow_licenses: texts(ALLOW_LICENSES).map(|all| all.map(Pattern::new).collect()),
            deny_licenses: texts(DENY_LICENSES).map(|all| all.map(Pattern::new).collect()),
            deny: texts(DENY).map(|all| all.map(PackagePattern::new).collect()),
            max_new_components: whole(policy.at(MAX_NEW_COMPONENTS)),
        }
    }

    /// The gates that are set. A new one does not compile until it is listed here.
    fn rules(&self) -> impl Iterator<Item = &'static str> + use<> {
        let Self {
            reading: _,
            min_run,
            max_skipped,
            max_flaky,
            max_lost,
            max_findings,
            max_new_findings,
            max_suppressed,
            min_lines,
            min_branches,
            max_drop,
            allow_licenses,
            deny_licenses,
            deny,
            max_new_components,
        } = self;
        let all = [
            (MIN_RUN, min_run.is_some()),
            (MAX_SKIPPED, max_skipped.is_some()),
            (MAX_FLAKY, max_flaky.is_some()),
            (MAX_LOST, max_lost.is_some()),
            (MAX_FINDINGS, !max_findings.is_empty()),
            (MAX_NEW_FINDINGS, !max_new_findings.is_empty()),
            (MAX_SUPPRESSED, max_suppressed.is_some()),
            (MIN_LINES, min_lines.is_some()),
            (MIN_BRANCHES, min_branches.is_some()),
            (MAX_DROP, max_drop.is_some()),
            (ALLOW_LICENSES, allow_licenses.is_some()),
            (DENY_LICENSES, deny_licenses.is_some()),
            (DENY, deny.is_some()),
            (MAX_NEW_COMPONENTS, max_new_components.is_some()),
        ];
        all.into_iter().filter(|(_, is_set)| *is_set).map(|(rule, _)| rule)
    }

    pub fn is_empty(&self) -> bool {
        self.rules().next().is_none()
    }

    pub fn needs_baseline(&self) -> bool {
        self.rules().any(|rule| NEED_A_BASELINE.contains(&rule))
    }

    /// The checks to open a ledger with. For a first release, the caller asks for none that needs a baseline.
    pub fn checks(&self, is_first_release: bool) -> Vec<Check> {
        self.rules().filter(|rule| !is_first_release || !NEED_A_BASELINE.contains(rule)).map(Check::Policy).collect()
    }
}
