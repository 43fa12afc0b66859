//! What a scheme has proved about one signature. Whether it counts is decided elsewhere.

use super::identity::Certificate;
use super::key::{Key, RawKey};
use crate::model::{Code, SignerInfo};
use crate::util::time::Time;

#[derive(Clone, Debug)]
pub struct Signer {
    pub(super) scheme: &'static str,
    pub(super) credential: Credential,
    /// What the key's own file calls its owner.
    pub(super) owner: Option<String>,
    pub(super) signed_at: Option<Time>,
    /// Only an SSH signature has one.
    pub(super) namespace: Option<String>,
    /// Only an attestation has these three: its type, its verdict, and the names that it gives the signed file.
    pub(super) predicate_type: Option<String>,
    pub(super) says_failed: bool,
    pub(super) subject_names: Vec<String>,
    /// The name of the file, as minisign signs it in its comment.
    pub(super) file_name: Option<String>,
    /// What has become of the key since it signed.
    pub(super) warning: Option<(Code, String)>,
}

#[derive(Clone, Debug)]
pub(super) enum Credential {
    /// `raw_keys` are the key itself and, if a subkey signed, that one too.
    Key {
        id: String,
        encoded: String,
        raw_keys: Vec<RawKey>,
    },
    Certificate(Certificate),
}

impl Signer {
    pub(super) fn new(scheme: &'static str, credential: Credential) -> Self {
        Self {
            scheme,
            credential,
            owner: None,
            signed_at: None,
            namespace: None,
            predicate_type: None,
            says_failed: false,
            subject_names: Vec::new(),
            file_name: None,
            warning: None,
        }
    }

    pub(super) fn of_key(scheme: &'static str, key: &Key) -> Self {
        let raw_keys = Vec::from_iter(key.raw_keys.first().cloned());
        Self::new(scheme, Credential::Key { id: key.id.clone(), encoded: key.encoded.clone(), raw_keys })
    }

    pub fn subject_names(&self) -> &[String] {
        &self.subject_names
    }

    pub fn file_name(&self) -> Option<&str> {
        self.file_name.as_deref()
    }

    pub fn predicate_type(&self) -> Option<&str> {
        self.predicate_type.as_deref()
    }

    pub(super) fn id(&self) -> &str {
        match &self.credential {
            Credential::Key { id, .. } => id,
            Credential::Certificate(certificate) => &certificate.identity,
        }
    }

    pub(super) fn certificate(&self) -> Option<&Certificate> {
        match &self.credential {
            Credential::Key { .. } => None,
            Credential::Certificate(certificate) => Some(certificate),
        }
    }

    pub(super) fn info(&self, name: Option<String>) -> SignerInfo {
        let certificate = self.certificate();
        SignerInfo {
            scheme: self.scheme,
            id: self.id().to_owned(),
            is_key: certificate.is_none(),
            name: name.or_else(|| self.owner.clone()),
            signed_at: self.signed_at,
            repository: certificate.and_then(|certificate| certificate.repository.clone()),
            git_ref: certificate.and_then(|certificate| certificate.git_ref.clone()),
            commit: certificate.and_then(|certificate| certificate.commit.clone()),
        }
    }
}
