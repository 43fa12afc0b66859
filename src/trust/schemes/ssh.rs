//! Signatures made by `ssh-keygen -Y sign`.

use ssh_key::{Algorithm, HashAlg, PublicKey, SshSig};

use crate::model::quote;
use crate::trust::{Key, Material, NAMESPACE, SignatureError, does_not_match};

const SHORTEST_RSA_BITS: u32 = 2048;

pub fn key(algorithm: &str, base64: &str) -> Result<Key, String> {
    let key = PublicKey::from_openssh(&format!("{algorithm} {base64}"))
        .map_err(|_| "the SSH public key is damaged or cut short")?;
    if key.key_data().rsa().is_some_and(|rsa| rsa.key_size() < SHORTEST_RSA_BITS) {
        return Err(format!("an RSA key needs at least {SHORTEST_RSA_BITS} bits"));
    }
    match key.algorithm() {
        Algorithm::Ed25519
        | Algorithm::Ecdsa { .. }
        | Algorithm::Rsa { .. }
        | Algorithm::SkEd25519
        | Algorithm::SkEcdsaSha2NistP256 => {
            Ok(Key::new(key.fingerprint(HashAlg::Sha256).to_string(), Material::Ssh(key)))
        }
        _ => Err("expected an Ed25519, ECDSA or RSA key; DSA keys and certificates are not supported".into()),
    }
}

pub fn signers<'a>(payload: &[u8], armored: &str, keys: &'a [Key]) -> Result<Vec<&'a Key>, SignatureError> {
    let signature = SshSig::from_pem(armored)
        .map_err(|_| SignatureError::Invalid("the SSH signature is damaged or cut short".into()))?;
    if signature.namespace() != NAMESPACE {
        let found = quote(signature.namespace());
        return Err(SignatureError::Invalid(format!(
            "expected the namespace `{NAMESPACE}` (ssh-keygen -n), found {found}"
        )));
    }
    // The signature carries its key, which tells a changed manifest from an unknown signer.
    let signer = PublicKey::from(signature.public_key().clone());
    signer.verify(NAMESPACE, payload, &signature).map_err(|_| does_not_match())?;
    let trusted: Vec<_> = keys
        .iter()
        .filter(|key| matches!(&key.material, Material::Ssh(key) if key.key_data() == signer.key_data()))
        .collect();
    if trusted.is_empty() {
        return Err(SignatureError::Untrusted(format!(
            "it was made by the key {}, which is not trusted",
            signer.fingerprint(HashAlg::Sha256)
        )));
    }
    Ok(trusted)
}
