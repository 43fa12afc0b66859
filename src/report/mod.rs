//! What a run found, and the sanitizer that stands between it and any output.

mod batch;
mod code;
mod finding;
mod outcome;
mod sanitize;

pub use batch::{Item, JsonForm, Plan, Site, Tally};
pub use code::{Area, Code, Severity};
pub use finding::{Finding, Place, Snippet};
pub use outcome::{Change, Claims, Counts, Entry, Outcome, Pinned, Replay, SignatureCheck, Status, Table, Waived};
pub use sanitize::{Clean, MASK, is_control, mask_value, quote};

/// An outcome that is fit to show.
pub type Report = Clean<Outcome>;
