//! What a run found, and the sanitizer that stands between it and any output.

pub mod artifact;
mod batch;
mod code;
mod commit;
mod entry;
mod expectations;
mod finding;
mod finding_list;
mod inspection;
pub mod items;
mod outcome;
pub mod review;
mod review_sum;
mod sanitize;
mod signer;
mod verdict;
mod version;

pub use self::batch::{Item, JsonForm, Plan, Site, Totals};
pub use self::code::{Area, Code, Severity};
pub use self::commit::{is_expected_commit, same_commit};
pub use self::entry::{Change, ContentStatus, Counts, Entry, Status};
pub use self::expectations::Expectations;
pub use self::finding::{Finding, Place, Secret, Snippet, Waivability};
pub use self::finding_list::FindingList;
pub use self::inspection::{AttestedSubject, Facts, Inspection, NamedResult, Unknown};
pub use self::outcome::{FileDigest, Outcome, ReleaseInfo, Replay, Table};
pub use self::sanitize::{
    Clean, MASK, identifier, is_control, mask_value, quote, shown_first_line, shown_message, shown_path,
};
pub use self::signer::{SignatureCheck, SignerInfo};
pub use self::verdict::{
    Audit, Case, Check, Excuses, Extent, FINDINGS_BUDGET, Findings, Ledger, Omitted, Purpose, Verdict, Waived, Waiver,
    WaiverResult,
};
pub use self::version::BundleVersion;

/// A verdict that is fit to show.
pub type Report = Clean<Verdict>;

/// Why a command ends early.
pub type Rejection = Findings;

/// The verdict of a command that will not print what was asked of it.
pub type Refusal = Box<Verdict>;
