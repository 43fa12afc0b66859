//! What a run finds out about each file, and about itself.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::gather::Document;
use crate::model::artifact::Artifact;
use crate::model::{Finding, Ledger, SignerInfo};
use crate::trust::Statement;
use crate::util::digest::Digest;

/// What is about the run, and not about one file.
#[derive(Default)]
pub struct Notes {
    pub ledger: Ledger,
    pub findings: Vec<Finding>,
}

/// A statement about a download, and the trusted signer who answers for it.
#[derive(Clone)]
pub struct Attested {
    /// Where it was found, as a report shows that.
    pub path: String,
    pub statement: Arc<Statement>,
    pub signer: SignerInfo,
}

/// One platform of an image, and the digests under which something may be attested about it.
pub struct Platform {
    pub name: String,
    pub digests: BTreeSet<Digest>,
}

#[derive(Default)]
pub struct Judged {
    pub row: Artifact,
    pub exempt_as: Option<&'static str>,
    /// Whether its bytes, or the digest that the caller gave, were compared with anything.
    pub is_read: bool,
    pub findings: Vec<Finding>,
    pub has_ignored_signatures: bool,
    pub accepts_any_ref: bool,
    pub builder: Option<SignerInfo>,
    /// If nobody is trusted: the path of each signature, and who it says made it.
    pub claims: Vec<(String, String)>,
    /// Each signature that the caller named and that names a trusted key, and whether it fits here.
    pub named_signatures: Vec<(String, bool)>,
    /// What trusted signers attest about it, until that has been judged.
    pub statements: Vec<Attested>,
    /// Those of an image that has several.
    pub platforms: Vec<Platform>,
    /// Its content, if a rule is about that.
    pub document: Option<Document>,
    /// What was and was not checked of this file alone.
    pub ledger: Ledger,
    pub waived_items: BTreeMap<usize, usize>,
}

impl Judged {
    pub fn of(path: &str) -> Self {
        Self { row: Artifact { path: path.to_owned(), ..Artifact::default() }, ..Self::default() }
    }

    pub fn refused(path: &str, finding: Finding) -> Self {
        Self { findings: vec![finding.unwaivable()], ..Self::of(path) }
    }
}

/// What became of something that lies among the downloads.
pub enum Seen {
    Judged(Box<Judged>),
    /// The images in one tar.
    Images(Vec<Judged>),
    /// The caller says that the file with this path needs no chain.
    Ignored(String),
    /// `--scope` leaves out the scope of this name, or the files that are in none.
    LeftOut(Option<String>),
}

impl From<Judged> for Seen {
    fn from(judged: Judged) -> Self {
        Self::Judged(judged.into())
    }
}
