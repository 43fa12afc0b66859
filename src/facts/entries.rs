//! Compares the entries of a release with those of an earlier one.

use std::cmp::Ordering;
use std::collections::HashMap;

use crate::model::{Change, Code, Entry, Place, Status};

/// An entry of the earlier release that is gone, or has got worse.
pub struct Regression {
    pub id: String,
    pub before: Status,
    /// The number of its row now. It is absent if the entry is gone.
    pub row: Option<usize>,
    /// Where the earlier release says so, if a manifest records that.
    pub place: Place,
}

impl Regression {
    pub fn code(&self) -> Code {
        if self.row.is_some() { Code::StatusRegression } else { Code::MissingBaselineEntry }
    }
}

/// Marks each entry with how it has changed. `before` has the id and the status of each earlier entry, and `place` is
/// given its number there and whether it is gone. The second result has the row that each of them has now.
pub fn compare<'a>(
    before: impl Iterator<Item = (&'a str, Status)> + Clone,
    entries: &mut [Entry],
    mut place: impl FnMut(usize, bool) -> Place,
) -> (Vec<Regression>, Vec<Option<usize>>) {
    let mut rows_by_id = HashMap::with_capacity(entries.len());
    for (row, entry) in entries.iter().enumerate() {
        rows_by_id.entry(entry.id.as_str()).or_insert(row);
    }
    let rows: Vec<_> = before.clone().map(|(id, _)| rows_by_id.get(id).copied()).collect();
    for entry in entries.iter_mut() {
        entry.change = Some(Change::Added);
    }
    let mut regressions = Vec::new();
    for (number, ((id, before), row)) in before.zip(&rows).enumerate() {
        if let Some(entry) = row.and_then(|row| entries.get_mut(row)) {
            entry.change = Some(match entry.status.rank().cmp(&before.rank()) {
                Ordering::Less => Change::Worse(before),
                Ordering::Equal => Change::Same,
                Ordering::Greater => Change::Better(before),
            });
            if entry.change != Some(Change::Worse(before)) {
                continue;
            }
        }
        regressions.push(Regression { id: id.to_owned(), before, row: *row, place: place(number, row.is_none()) });
    }
    (regressions, rows)
}
