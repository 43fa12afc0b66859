//! Who signed, and whether that is enough. Nothing here can sign.
//!
//! A [`SignatureFile`] is parsed by the scheme that recognises it, and that scheme says who made each signature.
//! [`decide()`] holds those signers against the caller's [`TrustPolicy`], and only it can build a
//! [`Trusted`](decide::Trusted).

mod accept;
mod allowed_signers;
mod decide;
mod dsse;
mod error;
mod identity;
pub mod inline;
mod key;
pub mod key_file;
mod key_folder;
pub mod names;
pub mod own_list;
mod people;
mod policy;
pub mod predicate;
mod schemes;
mod signature;
mod signer;
mod statement;
mod verification;

pub use self::accept::Context;
pub use self::decide::{Attempt, Decision, Source, decide};
pub use self::error::SignatureError;
pub use self::identity::Identity;
pub use self::policy::{Narrowing, Role, TrustEntry, TrustPolicy, TrustSettings, Who};
pub use self::schemes::pem::verify_named_ed25519;
pub use self::schemes::sigstore::TrustedRoots;
pub use self::schemes::ssh::is_bundle_signature;
pub use self::signature::{Pending, SignatureFile};
pub use self::signer::Signer;
pub use self::statement::Statement;
pub use self::verification::Message;

/// The SSH namespace of our signatures. A signature that the same key made for another purpose does not count.
pub const NAMESPACE: &str = "evidence-bundle";
/// The SSH namespace in which people usually sign a file. It will do for anything but a bundle.
const FILE_NAMESPACE: &str = "file";
