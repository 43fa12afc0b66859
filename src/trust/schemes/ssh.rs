//! Signatures made by `ssh-keygen -Y sign`.

use ssh_key::{Algorithm, HashAlg, PublicKey, SshSig};

use super::{Scheme, SignatureFile};
use crate::model::quote;
use crate::trust::{Key, KeyFileError, NAMESPACE, SignatureError, allowed_signers};
use crate::util::text;

const BEGIN: &str = "-----BEGIN SSH SIGNATURE";
const SHORTEST_RSA_BITS: u32 = 2048;

pub struct Ssh;

impl Scheme for Ssh {
    fn name(&self) -> &'static str {
        "SSH"
    }

    /// An allowed-signers line starts with any name, so no marker tells such a file.
    fn recognises_keys(&self, _: &str) -> bool {
        true
    }

    fn parse_keys(&self, text: &str) -> Result<Vec<Key>, KeyFileError> {
        allowed_signers::parse(text)
    }

    fn recognises_signature(&self, file: &SignatureFile<'_>) -> bool {
        file.text.starts_with(BEGIN)
    }

    fn signers<'a>(
        &self,
        payload: &[u8],
        file: &SignatureFile<'_>,
        keys: &'a [Key],
    ) -> Result<Vec<&'a Key>, SignatureError> {
        let signature = SshSig::from_pem(&file.text)
            .map_err(|_| SignatureError::Invalid("the SSH signature is damaged or cut short".into()))?;
        if signature.namespace() != NAMESPACE {
            let found = quote(signature.namespace());
            let why = format!("expected the namespace `{NAMESPACE}` (ssh-keygen -n), found {found}");
            return Err(SignatureError::Invalid(why));
        }
        // The signature carries its key, so we can tell a changed manifest from an unknown signer.
        let signer = PublicKey::from(signature.public_key().clone());
        signer.verify(NAMESPACE, payload, &signature).map_err(|_| SignatureError::mismatch())?;
        let is_signer = |key: &&Key| key.material::<PublicKey>().is_some_and(|key| key.key_data() == signer.key_data());
        let signers: Vec<_> = keys.iter().filter(is_signer).collect();
        if signers.is_empty() {
            let id = signer.fingerprint(HashAlg::Sha256);
            return Err(SignatureError::Untrusted(format!("it was made by the key {id}, which is not trusted")));
        }
        Ok(signers)
    }
}

pub fn parse_key(algorithm: &str, base64: &str) -> Result<Key, String> {
    let encoded = format!("{algorithm} {base64}");
    let key = PublicKey::from_openssh(&encoded).map_err(|_| "the SSH public key is damaged or cut short")?;
    if key.key_data().rsa().is_some_and(|rsa| rsa.key_size() < SHORTEST_RSA_BITS) {
        return Err(format!("an RSA key needs at least {SHORTEST_RSA_BITS} bits"));
    }
    match key.algorithm() {
        Algorithm::Ed25519
        | Algorithm::Ecdsa { .. }
        | Algorithm::Rsa { .. }
        | Algorithm::SkEd25519
        | Algorithm::SkEcdsaSha2NistP256 => Ok(Key::new(key.fingerprint(HashAlg::Sha256).to_string(), encoded, key)),
        _ => Err("expected an Ed25519, ECDSA or RSA key; DSA keys and certificates are not supported".into()),
    }
}

/// Reads no further than the namespace, so the start of a file is enough.
pub fn claims_our_namespace(file: &SignatureFile<'_>) -> bool {
    if !file.text.starts_with(BEGIN) {
        return false;
    }
    let mut body: Vec<u8> = file.text.lines().skip(1).flat_map(str::bytes).take_while(|byte| *byte != b'-').collect();
    body.truncate(body.len() - body.len() % 4);
    text::base64(&body).is_some_and(|blob| namespace_of(&blob) == Some(NAMESPACE.as_bytes()))
}

/// A signature starts with `SSHSIG`, four bytes of version, the public key and the namespace.
fn namespace_of(blob: &[u8]) -> Option<&[u8]> {
    let after_version = blob.strip_prefix(b"SSHSIG")?.get(4..)?;
    let (_public_key, rest) = split_field(after_version)?;
    let (namespace, _) = split_field(rest)?;
    Some(namespace)
}

/// Splits off a field that its length precedes.
fn split_field(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (length, rest) = bytes.split_first_chunk()?;
    rest.split_at_checked(u32::from_be_bytes(*length) as usize)
}
