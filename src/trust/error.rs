//! Why a signature does not count.

use crate::model::Code;
use crate::util::limits::Limit;

#[derive(Clone, Debug)]
pub enum SignatureError {
    /// It is no signature, or it is cut short.
    Damaged(String),
    /// It names a trusted key, and does not match what it signs.
    Mismatch,
    /// It does not hold, and it may well be a stranger's.
    Unverified(String),
    /// It says itself that it is about other bytes.
    AboutAnotherFile,
    /// It is an attestation, and none of its subjects has this digest.
    NoSuchSubject,
    Untrusted(String),
    /// The same, where there is better advice than to trust its signer.
    Unfit {
        why: String,
        help: String,
    },
    /// Its key is in one of the caller's files, and is too weak to trust.
    WeakKey {
        id: String,
        why: String,
    },
    /// A workflow that is trusted by its identity alone was building this other repository.
    ForeignSource(String),
    /// It is a trusted signer's test result or verification summary, and does not say that the file passed.
    NotPassing,
    /// Its key was not valid when it signed, or the signature itself has run out.
    Expired(String),
    Revoked(String),
    /// It has a form that we know and cannot check.
    Unsupported(String),
    Limit(Limit),
}

pub(super) const CHANGED: &str = "it does not match: what it signs has changed since";

impl SignatureError {
    pub(super) fn damaged(what: &str) -> Self {
        Self::Damaged(format!("{what} is damaged or cut short"))
    }

    pub(super) fn unknown_key(id: &str) -> Self {
        Self::Untrusted(format!("it was made by the key {id}, which is not trusted"))
    }

    pub fn code(&self) -> Code {
        match self {
            Self::Damaged(_) | Self::Mismatch | Self::Unverified(_) | Self::AboutAnotherFile | Self::NoSuchSubject => {
                Code::SignatureInvalid
            }
            Self::Untrusted(_) | Self::Unfit { .. } | Self::WeakKey { .. } => Code::SignatureUntrustedKey,
            Self::ForeignSource(_) => Code::SignerSourceDiffers,
            Self::NotPassing => Code::AttestationNotPassing,
            Self::Expired(_) => Code::SignatureKeyExpired,
            Self::Revoked(_) => Code::SignatureKeyRevoked,
            Self::Unsupported(_) => Code::SignatureUnsupported,
            Self::Limit(_) => Code::LimitExceeded,
        }
    }

    /// Whether the signature may be sound, and only tried against the wrong bytes.
    pub fn is_for_other_bytes(&self) -> bool {
        matches!(self, Self::Mismatch | Self::Unverified(_) | Self::AboutAnotherFile | Self::NoSuchSubject)
    }
}

impl From<Limit> for SignatureError {
    fn from(limit: Limit) -> Self {
        Self::Limit(limit)
    }
}

impl std::fmt::Display for SignatureError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Mismatch => f.write_str(CHANGED),
            Self::WeakKey { id, why } => write!(f, "it was made by the key {id}, which cannot be trusted: {why}"),
            Self::AboutAnotherFile => f.write_str("it is about a file with another digest"),
            Self::NoSuchSubject => f.write_str("it is an attestation about files with other digests"),
            Self::ForeignSource(source) => {
                write!(f, "the workflow that signed was building another repository, {source}")
            }
            Self::NotPassing => f.write_str("it is a trusted signer's verdict, and does not say that the file passed"),
            Self::Limit(limit) => write!(f, "it {limit}"),
            Self::Damaged(why)
            | Self::Unverified(why)
            | Self::Untrusted(why)
            | Self::Unfit { why, .. }
            | Self::Expired(why)
            | Self::Revoked(why)
            | Self::Unsupported(why) => f.write_str(why),
        }
    }
}
