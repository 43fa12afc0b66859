//! The policy's own severities for the findings of some tools and rules.

use crate::model::items::{Rating, ScanResult};
use crate::util::pattern_index::PatternIndex;

/// It stands between a tool and a rule, since both may hold a colon.
const SEPARATOR: char = '\0';

/// `TOOL` or `TOOL:RULE`, with its severity.
#[derive(Clone, Debug)]
pub struct Severity {
    pattern: String,
    /// That of the pattern as it is written.
    length: usize,
    rating: Rating,
}

impl Severity {
    pub fn parse(written: &str, rating: Rating) -> Result<Self, String> {
        let (tool, rule) = written.split_once(':').unwrap_or((written, "*"));
        if [tool, rule].iter().any(|part| part.is_empty() || part.trim() != *part) {
            return Err("expected a key such as \"ruff\" or \"ruff:S*\"".into());
        }
        Ok(Self { pattern: joined(tool, rule), length: written.chars().count(), rating })
    }
}

fn joined(tool: &str, rule: &str) -> String {
    format!("{}{SEPARATOR}{}", tool.replace(SEPARATOR, " "), rule.replace(SEPARATOR, " ")).to_lowercase()
}

pub struct Severities<'a> {
    all: &'a [Severity],
    index: PatternIndex,
}

impl<'a> Severities<'a> {
    pub fn of(all: &'a [Severity]) -> Self {
        Self { all, index: PatternIndex::new(all.iter().map(|severity| severity.pattern.clone()).enumerate()) }
    }

    /// The longest pattern decides, and then the higher severity.
    pub fn of_result(&self, result: &ScanResult) -> Option<Rating> {
        if self.all.is_empty() {
            return None;
        }
        let best_for = |id| {
            let name = joined(&result.tool, id);
            let matching = self.index.matching(&name).filter_map(|number| self.all.get(number));
            matching.map(|severity| (severity.length, severity.rating)).max()
        };
        // One finding of npm stands for several advisories, and is as bad as the worst of them.
        if result.package.is_some() && result.rule.contains(',') {
            let ratings: Vec<_> = result.rule.split(',').map(|id| best_for(id).map(|(_, rating)| rating)).collect();
            let worst = ratings.iter().map(|rating| rating.unwrap_or(result.rating)).max();
            return worst.filter(|_| ratings.iter().any(Option::is_some));
        }
        result.ids().filter_map(best_for).max().map(|(_, rating)| rating)
    }
}
