//! Signatures made by `minisign -S`.

use minisign_verify::{Error, PublicKey, Signature};

use super::{Scheme, SignatureFile};
use crate::trust::{Key, KeyFileError, SignatureError};
use crate::util::text;

const COMMENT: &str = "untrusted comment:";

pub struct Minisign;

impl Scheme for Minisign {
    fn name(&self) -> &'static str {
        "minisign"
    }

    fn recognises_keys(&self, text: &str) -> bool {
        let text = text.trim();
        let is_bare_key = text.starts_with("RW") && !text.contains(' ');
        (text.starts_with(COMMENT) || is_bare_key) && !text.contains("-----BEGIN ")
    }

    fn parse_keys(&self, text: &str) -> Result<Vec<Key>, KeyFileError> {
        let mut keys = Vec::new();
        for (line, number) in text.lines().map(str::trim).zip(1..) {
            if !line.is_empty() && !line.starts_with(COMMENT) {
                keys.push(parse_key(line).ok_or((number, "expected a minisign public key".into()))?);
            }
        }
        Ok(keys)
    }

    fn recognises_signature(&self, file: &SignatureFile<'_>) -> bool {
        file.text.starts_with(COMMENT)
    }

    fn signers<'a>(
        &self,
        payload: &[u8],
        file: &SignatureFile<'_>,
        keys: &'a [Key],
    ) -> Result<Vec<&'a Key>, SignatureError> {
        let signature = Signature::decode(&file.text)
            .map_err(|_| SignatureError::Invalid("the minisign signature is damaged or cut short".into()))?;
        let (mut signers, mut last_error) = (Vec::new(), None);
        for key in keys {
            let Some(public) = key.material::<PublicKey>() else { continue };
            let allow_legacy = false;
            match public.verify(payload, &signature, allow_legacy) {
                Ok(()) => signers.push(key),
                Err(Error::UnexpectedKeyId) => {}
                Err(Error::InvalidSignature) => last_error = Some(SignatureError::mismatch()),
                Err(_) => {
                    let why = "minisign's legacy form is not accepted; sign without -l";
                    last_error = Some(SignatureError::Invalid(why.into()));
                }
            }
        }
        match last_error {
            Some(error) if signers.is_empty() => Err(error),
            _ => Ok(signers),
        }
    }
}

/// A key is two bytes that name the algorithm, eight of its id, and the Ed25519 key.
fn parse_key(line: &str) -> Option<Key> {
    let id = u64::from_le_bytes(text::base64(line.as_bytes())?.get(2..10)?.try_into().ok()?);
    Some(Key::new(format!("{id:016X}"), format!("minisign {line}"), PublicKey::from_base64(line).ok()?))
}
