//! Decides whether the keys that made a signature are trusted.

use super::{Key, SignatureError};
use crate::util::time::Time;

/// Proof that a trusted key made a signature. Its field is private, so only [`decide`] can build one.
#[derive(Clone, Debug)]
pub struct Trusted {
    key_id: String,
}

impl Trusted {
    pub fn key_id(&self) -> &str {
        &self.key_id
    }
}

/// Accepts the first signer whose restrictions all hold. One key may be listed several times, with different ones.
pub(super) fn decide(signers: &[&Key], identity: Option<&str>, now: Time) -> Result<Trusted, SignatureError> {
    let mut last_error = SignatureError::Untrusted("it was made by a key that is not among the trusted ones".into());
    for key in signers {
        match check_restrictions(key, identity, now) {
            Ok(()) => return Ok(Trusted { key_id: key.id.clone() }),
            Err(error) => last_error = error,
        }
    }
    Err(last_error)
}

fn check_restrictions(key: &Key, identity: Option<&str>, now: Time) -> Result<(), SignatureError> {
    let id = &key.id;
    if !key.allows_our_namespace {
        return Err(SignatureError::Untrusted(format!("the key {id} is not allowed to sign in this namespace")));
    }
    if key.identity.is_some() && key.identity.as_deref() != identity {
        return Err(SignatureError::Untrusted(format!("the key {id} is trusted for another identity only")));
    }
    if let Some(end) = key.not_after
        && now > end
    {
        return Err(SignatureError::Expired(format!("the key {id} was valid until {}", end.date_naive())));
    }
    if let Some(start) = key.not_before
        && now < start
    {
        return Err(SignatureError::Expired(format!("the key {id} is valid from {}", start.date_naive())));
    }
    Ok(())
}
