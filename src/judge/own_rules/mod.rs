//! The caller's own rules.

mod items;
mod tally;
mod totals;

use self::tally::Tally;
use super::Judge;
use super::rules::{Readings, Ruling};
use crate::facts::view::{Each, Subject};
use crate::gather::Document;
use crate::model::quote;
use crate::policy::OwnRule;

/// The error is the ruling on a rule that has nothing to judge. Otherwise it has what is gone since the baseline.
type Judged = Result<Option<String>, Ruling>;

pub fn apply(judge: &mut Judge<'_>, rule: &OwnRule, readings: &mut Readings<'_>) -> Ruling {
    if rule.needs_change() && judge.change.is_none() {
        return Ruling::NeedsChange;
    }
    if rule.needs_baseline() && judge.baseline.is_none() {
        return Ruling::NeedsInBaseline("reports");
    }
    let mut tally = Tally::new(rule, judge.options.now);
    let judged = match rule.each {
        Each::Test => items::tests(judge, &mut tally, &readings.tests),
        Each::Finding => items::findings(judge, &mut tally, &mut readings.scans),
        Each::Component => items::components(judge, &mut tally, &readings.packages),
        Each::Source => items::sources(judge, &mut tally, &readings.coverage),
        Each::Sbom => items::sboms(judge, &mut tally, &readings.packages),
        Each::Attestation => items::attestations(judge, &mut tally),
        Each::Entry => items::entries(judge, &mut tally),
        Each::Document => return on_documents(judge, rule),
        Each::Once => totals::judge(judge, &mut tally, readings),
    };
    judged.map_or_else(|ruling| ruling, |gone| tally.finish().without(gone))
}

/// In a scope, only its own files count.
pub fn on_documents(judge: &mut Judge<'_>, rule: &OwnRule) -> Ruling {
    let (mut tally, pattern) =
        (Tally::new(rule, judge.options.now), rule.path.as_ref().map_or("", |path| path.as_str()));
    let scope_of = |one: &Document| one.scope.unwrap_or_else(|| judge.options.policy.scopes.number_of(&one.path));
    let is_here = |one: &Document| judge.scope.is_none_or(|own| own == scope_of(one));
    let documents: Vec<_> =
        judge.documents.iter().filter(|one| one.patterns.contains(pattern) && is_here(one)).collect();
    if documents.is_empty() {
        return Ruling::Needs(format!(
            "a file whose path from the checked folder matches {}, and there is none",
            quote(pattern)
        ));
    }
    for (number, document) in documents.into_iter().enumerate() {
        let answer = match &document.text {
            Ok(text) => tally.answer(Subject::Document(Some(text))),
            Err(why) => tally.error(format!("it {why}")),
        };
        tally.count((0, number), answer, Some((&document.path, document.id.as_ref())), || quote(&document.path));
    }
    tally.finish()
}
