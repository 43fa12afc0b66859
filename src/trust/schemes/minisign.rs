//! Signatures made by `minisign -S`.

use minisign_verify::{Error, PublicKey, Signature};

use crate::trust::{Key, Material, SignatureError, does_not_match};
use crate::util::text;

pub fn is_key_file(text: &str) -> bool {
    let text = text.trim_start();
    text.starts_with("untrusted comment:") || (text.starts_with("RW") && !text.trim_end().contains(' '))
}

pub fn keys(text: &str) -> Result<Vec<Key>, (usize, String)> {
    let lines = text
        .lines()
        .map(str::trim)
        .zip(1..)
        .filter(|(line, _)| !line.is_empty() && !line.starts_with("untrusted comment:"));
    lines.map(|(line, number)| key(line).ok_or((number, "expected a minisign public key".into()))).collect()
}

fn key(line: &str) -> Option<Key> {
    let number = u64::from_le_bytes(text::base64(line.as_bytes())?.get(2..10)?.try_into().ok()?);
    Some(Key::new(format!("{number:016X}"), Material::Minisign(PublicKey::from_base64(line).ok()?)))
}

pub fn signers<'a>(payload: &[u8], lines: &str, keys: &'a [Key]) -> Result<Vec<&'a Key>, SignatureError> {
    let signature = Signature::decode(lines)
        .map_err(|_| SignatureError::Invalid("the minisign signature is damaged or cut short".into()))?;
    let (mut signers, mut refusal) = (Vec::new(), None);
    for key in keys {
        let Material::Minisign(public) = &key.material else { continue };
        match public.verify(payload, &signature, false) {
            Ok(()) => signers.push(key),
            Err(Error::UnexpectedKeyId) => {}
            Err(Error::InvalidSignature) => refusal = Some(does_not_match()),
            Err(_) => {
                refusal =
                    Some(SignatureError::Invalid("minisign's legacy form is not accepted; sign without -l".into()))
            }
        }
    }
    refusal.filter(|_| signers.is_empty()).map_or(Ok(signers), Err)
}
