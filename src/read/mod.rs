//! Reads each file once in a pass, on all cores, for the hasher, the secret scan and the parser.
//!
//! A file's bytes pass through [`Content`], which hashes them, and then through [`Input`], which scans them, before
//! a parser sees them. What a parser leaves unread is read for the other two, so none can switch another off.

mod buffer;
mod changes;
mod content;
mod escapes;
mod files;
mod hashing;
mod input;
pub mod inside;
mod loader;
pub mod members;
mod other_algorithms;
pub mod paths;
mod reader;
mod scan;
mod streamed;
mod unicode_names;

pub use buffer::CHUNK;
pub use changes::{digest_mismatch, explain_changes, size_mismatch};
pub use content::Content;
pub use files::{
    ExpectedFile, FileResult, FileRole, HashedFile, MatchedDigest, Origin, Parsing, point_to_listings, read_files,
};
pub use input::{Input, JsonRules};
pub use loader::Loader;
pub use other_algorithms::try_other_algorithms;
pub use reader::Reader;
pub use scan::{Scan, ScanMode, SecretCodes, always_an_error, locations_warn, secrets_in_json};
pub use unicode_names::{UnicodeNames, match_unicode_names};
