//! Says in the report which change is judged, and where the policy is from.

use crate::model::{Check, Ledger};
use crate::options::{Job, Options};
use crate::util::text::count;

pub fn record(job: Job, options: &Options<'_>, ledger: &mut Ledger) {
    // A download has no reports to hold against a change, so the check stays open there.
    if let Some(change) = options.change.as_deref().filter(|_| job != Job::Download) {
        let which = match (&change.base, &change.head) {
            (Some(base), Some(head)) => format!("from {base:.7} to {head:.7}"),
            _ => "in the diff".into(),
        };
        let files = count(change.files.len() + change.deleted.len(), "file");
        ledger.done(Check::Change, format!("the change {which}, of {files}"));
    }
    let files = &options.policy.store;
    if let Some(commit) = files.commit_id() {
        ledger.also_done(format!("the policy as of the commit {commit:.7}"));
        for name in files.read_outside().iter() {
            ledger.skipped(format!(
                "that the policy's file {name} is of that commit: it lies outside the repository, and was read from disk"
            ));
        }
    }
}
