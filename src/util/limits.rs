//! Every bound on untrusted input. Past one, the answer is `limit-exceeded`.

const MIB: u64 = 1024 * 1024;

/// A bound, with the words that an error uses for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limit {
    pub max: u64,
    pub name: &'static str,
}

impl Limit {
    const fn new(max: u64, name: &'static str) -> Self {
        Self { max, name }
    }

    pub fn check(self, amount: impl TryInto<u64>) -> Result<(), Self> {
        match amount.try_into() {
            Ok(amount) if amount <= self.max => Ok(()),
            _ => Err(self),
        }
    }
}

impl std::fmt::Display for Limit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "exceeds the limit of {}", self.name)
    }
}

pub const PARSED_BYTES: Limit = Limit::new(512 * MIB, "512 MiB for a file that is parsed");
pub const BAG_MANIFEST_BYTES: Limit = Limit::new(512 * MIB, "512 MiB for the manifests of a bag");
pub const ENTRIES: Limit = Limit::new(2_000_000, "2,000,000 entries, files or archive members");
/// Two bytes of JSON can be a value, which takes up to 32 in memory while it is parsed.
pub const JSON_VALUES: Limit = Limit::new(40_000_000, "40,000,000 keys and values");
/// For documents that are small by nature. Their rules may have a finding for each value.
pub const RECORD_VALUES: Limit = Limit::new(2_000_000, "2,000,000 keys and values for a document of this kind");
/// A few bytes of a report can be a record that takes hundreds in memory, so the limit on size does not bound it.
pub const REPORT_PARTS: Limit = Limit::new(2_000_000, "2,000,000 files or packages in a report");
pub const REPORT_LINES: Limit = Limit::new(25_000_000, "25,000,000 lines in a report");
pub const XML_ELEMENTS: Limit = Limit::new(10_000_000, "10,000,000 elements");
pub const XML_ATTRIBUTES: Limit = Limit::new(10_000, "10,000 attributes in one tag");
/// Three bytes of input can cause five findings of a kilobyte each, so the limit on size does not bound memory.
pub const SCHEMA_ERRORS: Limit = Limit::new(10_000, "10,000 errors");
pub const CONTENT_ERRORS: Limit = Limit::new(200_000, "200,000 errors");
/// A finding has several copies of its file's path, and a file can have many, so the limit on entries does not bound memory.
pub const FINDING_BYTES: Limit = Limit::new(256 * MIB, "256 MiB for the findings about its files");
/// Every finding about an entry has a copy of its id.
pub const ID_BYTES: Limit = Limit::new(4096, "4,096 bytes for an id");
/// A short line of a report can stand for a test with a long name, so the limit on size does not bound memory.
pub const ITEM_BYTES: Limit = Limit::new(512 * MIB, "512 MiB for the items of all reports");
pub const DECODER_WINDOW: Limit = Limit::new(256 * MIB, "256 MiB for the window of its compression");
/// How deep the secret scan opens archives. A compressed tar is one level.
pub const SCANNED_LEVELS: Limit = Limit::new(4, "4 archives inside one another");
pub const NESTING: Limit = Limit::new(128, "128 levels of nesting");
pub const PATH_BYTES: Limit = Limit::new(4096, "4,096 bytes for a path");
/// A small archive or git tree can hold millions of long paths, since they repeat.
pub const ALL_PATH_BYTES: Limit = Limit::new(256 * MIB, "256 MiB for the paths of all files");
pub const ZIP_DIRECTORY_BYTES: Limit = Limit::new(512 * MIB, "512 MiB for the directory of a zip");
pub const ROUND_BYTES: Limit = Limit::new(1024 * MIB, "1 GiB for the targets that are verified side by side");
pub const KEY_FILE_BYTES: Limit = Limit::new(32 * MIB, "32 MiB for a file of keys or a trusted root");
/// Each has its own copy of the gates at the top.
pub const SCOPES: Limit = Limit::new(10_000, "10,000 scopes");
pub const EXPRESSION_BYTES: Limit = Limit::new(16 * 1024, "16 KiB for an expression");
pub const DOCUMENT_BYTES: Limit = Limit::new(256 * MIB, "256 MiB for the documents that rules judge");
pub const KEY_FOLDER_BYTES: Limit = Limit::new(128 * MIB, "128 MiB for a folder of keys");
pub const KEYS: Limit = Limit::new(10_000, "10,000 keys");
pub const SIGNATURE_BYTES: Limit = Limit::new(16 * MIB, "16 MiB for a file of signatures");
pub const SIGNATURES: Limit = Limit::new(1_000, "1,000 signatures and attestations");
/// Each of these costs as much as hashing the signed file once more.
pub const STREAMED_SIGNATURES: Limit = Limit::new(64, "64 signatures that each hash the whole file");
pub const LISTS: Limit = Limit::new(1_000, "1,000 files that are named like checksum lists");
pub const SIGNED_BYTES: Limit = Limit::new(64 * MIB, "64 MiB for the lists, or for the signatures, of a download");
pub const CHAIN_LISTS: Limit = Limit::new(4, "4 lists in a chain");
pub const PINNING_LISTS: Limit = Limit::new(16, "16 lists that pin one list");
/// The `Packages` of Debian 12 has 48 MiB.
pub const INDEX_BYTES: Limit = Limit::new(256 * MIB, "256 MiB for an index of a repository");
pub const INDEX_LINES: Limit = Limit::new(10_000_000, "10,000,000 lines in an index");
pub const ALL_INDEX_BYTES: Limit = Limit::new(8192 * MIB, "8 GiB for the expanded indexes of a repository");
pub const INDEX_ENTRIES: Limit = Limit::new(5_000_000, "5,000,000 files in the indexes of a repository");

/// Registries refuse a manifest of more than 4 MiB. A configuration can be larger, by its history.
pub const IMAGE_MANIFEST_BYTES: Limit = Limit::new(8 * MIB, "8 MiB for an image's manifest, index or configuration");
pub const IMAGE_JSON_BYTES: Limit = Limit::new(256 * MIB, "256 MiB for the manifests and attestations of a layout");
pub const IMAGE_BLOBS: Limit = Limit::new(100_000, "100,000 blobs");
pub const IMAGES: Limit = Limit::new(10_000, "10,000 images and platforms in a layout");
pub const IMAGE_DEPTH: Limit = Limit::new(8, "8 indexes inside one another");
pub const IMAGE_SIGNATURES: Limit = Limit::new(10_000, "10,000 signatures and attestations in a layout");
/// Indexes can share what they name, so a small layout can stand for very many images.
pub const IMAGE_STEPS: Limit = Limit::new(1_000_000, "1,000,000 references, counted for each image that has them");

/// How far an archive of this size may expand.
pub fn expansion(archive_bytes: u64) -> Limit {
    Limit::new(
        archive_bytes.saturating_mul(1000).max(1024 * MIB),
        "1 GiB, and 1,000 times its own size, when it is expanded",
    )
}

/// How far the secret scan follows a compressed entry of this size, and again all that is nested in it. One level of
/// Deflate cannot exceed it.
pub fn expansion_for_scan(entry_bytes: u64) -> Limit {
    Limit::new(entry_bytes.saturating_mul(1100).saturating_add(MIB), "1,100 times its own size when it is expanded")
}
