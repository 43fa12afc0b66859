//! What a run found, and the sanitizer that stands between it and any output.

mod batch;
mod code;
mod entry;
mod finding;
mod outcome;
mod sanitize;

pub use self::batch::{Item, JsonForm, Plan, Site, Totals};
pub use self::code::{Area, Code, Severity};
pub use self::entry::{Change, Counts, Entry, Status};
pub use self::finding::{Finding, Place, Snippet};
pub use self::outcome::{FileDigest, Outcome, ReleaseInfo, Replay, SignatureCheck, Table, WaiverResult};
pub use self::sanitize::{Clean, MASK, is_control, mask_value, quote};

/// An outcome that is fit to show.
pub type Report = Clean<Outcome>;

/// A rejection that ends a command early.
pub type Rejection = Box<Outcome>;
