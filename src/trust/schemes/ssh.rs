//! Signatures made by `ssh-keygen -Y sign`.

use ssh_key::encoding::{Decode, Decoder};
use ssh_key::public::KeyData;
use ssh_key::{HashAlg, PublicKey, SshSig};

use super::{Detached, Scheme, armour};
use crate::model::quote;
use crate::trust::error::CHANGED;
use crate::trust::key::{Key, RawKey, SHORTEST_RSA_BITS};
use crate::trust::key_file::{KeyFile, KeyFileError};
use crate::trust::signature::{Parsed, Signature};
use crate::trust::verification::Verification;
use crate::trust::{FILE_NAMESPACE, NAMESPACE, SignatureError, Signer, TrustPolicy, allowed_signers};
use crate::util::digest::Algorithm;
use crate::util::text;

const BEGIN: &str = "-----BEGIN SSH SIGNATURE";

pub struct Ssh;

impl Scheme for Ssh {
    /// An allowed-signers line starts with any name, so no marker tells such a file.
    fn parse_keys(&self, _: &[u8], text: &str) -> Option<Result<KeyFile, KeyFileError>> {
        Some(allowed_signers::parse(text))
    }

    fn parse_signatures(&self, _: &[u8], text: &str) -> Option<Result<Parsed, SignatureError>> {
        if !text.starts_with(BEGIN) {
            return None;
        }
        let (blocks, has_other_content) = armour::blocks(text);
        let signatures: Option<_> = blocks.iter().map(|block| parse_signature(block.bytes.as_deref()?)).collect();
        let parsed = signatures.map(|signatures| Parsed { has_other_content, ..Parsed::of(signatures) });
        Some(parsed.ok_or_else(|| SignatureError::damaged("the SSH signature")))
    }
}

fn parse_signature(blob: &[u8]) -> Option<Signature> {
    let (public_key, _namespace) = key_and_namespace(blob)?;
    let (key_type, _) = split_field(public_key)?;
    if key_type.ends_with(b"-cert-v01@openssh.com") || key_type == b"ssh-dss" {
        let why =
            "it was made with an SSH certificate or a DSA key. Have it signed with a plain Ed25519, ECDSA or RSA key";
        return Some(Signature::unusable(SignatureError::Unsupported(why.into())));
    }
    let mut decoder = Decoder::from_bytes(blob).ok()?;
    let signature = SshSig::decode(&mut decoder).ok().filter(|_| decoder.is_finished())?;
    let claim = format!("the SSH key {} (--trust FILE)", signature.public_key().fingerprint(HashAlg::Sha256));
    Some(Signature::detached(claim, signature))
}

impl Detached for SshSig {
    fn start<'a>(&'a self, policy: &'a TrustPolicy) -> Verification<'a> {
        let namespace = self.namespace();
        if namespace != NAMESPACE && namespace != FILE_NAMESPACE {
            let why = format!(
                "expected the namespace `{NAMESPACE}` (ssh-keygen -n), or `{FILE_NAMESPACE}` outside a bundle, found {}",
                quote(namespace)
            );
            return Verification::failed(SignatureError::Unverified(why));
        }
        let algorithm = if self.hash_alg() == HashAlg::Sha256 { Algorithm::Sha256 } else { Algorithm::Sha512 };
        Verification::by_digests(vec![algorithm], move |message| {
            if let Some(refusal) = policy.weak_signer(|weak: &Option<KeyData>| weak.as_ref() == Some(self.public_key()))
            {
                return Err(refusal);
            }
            // The signature carries its key, so we can tell a changed file from an unknown signer.
            let signer = PublicKey::from(self.public_key().clone());
            let holds = signer.verify_prehash(namespace, message.digest(algorithm)?, self).is_ok();
            let known = policy.keys::<PublicKey>().into_iter().find(|(_, key)| key.key_data() == signer.key_data());
            match (known, holds) {
                (Some((key, _)), true) => {
                    Ok(Signer { namespace: Some(namespace.into()), ..Signer::of_key("ssh", key) })
                }
                (Some(_), false) => Err(SignatureError::Mismatch),
                (None, true) => Err(SignatureError::unknown_key(&signer.fingerprint(HashAlg::Sha256).to_string())),
                (None, false) => Err(SignatureError::Unverified(CHANGED.into())),
            }
        })
    }
}

