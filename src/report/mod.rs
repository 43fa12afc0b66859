//! What a run found, and the sanitizer that stands between it and any output.

mod batch;
mod code;
mod entry;
mod finding;
mod outcome;
mod sanitize;

pub use batch::{Item, JsonForm, Plan, Site, Tally};
pub use code::{Area, Code, Severity};
pub use entry::{Change, Counts, Entry, Status};
pub use finding::{Finding, Place, Snippet};
pub use outcome::{Claims, Outcome, Pinned, Replay, SignatureCheck, Table, Waived};
pub use sanitize::{Clean, MASK, is_control, mask_value, quote};

/// An outcome that is fit to show.
pub type Report = Clean<Outcome>;

/// A rejection that ends a command early.
pub type Refused = Box<Outcome>;
