//! What a report says of a signature, and of who made it.

use serde_json::{Value, json};

use crate::util::time::{self, Time};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum SignatureCheck {
    #[default]
    NotChecked,
    Failed,
    /// There is one signer for each person, and at least one.
    Verified {
        signers: Vec<SignerInfo>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SignerInfo {
    pub scheme: &'static str,
    /// A key's id, or a certificate's identity.
    pub id: String,
    pub is_key: bool,
    pub name: Option<String>,
    pub signed_at: Option<Time>,
    /// What a build's certificate says was built.
    pub repository: Option<String>,
    pub git_ref: Option<String>,
    pub commit: Option<String>,
}

impl SignatureCheck {
    pub fn to_json(&self) -> Value {
        match self {
            Self::NotChecked => json!({"status": "not-checked"}),
            Self::Failed => json!({"status": "failed"}),
            Self::Verified { signers } => json!({
                "status": "verified",
                "keyId": signers.first().map(|signer| &signer.id),
                "signers": signers.iter().map(SignerInfo::to_json).collect::<Value>(),
            }),
        }
    }
}

impl SignerInfo {
    /// The scheme of a checksum list that the caller's policy names as a signer.
    pub const OWN_LIST: &str = "checksums";

    pub fn to_json(&self) -> Value {
        let members = [
            ("scheme", Some(self.scheme.to_owned())),
            ("id", Some(self.id.clone())),
            ("name", self.name.clone()),
            ("signedAt", self.signed_at.map(time::format)),
            ("repository", self.repository.clone()),
            ("ref", self.git_ref.clone()),
            ("commit", self.commit.clone()),
        ];
        members.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
    }
}

impl std::fmt::Display for SignerInfo {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.scheme == Self::OWN_LIST {
            f.write_str("your own list ")?;
        }
        match &self.name {
            Some(name) => write!(f, "{} ({name})", self.id),
            None => f.write_str(&self.id),
        }
    }
}
