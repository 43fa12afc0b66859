//! Signatures of minisign and of signify. The two share their keys, and signify's signature is the first half of
//! minisign's legacy form.

use ed25519_dalek::VerifyingKey;

use super::ed25519::Streams;
use super::{Detached, Scheme};
use crate::trust::key::{Key, RawKey};
use crate::trust::key_file::{KeyFile, KeyFileError};
use crate::trust::signature::{Parsed, Signature};
use crate::trust::verification::Verification;
use crate::trust::{SignatureError, Signer, TrustPolicy, inline};
use crate::util::digest::Algorithm;
use crate::util::text;

const COMMENT: &str = "untrusted comment:";
const TRUSTED_COMMENT: &str = "trusted comment: ";

pub struct Minisign;

impl Scheme for Minisign {
    fn parse_keys(&self, _: &[u8], text: &str) -> Option<Result<KeyFile, KeyFileError>> {
        let is_bare_key = text.trim().starts_with("RW") && !text.trim().contains(' ');
        if !(text.trim().starts_with(COMMENT) || is_bare_key) || text.contains("-----BEGIN ") {
            return None;
        }
        let mut file = KeyFile::default();
        for (line, number) in text.lines().map(|line| line.trim_start_matches('\u{feff}').trim()).zip(1..) {
            if line.contains(' ') && !line.starts_with(COMMENT) {
                return Some(Err((number, "expected a minisign or signify public key".into())));
            }
            if !line.is_empty() && !line.starts_with(COMMENT) {
                file.add(number, parse_key(line).ok_or_else(|| "expected a minisign or signify public key".into()));
            }
        }
        Some(Ok(file))
    }

    fn parse_signatures(&self, bytes: &[u8], text: &str) -> Option<Result<Parsed, SignatureError>> {
        if !text.starts_with(COMMENT) {
            return None;
        }
        let parsed = match inline::split(bytes) {
            Some(Ok(inline)) if !inline.is_openpgp => {
                parse_all(&inline.signature).map(|parsed| Parsed { message: Some(inline.message), ..parsed })
            }
            _ => parse_all(&text::utf8_or_raw(bytes)),
        };
        Some(parsed.ok_or_else(|| SignatureError::damaged("the minisign or signify signature")))
    }
}

/// Keys and signatures are two bytes that name the algorithm, eight of the key's id, and the rest.
fn split(base64: &[u8]) -> Option<([u8; 2], String, Vec<u8>)> {
    let bytes = text::base64(base64)?;
    let (algorithm, rest) = bytes.split_first_chunk()?;
    let (id, rest) = rest.split_first_chunk()?;
    Some((*algorithm, format!("{:016X}", u64::from_le_bytes(*id)), rest.to_vec()))
}

fn parse_key(line: &str) -> Option<Key> {
    let (algorithm, id, raw) = split(line.as_bytes())?;
    let public = VerifyingKey::try_from(raw.as_slice()).ok()?;
    // Anyone can forge a signature under a weak key.
    if !matches!(&algorithm, b"Ed" | b"ED") || public.is_weak() {
        return None;
    }
    Some(Key::new(id, format!("minisign {line}"), vec![RawKey::of(&raw)], PublicKey(public)))
}

struct PublicKey(VerifyingKey);

struct MinisignSignature {
    key_id: String,
    signature: ed25519_dalek::Signature,
    /// Whether it signs the file's BLAKE2b digest, and not the file.
    is_prehashed: bool,
    /// The trusted comment with its own signature, which signify does not have.
    comment: Option<(Vec<u8>, ed25519_dalek::Signature)>,
}

fn parse_all(bytes: &[u8]) -> Option<Parsed> {
    let lines = bytes.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii_start);
    let mut lines = lines.filter(|line| !line.is_empty()).peekable();
    let mut signatures = Vec::new();
    while lines.next_if(|line| line.starts_with(COMMENT.as_bytes())).is_some() {
        let (algorithm, key_id, signature) = split(lines.next()?)?;
        let mut comment = None;
        if let Some(line) = lines.next_if(|line| line.starts_with(TRUSTED_COMMENT.trim().as_bytes())) {
            // The comment is signed to its last byte, so only a line end is taken off.
            let signed = line.strip_suffix(b"\r").unwrap_or(line).strip_prefix(TRUSTED_COMMENT.as_bytes())?;
            comment = Some((signed.to_vec(), text::base64(lines.next()?)?.as_slice().try_into().ok()?));
        }
        let is_prehashed = match &algorithm {
            b"Ed" => false,
            b"ED" if comment.is_some() => true,
            _ => return None,
        };
        let tool = if comment.is_some() { "minisign" } else { "signify" };
        let claim = format!("the {tool} key {key_id} (--trust FILE)");
        let signature = signature.as_slice().try_into().ok()?;
        signatures.push(Signature::detached(claim, MinisignSignature { key_id, signature, is_prehashed, comment }));
    }
    Some(Parsed { has_other_content: lines.next().is_some(), ..Parsed::of(signatures) })
}

impl Detached for MinisignSignature {
    fn start<'a>(&'a self, policy: &'a TrustPolicy) -> Verification<'a> {
        let mut keys = policy.keys::<PublicKey>();
        keys.retain(|(key, _)| key.id == self.key_id);
        if keys.is_empty() {
            return Verification::failed(SignatureError::unknown_key(&self.key_id));
        }
        keys.retain(|(_, PublicKey(public))| self.comment_holds(public));
        let scheme = if self.comment.is_some() { "minisign" } else { "signify" };
        let signer = move |key| Signer { file_name: self.file_name(), ..Signer::of_key(scheme, key) };
        if self.is_prehashed {
            return Verification::by_digests(vec![Algorithm::Blake2b512], move |message| {
                let digest = message.digest(Algorithm::Blake2b512)?;
                let found = keys.iter().find(|(_, public)| public.0.verify_strict(digest, &self.signature).is_ok());
                found.map(|(key, _)| signer(key)).ok_or(SignatureError::Mismatch)
            });
        }
        let mut streams = Streams::default();
        for (key, PublicKey(public)) in keys {
            streams.add(key, public, &self.signature);
        }
        Verification::streamed(streams, Streams::update, move |streams, message| {
            message.require_bytes()?;
            streams.finish().map(signer).ok_or(SignatureError::Mismatch)
        })
    }
}

impl MinisignSignature {
    /// minisign writes `file:NAME` between tabs. Its port to Go writes `filename:`, and rsign keeps the folders.
    fn file_name(&self) -> Option<String> {
        let comment = String::from_utf8_lossy(&self.comment.as_ref()?.0);
        // A name may have spaces, so they part the fields only in a comment that was written by hand, without tabs.
        let mut fields = comment.split(if comment.contains('\t') { '\t' } else { ' ' });
        let path = fields.find_map(|field| field.strip_prefix("file:").or(field.strip_prefix("filename:")))?;
        path.rsplit(['/', '\\']).next().filter(|name| !name.is_empty()).map(str::to_owned)
    }

    fn comment_holds(&self, public: &VerifyingKey) -> bool {
        let Some((comment, signature)) = &self.comment else { return true };
        public.verify_strict(&[&self.signature.to_bytes(), comment.as_slice()].concat(), signature).is_ok()
    }
}
