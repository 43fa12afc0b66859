//! The ways of signing. To add one, write a file that implements [`Scheme`] and put it first in [`SCHEMES`].

mod armour;
mod ed25519;
mod minisign;
#[cfg_attr(not(feature = "openpgp"), path = "openpgp/absent.rs")]
mod openpgp;
pub mod pem;
pub mod sigstore;
pub mod ssh;

use super::key::Key;
use super::key_file::{KeyFile, KeyFileError};
use super::signature::Parsed;
use super::verification::{Verdict, Verification};
use super::{SignatureError, TrustPolicy};
use crate::util::{limits, text};

/// The first scheme that recognises a file reads it. A bare signature and an allowed-signers file have no marker, so
/// their schemes come last.
pub(super) static SCHEMES: &[&dyn Scheme] =
    &[&minisign::Minisign, &sigstore::Sigstore, &openpgp::OpenPgp, &pem::Pem, &ssh::Ssh];

/// A scheme says who signed. It does not decide whether they are trusted.
///
/// Both parsers are given a file's bytes and its text, and give nothing if it belongs to another scheme.
pub(super) trait Scheme: Sync {
    fn parse_keys(&self, bytes: &[u8], text: &str) -> Option<Result<KeyFile, KeyFileError>>;

    fn parse_signatures(&self, bytes: &[u8], text: &str) -> Option<Result<Parsed, SignatureError>>;

    /// Lets the copies of one key, from whichever files, learn from each other.
    fn merge_copies(&self, _keys: &mut [&mut Key]) {}
}

/// A signature over bytes.
pub(super) trait Detached: Send + Sync {
    fn start<'a>(&'a self, policy: &'a TrustPolicy) -> Verification<'a>;
}

/// A signature over a statement that it holds itself.
pub(super) trait Envelope: Send + Sync {
    fn signer(&self, policy: &TrustPolicy) -> Verdict;
}

pub(super) fn parse(bytes: &[u8]) -> Result<Parsed, SignatureError> {
    let decoded = text::decode(bytes);
    let text = decoded.text.trim();
    if text.is_empty() {
        return Err(SignatureError::Damaged(
            "the file is empty, so its download or the command that signs has failed".into(),
        ));
    }
    // A file that holds a list as well may be as large as a list.
    limits::SIGNED_BYTES.check(bytes.len())?;
    if text::is_lfs_pointer(bytes) {
        return Err(SignatureError::Damaged("it is a Git LFS pointer. Run `git lfs pull`".into()));
    }
    if text::is_web_page(text) {
        return Err(SignatureError::Damaged("it is a web page, so its download has failed".into()));
    }
    let Some(parsed) = SCHEMES.iter().find_map(|scheme| scheme.parse_signatures(bytes, text)).transpose()? else {
        let why = "expected a signature of Sigstore, OpenPGP, SSH, minisign, signify or OpenSSL, or a DSSE envelope";
        return Err(SignatureError::Damaged(why.into()));
    };
    limits::SIGNATURES.check(parsed.signatures.len())?;
    if parsed.signatures.is_empty() {
        return Err(SignatureError::Damaged("the file holds no signature".into()));
    }
    Ok(parsed)
}
