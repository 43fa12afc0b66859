//! Plain Ed25519 over a stream. It hashes the key together with the message, so each key needs a stream of its own.

use ed25519_dalek::{Signature, StreamVerifier, VerifyingKey};

use crate::trust::key::Key;

#[derive(Default)]
pub struct Streams<'a>(Vec<(&'a Key, StreamVerifier)>);

impl<'a> Streams<'a> {
    pub fn add(&mut self, key: &'a Key, public: &VerifyingKey, signature: &Signature) {
        // A signature that is not canonical holds under no key.
        if let Ok(stream) = public.verify_stream(signature) {
            self.0.push((key, stream));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn update(&mut self, chunk: &[u8]) {
        for (_, stream) in &mut self.0 {
            stream.update(chunk);
        }
    }

    /// The first key under which the signature holds.
    pub fn finish(self) -> Option<&'a Key> {
        self.0.into_iter().find_map(|(key, stream)| stream.finalize_and_verify().ok().map(|()| key))
    }
}
