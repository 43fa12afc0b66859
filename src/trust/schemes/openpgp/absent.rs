//! A build without the feature `openpgp`. It still knows the keys and signatures, so that it can say why it refuses them.

use super::{Scheme, pem};
use crate::trust::SignatureError;
use crate::trust::key_file::{KeyFile, KeyFileError};
use crate::trust::signature::Parsed;

const ABSENT: &str = "this build has no feature `openpgp`, which is needed to read it";
const ARMOUR: &str = "-----BEGIN PGP ";

pub struct OpenPgp;

impl Scheme for OpenPgp {
    fn parse_keys(&self, bytes: &[u8], text: &str) -> Option<Result<KeyFile, KeyFileError>> {
        // These begin the packet of a public key, in the old and in the new format.
        let is_packet = matches!(bytes, [0x98..=0x9a | 0xc6, ..]);
        (is_packet || text.contains(ARMOUR)).then(|| Err((1, ABSENT.into())))
    }

    fn parse_signatures(&self, bytes: &[u8], text: &str) -> Option<Result<Parsed, SignatureError>> {
        let is_packet = matches!(bytes, [0x88..=0x8a | 0xc2, ..]) && !pem::is_bare_signature(bytes);
        (is_packet || text.contains(ARMOUR)).then(|| Err(SignatureError::Unsupported(ABSENT.into())))
    }
}
