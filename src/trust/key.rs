//! A public key, with what its own file says about it.

use std::any::Any;
use std::sync::Arc;

use serde_json::{Value, json};

use crate::util::time::Time;

pub(super) const SHORTEST_RSA_BITS: usize = 2048;

#[derive(Clone, Debug)]
pub struct Key {
    /// The fingerprint, as the key's own tool shows it.
    pub(super) id: String,
    /// The key in its wrapping, as text. Unlike the id, it tells any two keys apart.
    pub(super) encoded: String,
    /// The same key, in the type that its scheme verifies with.
    pub(super) material: Arc<dyn Any + Send + Sync>,
    /// The key itself, and then its subkeys.
    pub(super) raw_keys: Vec<RawKey>,
    /// Those of them that the file revokes.
    pub(super) revoked: Vec<RawKey>,
    /// Why it is too weak to trust, if it is.
    pub(super) weakness: Option<String>,
    /// The remaining fields come from a line of an allowed-signers file.
    pub(super) principals: Vec<String>,
    pub(super) namespaces: Option<String>,
    pub(super) not_before: Option<Time>,
    pub(super) not_after: Option<Time>,
}

impl Key {
    pub(super) fn new(id: String, encoded: String, raw_keys: Vec<RawKey>, material: impl Any + Send + Sync) -> Self {
        Self {
            id,
            encoded,
            material: Arc::new(material),
            raw_keys,
            revoked: Vec::new(),
            weakness: None,
            principals: Vec::new(),
            namespaces: None,
            not_before: None,
            not_after: None,
        }
    }

    /// No scheme takes it for a key, and so no signature can count under it.
    pub(super) fn weak<T: Any + Send + Sync>(id: String, material: T, why: String) -> Self {
        Self { weakness: Some(why), ..Self::new(id.clone(), format!("weak {id}"), Vec::new(), Weak(material)) }
    }

    /// The key as a scheme's own type, or nothing if it belongs to another scheme.
    pub(super) fn material<T: Any>(&self) -> Option<&T> {
        self.material.downcast_ref()
    }

    /// Everything about this key that can change a verdict.
    pub(super) fn terms(&self) -> Value {
        // There is no `..` here, so a new restriction does not compile until it is listed.
        let Self {
            id,
            encoded,
            material: _,
            raw_keys: _,
            revoked,
            weakness: _,
            principals,
            namespaces,
            not_before,
            not_after,
        } = self;
        let window = [not_before, not_after].map(|time| time.map(|time| time.timestamp()));
        json!([id, encoded, revoked.len(), principals, namespaces, window])
    }
}

/// The material of a key that is too weak to trust. It is kept only so that a refusal can name it.
pub(super) struct Weak<T>(pub T);

/// A public key without its wrapping, so that it is the same for SSH, PEM, minisign and OpenPGP.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RawKey(Vec<u8>);

impl RawKey {
    /// From an Ed25519 key, or an RSA key's modulus.
    pub(super) fn of(bytes: &[u8]) -> Self {
        Self(bytes.iter().copied().skip_while(|byte| *byte == 0).collect())
    }

    /// From an elliptic curve's point, after the byte that says whether it is compressed. Only x is kept.
    pub(super) fn of_point(point: &[u8]) -> Self {
        match point {
            [4, both @ ..] => Self::of(both.split_at(both.len() / 2).0),
            [_, x @ ..] => Self::of(x),
            [] => Self::of(point),
        }
    }
}
