//! Container images: OCI layouts and Docker archives, read in place. No layer is ever unpacked.
//!
//! `parse` reads one document, and `blobs` hashes every blob once. `layout` and `docker` follow the digests from
//! `index.json` and `manifest.json`, and `read` puts the two together as `contents`. That is all that `verify` needs, in
//! `intact`. For `verify-artifact`, `signatures` says who has signed which digest.

mod blobs;
mod contents;
mod docker;
pub mod intact;
mod layout;
mod parse;
mod read;
pub mod signatures;

pub use self::contents::{Contents, Image};
pub use self::parse::shown;
pub use self::read::{Keep, entry_point, read};
