//! A public key that the caller trusts, with the restrictions on that trust.

use std::any::Any;

use serde_json::{Value, json};

use crate::util::time::Time;

#[derive(Debug)]
pub struct Key {
    /// The fingerprint, as the key's own tool shows it.
    pub id: String,
    /// The whole public key as text. Unlike the id, it tells any two keys apart.
    encoded: String,
    /// The same key, in the type that its scheme verifies with.
    material: Box<dyn Any + Send + Sync>,
    /// False if an allowed-signers file restricts the key to other namespaces.
    pub(super) allows_our_namespace: bool,
    pub identity: Option<String>,
    pub not_before: Option<Time>,
    pub not_after: Option<Time>,
}

impl Key {
    /// A key without restrictions.
    pub(super) fn new(id: String, encoded: String, material: impl Any + Send + Sync) -> Self {
        let material = Box::new(material);
        Self { id, encoded, material, allows_our_namespace: true, identity: None, not_before: None, not_after: None }
    }

    /// The key as a scheme's own type, or nothing if it belongs to another scheme.
    pub(super) fn material<T: Any>(&self) -> Option<&T> {
        self.material.downcast_ref()
    }

    /// Everything about this key that can change a verdict.
    pub fn terms(&self) -> Value {
        // There is no `..` here, so a new restriction does not compile until it is listed.
        let Self { id, encoded, material: _, allows_our_namespace, identity, not_before, not_after } = self;
        json!({
            "id": id,
            "publicKey": encoded,
            "allowsOurNamespace": allows_our_namespace,
            "identity": identity,
            "notBefore": not_before.map(|time| time.to_rfc3339()),
            "notAfter": not_after.map(|time| time.to_rfc3339()),
        })
    }
}
