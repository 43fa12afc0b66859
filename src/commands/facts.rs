//! `evidence facts`: everything that was read from the reports, as JSON.

use std::collections::HashSet;

use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::{Value, json};

use crate::facts::view;
use crate::gather::{Evidence, Location, loose};
use crate::kinds;
use crate::model::items::{Items, ReportFile};
use crate::model::{Clean, Verdict};
use crate::options::{Job, Options};
use crate::run::Run;

/// Its items are turned into JSON one by one as they are printed, since that takes many times their own memory.
#[derive(serde::Serialize)]
pub struct Facts {
    ok: bool,
    codes: Vec<String>,
    entries: Vec<Entry>,
}

enum Entry {
    Report(Box<ReportFile>),
    WithoutItems(Clean<Value>),
}

/// The facts, and what kept a file from being read or shows that a bundle is not intact.
pub fn facts(paths: &[Location], options: Options<'_>) -> (Facts, Verdict) {
    let run = Run::new(Job::Check, options);
    let gatherer = run.options.gatherer_of_input(run.job, run.options.trust.clone());
    let mut evidence = loose::all(paths, None, run.options.shown.working_folder.as_deref(), &gatherer);
    let reports = std::mem::take(&mut evidence.reports);
    let verdict = run.verdict_on_input(
        Evidence { findings: evidence.findings.without_warnings(), ..evidence },
        &run.options.excuses.waivers,
    );
    // The other kinds have a status, and no items.
    let (known, mut others): (HashSet<_>, _) = (reports.iter().map(|file| &file.id).collect(), Vec::new());
    for row in &verdict.entries {
        if row.kind != kinds::FILE.name && row.codes.is_empty() && !known.contains(&row.id) {
            let (path, kind, status) = (&row.path, &row.kind, row.status.name());
            let entry = json!({"path": path, "kind": kind, "dialect": kind, "status": status, "sha256": row.sha256});
            others.push(Entry::WithoutItems(Clean::new(entry)));
        }
    }
    let entries = reports.into_iter().map(|file| Entry::Report(file.into())).chain(others).collect();
    (Facts { ok: verdict.ok(), codes: Clean::new(verdict.codes()).reopen(), entries }, verdict)
}

impl Serialize for Entry {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let file = match self {
            Self::Report(file) => file,
            Self::WithoutItems(entry) => return entry.serialize(serializer),
        };
        let (key, totals) = view::totals(&file.report.items);
        let section = Extended(Clean::new(totals), "items", ItemList(&file.report.items));
        Extended(Clean::new(view::head(file)), key, section).serialize(serializer)
    }
}

/// An object, and one more member after its own.
struct Extended<T>(Clean<Value>, &'static str, T);

impl<T: Serialize> Serialize for Extended<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (Self(object, last_key, last_value), mut map) = (self, serializer.serialize_map(None)?);
        for (key, value) in object.as_object().into_iter().flatten() {
            map.serialize_entry(key, value)?;
        }
        map.serialize_entry(last_key, last_value)?;
        map.end()
    }
}

struct ItemList<'a>(&'a Items);

impl Serialize for ItemList<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(view::items(self.0).map(|item| Clean::new(item).reopen()))
    }
}
