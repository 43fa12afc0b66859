//! Counts a rule's answers, and words its breaches.

use std::collections::HashSet;

use indexmap::IndexMap;

use crate::expression::{Answer, Evaluator};
use crate::facts::view::{Each, Subject};
use crate::judge::rules::Ruling;
use crate::model::items::{NAMED_ITEMS, first_few_of};
use crate::model::{Code, Finding};
use crate::policy::OwnRule;
use crate::util::text::count;
use crate::util::time::Time;

/// The breaches in any further files share one finding, which no waiver of a path then lifts.
const FILES_APART: usize = 20;

/// A file's path, and the id of its entry.
pub type File<'f> = (&'f String, Option<&'f String>);

/// The number of a report, which its copies share, and that of the item in it.
pub type Key = (usize, usize);

pub struct Tally<'a> {
    pub rule: &'a OwnRule,
    evaluator: Evaluator<'a>,
    judged: HashSet<Key>,
    breaching: HashSet<Key>,
    by_file: IndexMap<Option<(String, Option<String>)>, Breaches>,
}

#[derive(Default)]
struct Breaches {
    count: usize,
    names: Vec<String>,
}

pub fn is_breach(answer: &Answer) -> bool {
    matches!(answer, Answer::Fails | Answer::Error { .. })
}

impl<'a> Tally<'a> {
    pub fn new(rule: &'a OwnRule, now: Time) -> Self {
        let evaluator = Evaluator::new(rule.filter.as_ref(), &rule.assertion, now);
        Self { rule, evaluator, judged: HashSet::new(), breaching: HashSet::new(), by_file: IndexMap::new() }
    }

    pub fn answer(&mut self, subject: Subject<'_>) -> Answer {
        self.evaluator.answer(subject)
    }

    /// For an item that cannot even be given to the rule.
    pub fn error(&self, why: String) -> Answer {
        Answer::Error { why, has_passed_where: self.rule.filter.is_none() }
    }

    /// An item counts once, however many copies have it. Each copy that is in breach is named, since a waiver may be for one file.
    pub fn count(&mut self, key: Key, answer: Answer, file: Option<File<'_>>, name: impl FnOnce() -> String) {
        if !matches!(answer, Answer::DoesNotApply | Answer::Error { has_passed_where: false, .. }) {
            self.judged.insert(key);
        }
        if !is_breach(&answer) {
            return;
        }
        self.breaching.insert(key);
        let file = file.map(|(path, id)| (path.clone(), id.cloned()));
        let has_room = self.by_file.len() < FILES_APART || self.by_file.contains_key(&file);
        let breaches = self.by_file.entry(file.filter(|_| has_room)).or_default();
        breaches.count += 1;
        if breaches.names.len() < NAMED_ITEMS {
            breaches.names.push(match answer {
                Answer::Error { why, .. } => format!("{} (since {why})", name()),
                _ => name(),
            });
        }
    }

    pub fn finish(self) -> Ruling {
        let Self { rule, judged, breaching, by_file, .. } = self;
        let noun = match rule.each {
            Each::Source => "source file",
            Each::Sbom => "SBOM",
            Each::Entry => "file",
            Each::Once => "set of totals",
            other => other.name(),
        };
        let breach = |what: String| {
            let message = rule.message.as_ref().map_or(what.clone(), |message| format!("{what}. {message}"));
            Finding { own_rule: Some(rule.name.as_str().into()), ..Finding::new(Code::PolicyRule, message) }
        };
        let mut breaches = Vec::new();
        for (file, Breaches { count: amount, names }) in by_file {
            let names = first_few_of(names.into_iter(), amount);
            let finding = breach(match rule.each {
                Each::Once => format!("it does not hold for {names}"),
                _ => format!("it does not hold for {}: {names}", count(amount, noun)),
            });
            breaches.push(match file {
                Some((path, entry)) => Finding { entry, ..finding.in_file(path) },
                None => finding,
            });
        }
        if (judged.len() as u64) < rule.min_judged {
            let least = count(rule.min_judged as usize, noun);
            breaches.push(breach(format!("expected at least {least} that it applies to, found {}", judged.len())));
        }
        Ruling::Judged { value: breaching.len().into(), judged: Some(judged.len()), breaches }
    }
}
