//! An OpenPGP signature over data.

use pgp::crypto::hash::HashAlgorithm;
use pgp::packet::{Signature as Packet, SignatureType, SignatureVersion, SignatureVersionSpecific, SubpacketData};
use pgp::types::{KeyVersion, VerifyingKey};

use super::certificate::{Certificate, raw_key};
use super::packets::{issuer, names_as_issuer, time};
use super::validity::{self, Valid};
use crate::trust::key::Key;
use crate::trust::schemes::Detached;
use crate::trust::signature::Signature;
use crate::trust::signer::Credential;
use crate::trust::verification::{Verdict, Verification};
use crate::trust::{SignatureError, Signer, TrustPolicy};
use crate::util::time::{self as times, Time};

pub fn of(packet: Packet) -> Signature {
    if packet.config().is_none() {
        let why = "it is an OpenPGP signature of a version other than 3, 4 and 6. Check it with gpgv";
        return Signature::unusable(SignatureError::Unsupported(why.into()));
    }
    if !matches!(packet.typ(), Some(SignatureType::Binary | SignatureType::Text)) {
        return Signature::unusable(SignatureError::Damaged(
            "it is an OpenPGP signature on a key, and not on data".into(),
        ));
    }
    Signature::detached(format!("the OpenPGP key or subkey {} (--trust FILE)", issuer(&packet)), DataSignature(packet))
}

struct DataSignature(Packet);

/// A key that the signature names, with the certificate that holds it.
type Issuer<'a> = (&'a Key, &'a Certificate, &'a dyn VerifyingKey);

impl Detached for DataSignature {
    fn start<'a>(&'a self, policy: &'a TrustPolicy) -> Verification<'a> {
        self.try_start(policy).unwrap_or_else(Verification::failed)
    }
}

impl DataSignature {
    /// The crate's own `verify` reads the data itself. These are the same steps, with the data pushed in.
    fn try_start<'a>(&'a self, policy: &'a TrustPolicy) -> Result<Verification<'a>, SignatureError> {
        let packet = &self.0;
        let mut issuers: Vec<Issuer<'a>> = Vec::new();
        for (key, certificate) in policy.keys::<Certificate>() {
            for signing_key in certificate.keys().filter(|signing_key| names_as_issuer(packet, *signing_key)) {
                issuers.push((key, certificate, signing_key));
            }
        }
        if issuers.is_empty() {
            let weak = policy.weak_signer(|weak: &Certificate| weak.keys().any(|key| names_as_issuer(packet, key)));
            return Err(weak.unwrap_or_else(|| SignatureError::unknown_key(&issuer(packet))));
        }
        let config = packet.config().ok_or_else(super::damaged)?;
        if matches!(config.hash_alg, HashAlgorithm::Md5 | HashAlgorithm::Sha1 | HashAlgorithm::Ripemd160) {
            let why = format!("it was made with {}, which can be forged. Ask for one with SHA-256", config.hash_alg);
            return Err(SignatureError::Unsupported(why));
        }
        let is_critical_notation = |subpacket: &pgp::packet::Subpacket| {
            subpacket.is_critical && matches!(subpacket.data, SubpacketData::Notation(_))
        };
        let unknown =
            || SignatureError::Unsupported("it has an algorithm or a critical part that we do not know".into());
        if config.hashed_subpackets().any(is_critical_notation) {
            return Err(unknown());
        }
        let mut hasher = config.hash_alg.new_hasher().map_err(|_| unknown())?;
        if let SignatureVersionSpecific::V6 { salt } = &config.version_specific {
            hasher.update(salt);
        }
        let line_ends = LineEnds { is_text: config.typ == SignatureType::Text, last_byte: 0 };
        Ok(Verification::streamed(
            (hasher, line_ends),
            |(hasher, line_ends), chunk| line_ends.convert(chunk, |bytes| hasher.update(bytes)),
            move |(mut hasher, _), message| {
                message.require_bytes()?;
                let length = config.hash_signature_data(&mut hasher).map_err(|_| unknown())?;
                hasher.update(&config.trailer(length).map_err(|_| unknown())?);
                let digest = hasher.finalize();
                let mut verdict = Err(SignatureError::Mismatch);
                for issuer in issuers.into_iter().filter(|(.., key)| self.holds(*key, &digest)) {
                    verdict = verdict.or_else(|_| self.signer(issuer, policy.now));
                }
                verdict
            },
        ))
    }

    fn holds(&self, key: &dyn VerifyingKey, digest: &[u8]) -> bool {
        let (Some(algorithm), Some(signature)) = (self.0.hash_alg(), self.0.signature()) else { return false };
        (key.version() == KeyVersion::V6) == (self.0.version() == SignatureVersion::V6)
            && self.0.signed_hash_value().is_some_and(|start| digest.starts_with(&start))
            && key.verify(algorithm, digest, signature).is_ok()
    }

    fn signer(&self, (key, certificate, signing_key): Issuer<'_>, now: Time) -> Verdict {
        let signed_at = time(self.0.created().ok_or_else(super::damaged)?);
        let Valid { user_id, warning } = validity::check(certificate, signing_key, signed_at, now)?;
        if times::staleness(signed_at, None, now).is_some() {
            return Err(SignatureError::Expired(format!("it is dated {}, in the future", times::format(signed_at))));
        }
        if let Some(end) = validity::end_of_signature(&self.0).filter(|end| now >= *end) {
            return Err(SignatureError::Expired(format!("it was made to expire on {}", end.date_naive())));
        }
        let raw_keys = vec![raw_key(&certificate.primary), raw_key(signing_key)];
        let credential = Credential::Key { id: key.id.clone(), encoded: key.encoded.clone(), raw_keys };
        Ok(Signer { owner: user_id, signed_at: Some(signed_at), warning, ..Signer::new("openpgp", credential) })
    }
}

/// A signature over text is made with CRLF for every line end.
struct LineEnds {
    is_text: bool,
    last_byte: u8,
}

impl LineEnds {
    fn convert(&mut self, chunk: &[u8], mut out: impl FnMut(&[u8])) {
        if !self.is_text {
            return out(chunk);
        }
        for line in chunk.split_inclusive(|byte| *byte == b'\n') {
            match line.strip_suffix(b"\n") {
                Some(text) if *text.last().unwrap_or(&self.last_byte) != b'\r' => {
                    out(text);
                    out(b"\r\n");
                }
                _ => out(line),
            }
            self.last_byte = *line.last().unwrap_or(&self.last_byte);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn line_ends_do_not_depend_on_where_chunks_end() {
        for length in 1..12 {
            let (mut line_ends, mut converted) = (LineEnds { is_text: true, last_byte: 0 }, Vec::<u8>::new());
            for chunk in b"\na\r\n\nb\rc\n".chunks(length) {
                line_ends.convert(chunk, |bytes| converted.extend(bytes));
            }
            assert_eq!(converted, b"\r\na\r\n\r\nb\rc\r\n", "{length}");
        }
    }
}
