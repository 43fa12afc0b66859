//! A checksum list of the caller's own. It counts as a signer who has signed just that list.

use super::key::{Key, RawKey};
use super::{Signer, TrustPolicy};
use crate::model::SignerInfo;
use crate::util::digest::Digest;

pub struct OwnList {
    /// As a report shows it.
    pub path: String,
    pub bytes: Vec<u8>,
}

impl OwnList {
    pub fn into_key(self) -> Key {
        let sha256 = Digest::sha256(&self.bytes);
        Key::new(format!("sha256:{sha256}"), format!("checksums {sha256}"), vec![RawKey::of(sha256.as_bytes())], self)
    }
}

impl TrustPolicy {
    pub fn own_lists(&self) -> impl Iterator<Item = (&OwnList, Signer)> {
        self.keys::<OwnList>().into_iter().map(|(key, list)| (list, Signer::of_key(SignerInfo::OWN_LIST, key)))
    }
}
