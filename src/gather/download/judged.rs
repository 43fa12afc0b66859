//! What a run finds out about each file, and about itself.

use crate::model::{Finding, Ledger, SignerInfo};
use crate::util::digest::Digests;

/// What is about the run, and not about one file.
#[derive(Default)]
pub struct Notes {
    pub ledger: Ledger,
    pub findings: Vec<Finding>,
}

/// One way from a file to a signer. Under `--allow-unsigned` it ends before that.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Link {
    pub list: Option<String>,
    pub signature: Option<String>,
    /// The type of the signature, if it is an attestation.
    pub predicate_type: Option<String>,
    pub signer: Option<SignerInfo>,
}

#[derive(Default)]
pub struct Judged {
    pub path: String,
    pub exempt_as: Option<&'static str>,
    pub digests: Digests,
    pub bytes: Option<u64>,
    pub findings: Vec<Finding>,
    /// Empty unless the file is covered.
    pub chain: Vec<Link>,
    pub has_only_expired: bool,
    pub has_ignored_signatures: bool,
    pub accepts_any_ref: bool,
    pub builder: Option<SignerInfo>,
    /// If nobody is trusted: the path of each signature, and who it says made it.
    pub claims: Vec<(String, String)>,
    /// Each signature that the caller named and that names a trusted key, and whether it fits here.
    pub named_signatures: Vec<(String, bool)>,
}

impl Judged {
    pub fn refused(path: &str, finding: Finding) -> Self {
        Self { path: path.to_owned(), findings: vec![finding.unwaivable()], ..Self::default() }
    }
}