pub fn parse_key(algorithm: &str, base64: &str) -> Result<Key, String> {
    let encoded = format!("{algorithm} {base64}");
    if algorithm.ends_with("-cert-v01@openssh.com") {
        return Err("SSH certificates are not supported; give the key itself".into());
    }
    let key = PublicKey::from_openssh(&encoded).map_err(|_| "the SSH public key is damaged or cut short")?;
    let raw = match key.key_data() {
        KeyData::Ed25519(key) => Some(RawKey::of(key.as_ref())),
        KeyData::SkEd25519(key) => Some(RawKey::of(key.public_key().as_ref())),
        KeyData::Ecdsa(key) => Some(RawKey::of_point(key.as_sec1_bytes())),
        KeyData::SkEcdsaSha2NistP256(key) => Some(RawKey::of_point(key.ec_point().as_bytes())),
        KeyData::Rsa(key) => Some(RawKey::of(key.n().as_bytes())),
        _ => None,
    };
    let id = key.fingerprint(HashAlg::Sha256).to_string();
    Ok(Key::new(id.clone(), format!("ssh {id}"), Vec::from_iter(raw), key))
}

pub fn weak_unless_usable(key: Key) -> Key {
    let public = key.material::<PublicKey>().map(|public| public.key_data().clone());
    let why = match public.as_ref().and_then(KeyData::rsa) {
        Some(rsa) if (rsa.key_size() as usize) < SHORTEST_RSA_BITS => {
            format!("an RSA key needs at least {SHORTEST_RSA_BITS} bits")
        }
        _ if key.raw_keys.is_empty() => "expected an Ed25519, ECDSA or RSA key; DSA keys are not supported".into(),
        _ => return key,
    };
    Key::weak(key.id, public, why)
}

/// Whether a file that starts with `head` is an SSH signature in our namespace. It says nothing of its validity.
pub fn is_bundle_signature(head: &[u8]) -> bool {
    let text = text::decode(head).text;
    if !text.trim_start().starts_with(BEGIN) {
        return false;
    }
    let lines = text.trim_start().lines().skip(1);
    let mut body: Vec<u8> = lines.flat_map(|line| line.trim().bytes()).take_while(|byte| *byte != b'-').collect();
    body.truncate(body.len() - body.len() % 4);
    let blob = text::base64(&body);
    blob.as_deref().and_then(key_and_namespace).is_some_and(|(_, namespace)| namespace == NAMESPACE.as_bytes())
}

/// A signature starts with `SSHSIG`, four bytes of version, the public key and the namespace.
fn key_and_namespace(blob: &[u8]) -> Option<(&[u8], &[u8])> {
    let after_version = blob.strip_prefix(b"SSHSIG")?.get(4..)?;
    let (public_key, rest) = split_field(after_version)?;
    let (namespace, _) = split_field(rest)?;
    Some((public_key, namespace))
}

/// Splits off a field that its length precedes.
fn split_field(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (length, rest) = bytes.split_first_chunk()?;
    rest.split_at_checked(u32::from_be_bytes(*length) as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fixture(name: &str) -> Vec<u8> {
        std::fs::read(format!("{}/tests/fixtures/signed/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
    }

    #[test]
    fn a_bundle_signature_is_told_by_its_start() {
        for tool in ["ssh-ed25519", "ssh-rsa", "minisign", "openssl-ed25519"] {
            assert_eq!(
                is_bundle_signature(&fixture(&format!("signatures/{tool}.sig"))),
                tool.starts_with("ssh"),
                "{tool}"
            );
        }
        assert!(!is_bundle_signature(&fixture("other-namespace.sig")));
        let signature = fixture("signatures/ssh-ed25519.sig");
        for length in 0..signature.len() {
            assert_eq!(is_bundle_signature(&signature[..length]), length >= 143, "{length}");
        }
    }
}
